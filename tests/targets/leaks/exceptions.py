"""Caught exceptions, kept in a list with their tracebacks."""

ERRORS = []


def parse(size):
    payload = bytes(size)
    raise ValueError(len(payload))


def handle(size):
    return parse(size)


def serve(request):
    try:
        handle(20_000 + request)
    except ValueError as error:
        ERRORS.append(error)
