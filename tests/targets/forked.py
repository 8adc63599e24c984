"""A master and two idle workers, which share small objects, a large one and huge pages."""

import ctypes
import gc
import mmap
import os
import signal
import time

from probe import report

HUGE_PAGE = 2 << 20
MADV_HUGEPAGE, MADV_NOHUGEPAGE = 14, 15


class Planted:
    def __init__(self, number):
        self.name = f"planted {number}" * 20


def scribble(*_):
    for planted in PLANTED:
        planted.name.startswith("counting a reference writes to the page")


PLANTED = [Planted(number) for number in range(20000)]
BALLAST = b"x" * 10_000_000
HUGE = mmap.mmap(-1, 8 * HUGE_PAGE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
HUGE.madvise(MADV_HUGEPAGE)
HUGE.write(b"h" * len(HUGE))
HUGE.madvise(MADV_NOHUGEPAGE)  # they stay huge, but khugepaged no longer un-shares what is left
ADDRESS = ctypes.addressof(ctypes.c_char.from_buffer(HUGE))
gc.freeze()

reader, writer = os.pipe()
for _ in range(2):
    if os.fork() == 0:
        signal.signal(signal.SIGUSR1, scribble)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        signal.raise_signal(signal.SIGUSR2)  # it stays pending
        # The master is left with huge pages of which only the first half is its own.
        for at in range(-ADDRESS % HUGE_PAGE, len(HUGE) - HUGE_PAGE, HUGE_PAGE):
            HUGE[at : at + (1 << 20)] = bytes(1 << 20)
        os.write(writer, b".")
        time.sleep(3600)
    os.read(reader, 1)
report(planted=len(PLANTED))
