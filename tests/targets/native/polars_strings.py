"""Series of long strings, whose text is in many buffers beside the views of it."""

import polars as pl


def read_log(host):
    line = pl.format(
        "{} GET /api/v2/accounts/{}/statements 200", pl.lit(host), pl.int_range(40_000)
    )
    return pl.select(line=line).to_series().str.to_lowercase()


class Collector:
    def __init__(self):
        self.examples = [read_log("staging") for _ in range(6)]
        self.unsent = []


COLLECTOR = Collector()


def grow():
    for number in range(12):
        COLLECTOR.unsent.append(read_log(f"web-{number}"))


def drop():
    COLLECTOR.unsent.clear()
