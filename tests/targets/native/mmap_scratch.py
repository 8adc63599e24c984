"""Private scratch mappings, of which a quarter is written. The kernel joins them into one."""

import mmap


def scratch():
    area = mmap.mmap(-1, 4 << 20, flags=mmap.MAP_PRIVATE)
    area.madvise(mmap.MADV_NOHUGEPAGE)
    area.write(b"\xff" * (1 << 20))
    return area


RESERVE = [scratch() for _ in range(12)]
IN_FLIGHT = []


def grow():
    for _ in range(28):
        scratch().close()
        IN_FLIGHT.append(scratch())


def drop():
    IN_FLIGHT.clear()
