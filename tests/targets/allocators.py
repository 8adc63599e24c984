"""What the allocators themselves say of a target, and raw malloc for leaking with."""

import ctypes
import os
import re
import sys

import probe

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.malloc.argtypes = [ctypes.c_size_t]
libc.free.argtypes = [ctypes.c_void_p]
usable_size = libc.malloc_usable_size
usable_size.restype = ctypes.c_size_t
usable_size.argtypes = [ctypes.c_void_p]
FIELDS = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"


def declare(name, field_type):
    class Info(ctypes.Structure):
        _fields_ = [(field, field_type) for field in FIELDS.split()]

    function = getattr(libc, name, None)
    if function:
        function.restype = Info
    return function


# The first is from glibc 2.33, and musl has neither.
ask_malloc = declare("mallinfo2", ctypes.c_size_t) or declare("mallinfo", ctypes.c_uint)


def mallinfo():
    if not ask_malloc:
        return {}
    info = ask_malloc()
    return {"in_use": info.uordblks + info.hblkhd, "held": info.arena + info.hblkhd}


def malloc(size):
    """A block whose pages are resident."""
    return ctypes.memset(libc.malloc(size), 1, size)


def aligned(alignment, size):
    """A block whose pages are untouched."""
    block = ctypes.c_void_p()
    if libc.posix_memalign(ctypes.byref(block), ctypes.c_size_t(alignment), ctypes.c_size_t(size)):
        raise MemoryError
    return block.value


def jemalloc_statistic(name):
    """One of mallctl's "stats", or None if malloc is not jemalloc."""
    if not hasattr(libc, "mallctl"):
        return None
    value, size = ctypes.c_uint64(1), ctypes.c_size_t(8)
    libc.mallctl(b"epoch", None, None, ctypes.byref(value), size)
    libc.mallctl(f"stats.{name}".encode(), ctypes.byref(value), ctypes.byref(size), None, 0)
    return value.value


def pymalloc_in_use():
    """The bytes in its blocks, by sys._debugmallocstats(); None where there is no pymalloc."""
    stderr, statistics = os.dup(2), os.open("statistics.txt", os.O_RDWR | os.O_CREAT | os.O_TRUNC)
    os.dup2(statistics, 2)
    sys._debugmallocstats()
    os.dup2(stderr, 2)
    found = re.search(rb"bytes in allocated blocks += +([\d,]+)", os.pread(statistics, 1 << 16, 0))
    os.close(stderr)
    os.close(statistics)
    return found and int(found[1].replace(b",", b""))


def report(**facts):
    """As probe.report, with the allocators' own accounts."""
    probe.report(pymalloc=pymalloc_in_use(), **mallinfo(), **facts)
