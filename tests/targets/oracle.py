"""Writes down what CPython itself says of its heap, leaving the heap as it found it."""

import functools
import gc
import json
import os
import sys

WRITE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
SIZED = set(map(id, (str, bytes, float, tuple, list, set, frozenset)))


def write_survey(path):
    """A line for each object that the collector can reach: id, listed, size, referents' ids."""
    pending = gc.get_objects()
    listed = set(map(id, pending))
    seen = {id(sys._getframe()), id(pending), *listed}
    with open(path, "w") as out:
        while pending:
            item = pending.pop()
            if item is sys._getframe():
                continue
            referents = gc.get_referents(item)
            size = sys.getsizeof(item) if id(type(item)) in SIZED else -1
            print(id(item), int(id(item) in listed), size, *map(id, referents), file=out)
            for referent in referents:
                if id(referent) not in seen:
                    seen.add(id(referent))
                    pending.append(referent)


def report_heap(**facts):
    """Writes survey.txt and allocator.txt, reports, and waits."""
    # Even looking up an attribute can free a name, by pushing it out of the method cache. So all
    # that comes after the survey is made ready before it.
    announce = functools.partial(os.write, 1, json.dumps(facts).encode() + b"\n")
    redirect = functools.partial(os.dup2, os.open("allocator.txt", WRITE), 2)
    steps = [redirect, announce, sys._debugmallocstats, functools.partial(os.read, 0, 1)]
    gc.collect()
    gc.disable()
    # The first survey fills caches, and so changes the heap. The second doesn't.
    for _ in range(2):
        write_survey("survey.txt")
    for step in steps:
        step()
