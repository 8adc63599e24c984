"""An idle service whose threads have used malloc, with its own account of that."""

import ctypes
import gc
import os
import threading

from allocators import libc, mallinfo, malloc
from probe import forbid_huge_pages, report

THREADS = 4
LEAKED_LENGTHS = (100, 5000, 400_000, 40_000_000)


def leak(item):
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(item))
    return id(item)


def work():
    for block in [malloc(size) for size in [40, 700, 5000, 90_000] * 30][::3]:
        libc.free(block)
    # Small blocks go into fast bins, where they look as if they were in use.
    small = [malloc(64) for _ in range(5000)]
    for block in small:
        libc.free(block)
    ready.release()
    os.read(never, 1)


# A thread's stack can get a huge page, which would dwarf what it uses.
forbid_huge_pages()
gc.disable()
gc.set_threshold(1234, 56)
never, _ = os.pipe()
ready = threading.Semaphore(0)
leaked = {length: leak(b"x" * length) for length in LEAKED_LENGTHS}
for _ in range(THREADS):
    threading.Thread(target=work, daemon=True).start()
    ready.acquire()
report(threads=THREADS + 1, leaked=leaked, threshold=gc.get_threshold(), **mallinfo())
