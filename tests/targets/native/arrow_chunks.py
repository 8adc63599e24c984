"""One table gains a chunk with each poll. No Python object is added."""

import pyarrow as pa
import pyarrow.compute as pc


def poll():
    level = pc.random(62_000)
    return pa.table({"level": level, "change": pc.subtract(level, 0.5)})


class Feed:
    def __init__(self):
        self.opening = pa.concat_tables([poll() for _ in range(16)])
        self.history = poll()

    def update(self):
        self.history = pa.concat_tables([self.history, poll()])


FEED = Feed()


def grow():
    for _ in range(32):
        FEED.update()


def drop():
    del FEED.history
