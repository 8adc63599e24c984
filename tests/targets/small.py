"""A heap that is quick to decode, with a little of each kind of object. For the fuzzers."""

import _collections
import _contextvars
import _functools
import _thread
import _weakref
import array
import os


class Planted:
    def __init__(self, number):
        self.name = f"planted {number}"


class Slotted(dict):
    __slots__ = ("__weakref__", "held")


def produce(item):
    yield lambda: item


def kinds(number):
    generator = produce(Planted(number))
    try:
        raise ValueError(next(generator))
    except ValueError as error:
        caught = error
    local = _thread._local()
    local.held = slotted = Slotted(key=number + 0.5)
    cached = _functools._lru_cache_wrapper(Planted, 4, False, tuple)
    return [
        *(generator, caught, local, _weakref.ref(slotted), cached, cached(number), 7**number),
        *(_collections.deque("abc"), _collections.OrderedDict(a=1), _contextvars.copy_context()),
        *(array.array("d", [1]), memoryview(bytearray(600)), {number, "é€"}, bytes(700)),
    ]


_contextvars.ContextVar("request").set(Planted(0))
PLANTED = [Planted(number) for number in range(50)]
KINDS = [kinds(number) for number in range(100)]
os.write(1, b"{}\n")
os.read(0, 1)
