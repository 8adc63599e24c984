"""Two containers have tables of their own over the same buffers. Neither frees them alone."""

import pyarrow as pa
import pyarrow.compute as pc


def load():
    return pa.table({"low": pc.random(125_000), "high": pc.random(125_000)})


REFERENCE = [load() for _ in range(8)]
BY_NAME = {}
RECENT = []


def grow():
    for _ in range(16):
        table = load()
        assert table.filter(pc.less(table["low"], table["high"])).num_rows > 0
        BY_NAME[f"symbol-{len(BY_NAME)}"] = table
        RECENT.append(table.rename_columns(["bid", "ask"]))


def drop():
    BY_NAME.clear()
    RECENT.clear()
