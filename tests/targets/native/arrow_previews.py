"""The first rows of each upload are kept as its preview, and they keep all of its columns."""

import pyarrow as pa
import pyarrow.compute as pc

RATES = pa.table({"rate": pc.random(2_000_000)})
PREVIEWS = {}


def upload(name):
    table = pa.table({"price": pc.random(200_000), "weight": pc.random(200_000)})
    assert pc.sum(pc.multiply(table["price"], table["weight"])).as_py() > 0
    PREVIEWS[name] = table[:10]


def grow():
    for _ in range(12):
        upload(f"upload-{len(PREVIEWS)}")


def drop():
    PREVIEWS.clear()
