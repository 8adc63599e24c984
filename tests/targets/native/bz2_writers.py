"""A compressed log for each day, which is never closed. Most of each state is never touched."""

import bz2
import io

LINES = b"".join(b"%d,sensor,%d\n" % (number, number * 7919) for number in range(8000))


def start_log():
    log = bz2.BZ2File(io.BytesIO(), "w")
    log.write(LINES)
    return log


ARCHIVES = [start_log() for _ in range(40)]
LOGS = {}


def grow():
    for _ in range(120):
        LOGS[len(LOGS)] = start_log()


def drop():
    LOGS.clear()
