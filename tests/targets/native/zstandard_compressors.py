"""A cache makes a compressor for each topic, and each keeps its workspace once it has been used."""

import functools
import itertools

import zstandard

PAYLOAD = b"".join(b"offset %d;" % (number * 31) for number in range(30_000))
SPARES = [zstandard.ZstdCompressor() for _ in range(12)]
for spare in SPARES:
    spare.compress(PAYLOAD)
TOPICS = itertools.count()


@functools.lru_cache(maxsize=None)
def compressor_for(topic):
    return zstandard.ZstdCompressor()


def grow():
    for topic in itertools.islice(TOPICS, 30):
        zstandard.decompress(compressor_for(topic).compress(PAYLOAD))


def drop():
    compressor_for.cache_clear()
