"""Closures that are registered as listeners, and never removed."""

LISTENERS = []


def serve(request):
    document = bytes(20_000 + request)

    def on_change():
        return len(document)

    LISTENERS.append(on_change)
