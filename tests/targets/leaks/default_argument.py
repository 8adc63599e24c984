"""A mutable default argument."""


def remember(item, seen=[]):  # noqa: B006
    seen.append(item)


def serve(request):
    remember(bytes(20_000 + request))
