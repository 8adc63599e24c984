"""A Jinja environment with an unbounded cache, and a template for each request."""

import jinja2

ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FunctionLoader(lambda name: name * 1000 + "{{ user }}"), cache_size=-1
)


def serve(request):
    ENVIRONMENT.get_template(f"mail for user {request}").render(user=request)
