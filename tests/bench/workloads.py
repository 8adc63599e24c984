"""The benchmark's target. It builds a heap, and then answers commands on a pair of FIFOs.

python workloads.py NAME          in the directory of the FIFOs
gunicorn 'workloads:django()'     likewise
"""

import functools
import gc
import mmap
import os
import sys
import threading
import time

HEAP = None


class Record:
    def __init__(self, number):
        self.number = number + 1000
        self.name = f"record number {number}"
        self.tags = [f"first {number}", f"second {number}"]
        self.extra = {"active": True, "rank": number % 100}


def records(count=625_000):
    return {f"key {number}": Record(number) for number in range(count)}


def records_x10():
    return records(6_250_000)


def forked():
    """A worker that shares the records with its master. Frozen, they stay shared."""
    heap = records()
    gc.collect()
    gc.freeze()
    if os.fork() != 0:
        os.wait()
    return heap


def threads():
    threading.stack_size(256 << 10)
    never = threading.Event()
    for _ in range(5000):
        threading.Thread(target=never.wait, daemon=True).start()


def stacks():
    """1,000 threads of 60 frames, each frame with a list of its own."""
    threading.stack_size(256 << 10)
    never, arrived = threading.Event(), threading.Semaphore(0)

    def descend(depth):
        mine = [depth]
        if depth > 1:
            descend(depth - 1)
        arrived.release()
        never.wait()
        return mine

    for _ in range(1000):
        # The threading module adds three frames at the start, and two to wait in.
        threading.Thread(target=descend, args=[55], daemon=True).start()
        arrived.acquire()


def mappings():
    """Written pages, with a read-only one between each two so that the kernel can't merge them."""
    private = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
    kinds = [mmap.PROT_READ | mmap.PROT_WRITE, mmap.PROT_READ] * 30_000
    pages = [mmap.mmap(-1, mmap.PAGESIZE, private, kind) for kind in kinds]
    for page in pages[::2]:
        page[0] = 1
    return pages


def reservation():
    no_reserve = 0x4000
    area = mmap.mmap(-1, 1 << 40, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | no_reserve)
    area[1 << 39] = 1
    return area


def buffers():
    import numpy

    return [numpy.ones(1 << 20) for _ in range(512)]


def pytorch():
    """A transformer with 1 GiB of weights, which has answered once."""
    import torch

    torch.manual_seed(0)
    layers = [torch.nn.TransformerEncoderLayer(1024, 16, 4096) for _ in range(21)]
    model = torch.nn.Sequential(*layers).eval()
    with torch.no_grad():
        return model, model(torch.rand(16, 1, 1024))


def lru_cache():
    cached = functools.lru_cache(maxsize=10_000_000)(float)
    for number in range(10_000_000):
        cached(number)
    return cached


def extension_objects():
    return [functools.partial(print, number) for number in range(1_000_000)]


def classes():
    made = [type(f"Class{n}", (), {"method": lambda self: self}) for n in range(20_000)]
    return [cls() for cls in made for _ in range(10)]


def django():
    """A worker that has kept the requests and responses that it served, up to 750 MB."""
    global HEAP
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from django.http import JsonResponse
    from django.test import RequestFactory

    settings.configure(SECRET_KEY="benchmark", ALLOWED_HOSTS=["*"], ROOT_URLCONF=__name__)
    application = get_wsgi_application()
    factory = RequestFactory()
    HEAP = []
    while resident_bytes() < 750e6:
        for number in range(1000):
            request = factory.get(f"/item/{len(HEAP)}", {"page": number})
            HEAP.append((request, JsonResponse(request.GET.dict())))
    gc.collect()
    threading.Thread(target=serve, daemon=True).start()
    return application


def resident_bytes():
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * 4096


class Heartbeat(threading.Thread):
    """Wakes every millisecond, and remembers the longest that it had to wait."""

    daemon = True
    longest = 0.0

    def run(self):
        last = time.perf_counter()
        while True:
            time.sleep(0.001)
            now = time.perf_counter()
            self.longest = max(self.longest, now - last)
            last = now

    def take(self):
        time.sleep(0.05)
        longest, self.longest = self.longest, 0.0
        return longest


def time_guppy():
    from guppy import hpy

    start = time.perf_counter()
    str(hpy().heap())
    return time.perf_counter() - start


def serve():
    heartbeat = Heartbeat()
    heartbeat.start()
    commands = {"pid": os.getpid, "stall": heartbeat.take, "guppy": time_guppy}
    with open("commands") as requests, open("answers", "w") as answers:
        for line in requests:
            print(commands[line.strip()](), file=answers, flush=True)


if __name__ == "__main__":
    HEAP = globals()[sys.argv[1]]()
    gc.collect()
    serve()
