"""A seeded mix of malloc's blocks, each known to malloc_usable_size and held by one object."""

import ctypes
import random
import sys
from ctypes import c_size_t, c_void_p

from probe import report

COUNT = 6000
libc = ctypes.CDLL(None)
libc.malloc.argtypes = [c_size_t]
libc.aligned_alloc.argtypes = [c_size_t, c_size_t]
libc.realloc.argtypes = [c_void_p, c_size_t]
libc.free.argtypes = libc.malloc_usable_size.argtypes = [c_void_p]
libc.malloc.restype = libc.aligned_alloc.restype = libc.realloc.restype = c_void_p
libc.malloc_usable_size.restype = c_size_t
chance = random.Random(int(sys.argv[1]))


class Handle(c_void_p):
    pass


def any_size():
    """As many of each order of magnitude, from the least slots to those of a mapping each."""
    return int(2 ** chance.uniform(0, 18))


def allocate(number):
    if number % 10 == 0:
        block = libc.aligned_alloc(2 ** chance.randrange(5, 24), any_size())
    else:
        block = libc.malloc(any_size())
    if number % 10 == 1:
        block = libc.realloc(block, any_size())
    elif number % 10 == 2:  # mostly in place
        block = libc.realloc(block, libc.malloc_usable_size(block) * 9 // 10 + 1)
    elif number % 500 == 3:  # by mremap
        block = libc.realloc(libc.realloc(block, 200_000), chance.randrange(140_000, 3_000_000))
    return ctypes.memset(block, 1, libc.malloc_usable_size(block))


def free_some():
    for handle in HANDLES:
        if handle.value and chance.random() < 0.3:
            libc.free(handle)
            handle.value = None


def write_sizes():
    with open("blocks.txt", "w") as out:
        for handle in HANDLES:
            print(id(handle), libc.malloc_usable_size(handle), file=out)


HANDLES = [Handle() for _ in range(COUNT)]
write_sizes()
report()
# The second round takes slots that have been used before, at other offsets.
for _ in range(2):
    for number, handle in enumerate(HANDLES):
        handle.value = handle.value or allocate(number)
    free_some()
write_sizes()
report()
