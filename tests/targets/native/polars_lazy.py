"""Callbacks close over lazy frames, whose plans hold the data that they would scan."""

import polars as pl


def fetch(seed):
    return pl.select(key=pl.int_range(150_000) + seed).with_columns(value=pl.col("key").sqrt())


def exporter(frame):
    query = frame.lazy().filter(pl.col("key") % 7 == 0).select(pl.col("value").sum())
    return lambda: query.collect().item()


DIMENSIONS = [fetch(seed).lazy() for seed in range(8)]
ON_EXIT = []


def grow():
    for seed in range(14):
        ON_EXIT.append(exporter(fetch(seed)))
        ON_EXIT[-1]()


def drop():
    ON_EXIT.clear()
