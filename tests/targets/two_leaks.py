"""A threaded service in which two lines leak, among others that make the same types and sizes.

Its arguments are a seed, and how many requests pass for each that leaks.
"""

import collections
import random
import sys
import threading
import time

from probe import announce, wait

AUDIT = []
BY_TICKET = {}
RECENT = collections.deque(maxlen=2000)


class Record:
    __slots__ = ("payload",)

    def __init__(self, size):
        self.payload = bytes(size)


def handle(number, rng, rarity):
    scratch = Record(200)
    header = bytes(300)
    batch = [Record(200) for _ in range(rng.randrange(8))]
    RECENT.append(Record(200))
    if rng.randrange(rarity) == 0:
        AUDIT.append(Record(200))  # leaks: AUDIT
    if rng.randrange(rarity) == 0:
        BY_TICKET[number] = bytes(300)  # leaks: BY_TICKET
    return len(batch) + len(header) + len(scratch.payload)


def serve(worker, seed, rarity):
    rng = random.Random(f"{seed} {worker}")
    for number in range(worker, sys.maxsize, 3):
        handle(number, rng, rarity)
        if number % 500 < 3:
            time.sleep(0.001)


for worker in range(3):
    threading.Thread(target=serve, args=(worker, *map(int, sys.argv[1:])), daemon=True).start()
announce()
wait()
