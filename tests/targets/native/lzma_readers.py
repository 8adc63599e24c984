"""Generators that were left half way, each with a decompressor and its dictionary."""

import lzma

PACKED = lzma.compress(b"".join(b"record %d\n" % (n % 999) for n in range(150_000)), preset=1)


def chunks():
    decompressor = lzma.LZMADecompressor()
    yield decompressor.decompress(PACKED, 1_200_000)
    yield decompressor.decompress(b"")


def peek():
    reader = chunks()
    next(reader)
    return reader


PRELOADED = [peek() for _ in range(12)]
READERS = []


def grow():
    for _ in range(28):
        lzma.decompress(PACKED)
        READERS.append(peek())


def drop():
    READERS.clear()
