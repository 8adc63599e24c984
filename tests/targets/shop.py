"""A heap with something for each of pyheapq's commands to find."""

import collections
import ctypes
import gc
import sys
import types
import weakref

from probe import report


class Item:
    def __init__(self, number):
        self.name = f"item number {number}"
        self.payload = bytes(1000 + number)


class Link:
    __slots__ = ("next", "payload")


class Fork:
    __slots__ = ("left", "right")


def chain(length):
    head = tail = Link()
    for _ in range(length - 1):
        tail.next = Link()
        tail = tail.next
    tail.payload = bytes(5000)
    return head, id(tail.payload)


def zigzag(length):
    """A path with no period: it goes left at each square number."""
    head = tail = Fork()
    for step in range(length):
        following = Fork()
        setattr(tail, "left" if int(step**0.5) ** 2 == step else "right", following)
        tail = Fork()
        following.left = tail
    return head, id(tail)


def lose(item):
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(item))
    return id(item[0])


def cycle():
    item = Item(0)
    item.me = item
    return id(item.payload)


gc.collect()
gc.disable()
ROWS = [Item(number) for number in range(300)]
CACHE = {f"key {number}": Item(number) for number in range(200)}
BY_ID = {number: Item(number) for number in range(100)}
BY_RANK = list(BY_ID.values())
SETTINGS = {"retries": [bytes(3000)]}
ORDERED = collections.OrderedDict((number, bytes(100)) for number in range(5))
WATCHED = weakref.ref(ROWS[7])
SHORT, short_end = chain(50)
LONG, long_end = chain(30_000)
ZIGZAG, zigzag_end = zigzag(400)
COPIES = ["the same words, " * (len(ROWS) // 30) for _ in range(2000)]
EMPTY = [set() for _ in range(2000)]
SHRUNK = dict.fromkeys(range(50_000))
for number in range(1, 50_000):
    del SHRUNK[number]

sys.modules["shop.models"] = types.ModuleType("shop.models")
sys.modules["shop.models"].TABLE = [bytes(4000)]
sys.modules["shop.models"].twin = type("Link", (), {"__module__": "shop.models"})()
ODD = [
    type(name, (), {"__module__": "builtins"})()
    for name in ("=1+1", '\x1b[31mred", "x', "two\nlines", "café \u202e")
]

report(
    rows=id(ROWS),
    row=id(ROWS[3]),
    row_name=id(ROWS[3].name),
    row_size=sys.getsizeof(ROWS[3].payload),
    watched=id(ROWS[7]),
    biggest_payload=id(CACHE["key 199"].payload),
    shared=id(BY_RANK[5]),
    setting=id(SETTINGS["retries"]),
    table=id(sys.modules["shop.models"].TABLE),
    short_end=short_end,
    long_end=long_end,
    zigzag_end=zigzag_end,
    lost=lose([bytes(6000)]),
    garbage=cycle(),
    copy_size=sys.getsizeof(COPIES[0]),
    empty_size=sys.getsizeof(EMPTY[0]),
    shrunk_size=sys.getsizeof(SHRUNK),
)
