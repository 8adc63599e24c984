"""A known number of objects, among threads that allocate, collect, start and exit.

It also counts SIGRTMIN, which is queued and so can't be merged: one that is lost shows.
"""

import gc
import os
import random
import signal
import threading
import time

from probe import report


class Planted:
    pass


class Node:
    def __init__(self):
        self.links = [self, {"text": str(random.random())}]


def allocate():
    kept = [None] * 500
    while True:
        kept[random.randrange(len(kept))] = Node()


def collect():
    while True:
        gc.collect(random.randrange(3))
        time.sleep(0.01)


def spawn():
    while True:
        thread = threading.Thread(target=lambda: [Node() for _ in range(50)])
        thread.start()
        thread.join()


def drain(pipe):
    try:
        return len(os.read(pipe, 1 << 20))
    except BlockingIOError:
        return 0


# Python's handlers can be merged, but its C handler writes a byte for every delivery.
reader, writer = os.pipe2(os.O_NONBLOCK)
signal.signal(signal.SIGRTMIN, lambda *_: None)
signal.set_wakeup_fd(writer)

PLANTED = [Planted() for _ in range(5000)]
for work in (allocate, allocate, collect, spawn):
    threading.Thread(target=work, daemon=True).start()
signals = 0
while True:
    signals += drain(reader)
    report(planted=len(PLANTED), signals=signals)
