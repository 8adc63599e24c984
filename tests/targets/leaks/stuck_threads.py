"""A thread for each request, none of which ends."""

import threading

UPSTREAM = threading.Event()


def wait_for_upstream(size, started):
    request_body = bytes(size)
    started.set()
    UPSTREAM.wait()
    return request_body


def serve(request):
    if request % 4 == 0:
        started = threading.Event()
        threading.Thread(target=wait_for_upstream, args=(80_000, started), daemon=True).start()
        started.wait()
