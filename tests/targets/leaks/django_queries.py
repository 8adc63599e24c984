"""Django with DEBUG on, outside a request: it logs every query."""

from django.conf import settings
from django.db import connection

settings.configure(
    DEBUG=True, DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
)


def serve(request):
    with connection.cursor() as cursor:
        cursor.execute("SELECT %s", ["x" * (20_000 + request)])
