"""Segments of shared memory that are unlinked but never closed, beside a shared mapping."""

import mmap
from multiprocessing import shared_memory

FRAME = b"\x80" * (1920 * 1080)
RING = mmap.mmap(-1, 8 * len(FRAME))
RING.write(8 * FRAME)
SEGMENTS = {}


def grow():
    for _ in range(14):
        segment = shared_memory.SharedMemory(create=True, size=len(FRAME))
        segment.unlink()
        segment.buf[:] = FRAME
        SEGMENTS[segment.name] = segment


def drop():
    SEGMENTS.clear()
