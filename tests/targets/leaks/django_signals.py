"""A Django signal that gets a strong receiver for each request."""

import django.dispatch

SAVED = django.dispatch.Signal()


def serve(request):
    upload = bytes(20_000 + request)
    SAVED.connect(lambda **details: len(upload), weak=False)
