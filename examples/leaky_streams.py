"""A server that keeps a compressor for every subscriber that it has ever had. Nearly all of that is
zlib's memory, in no Python object. docs/guide.md finds it."""

from __future__ import annotations

import itertools
import os
import time
import zlib

STREAMS: dict[int, zlib._Compress] = {}


def send(subscriber: int, message: bytes) -> bytes:
    if subscriber not in STREAMS:
        STREAMS[subscriber] = zlib.compressobj()
    return STREAMS[subscriber].compress(message) + STREAMS[subscriber].flush(zlib.Z_SYNC_FLUSH)


def main() -> None:
    print(f"serving, as process {os.getpid()}", flush=True)
    for subscriber in itertools.count():
        send(subscriber, os.urandom(100_000))
        time.sleep(0.1)


if __name__ == "__main__":
    main()
