"""Record batches wait in a queue. Each is a view of the message that it was read from."""

import collections

import pyarrow as pa
import pyarrow.compute as pc


def receive(rows):
    batch = pa.record_batch({"x": pc.random(rows), "y": pc.random(rows)})
    return pa.ipc.read_record_batch(batch.serialize(), batch.schema)


CALIBRATION = [receive(50_000) for _ in range(20)]
BACKLOG = collections.deque()


def grow():
    for number in range(64):
        batch = receive(60_000)
        if number % 2:
            BACKLOG.append(batch)


def drop():
    BACKLOG.clear()
