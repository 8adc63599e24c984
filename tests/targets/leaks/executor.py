"""Work that is submitted faster than it runs."""

import concurrent.futures
import threading

POOL = concurrent.futures.ThreadPoolExecutor(max_workers=1)
UPSTREAM = threading.Event()


def upload(body):
    UPSTREAM.wait()


def serve(request):
    POOL.submit(upload, bytes(20_000 + request))
