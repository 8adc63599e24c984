"""What the allocators themselves say of a target, and raw malloc for leaking with."""

import ctypes

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.malloc.argtypes = [ctypes.c_size_t]
libc.free.argtypes = [ctypes.c_void_p]
FIELDS = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"


class Info(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in FIELDS.split()]


libc.mallinfo2.restype = Info


def mallinfo():
    info = libc.mallinfo2()
    return {"in_use": info.uordblks + info.hblkhd, "held": info.arena + info.hblkhd}


def malloc(size):
    """A block whose pages are resident."""
    return ctypes.memset(libc.malloc(size), 1, size)
