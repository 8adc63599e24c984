"""Arrays that numpy doesn't own: each is a view of an Arrow buffer, in a function's cache."""

import functools
import itertools

import pyarrow.compute as pc

BASELINES = [pc.random(250_000).to_numpy() for _ in range(8)]
DAYS = itertools.count()


@functools.lru_cache(maxsize=None)
def readings(day):
    return pc.add(pc.random(250_000), day).to_numpy()


def grow():
    for day in itertools.islice(DAYS, 16):
        readings(day).mean()


def drop():
    readings.cache_clear()
