"""Builds the named structures, reports where they are, then drops each under tracemalloc."""

import collections
import functools
import gc
import importlib
import sys
import tracemalloc

from probe import report


class Record:
    def __init__(self, number):
        self.number = number * 1000
        self.name = f"record {number}"
        self.tags = [f"first {number}", f"second {number}"]
        self.extra = {"score": number / 7}


class SlottedRecord:
    __slots__ = ("name", "payload")

    def __init__(self, number):
        self.name = f"record {number}"
        self.payload = bytes(number % 100 + 2)


def records():
    return {f"key {number}": Record(number) for number in range(20000)}


def records_with_dicts():
    made = [Record(number) for number in range(5000)]
    for record in made:
        vars(record)
    return made


def slotted_records():
    return [SlottedRecord(number) for number in range(5000)]


def deque():
    return collections.deque((f"event {number}", number / 3) for number in range(20000))


def ordered_dict():
    return collections.OrderedDict((f"key {number}", number / 3) for number in range(20000))


def closures():
    def make(payload):
        return lambda: payload

    return [make(f"payload {number}") for number in range(5000)]


def generators():
    def hold(payload):
        yield payload

    return [hold(f"payload {number}") for number in range(5000)]


def cached_views():
    numpy = importlib.import_module("numpy")

    @functools.lru_cache(maxsize=1000)
    def head(number):
        return numpy.full(32768, float(number))[:8]

    for number in range(100):
        head(number)
    return head


def data_frame():
    pandas = importlib.import_module("pandas")
    names = pandas.Series([f"name {number}" for number in range(30000)], dtype=object)
    return pandas.DataFrame({"name": names, "value": [number / 3 for number in range(30000)]})


@functools.lru_cache(maxsize=None)
def model_class():
    return importlib.import_module("pydantic").create_model(
        "Model", number=(int, ...), name=(str, ...), tags=(list, ...)
    )


def models():
    model = model_class()
    return [model(number=n * 1000, name=f"name {n}", tags=[f"tag {n}"]) for n in range(10000)]


def traced():
    gc.collect()
    return tracemalloc.get_traced_memory()[0]


def drop(name):
    before = traced()
    del HELD[name]
    return before - traced()


builders = {name: globals()[name] for name in sys.argv[1:]}
for build in builders.values():
    build()  # imports, and fills caches
gc.collect()
tracemalloc.start()
HELD = {name: build() for name, build in builders.items()}
traced()
report(**{name: id(item) for name, item in HELD.items()})
report(**{name: drop(name) for name in builders})
