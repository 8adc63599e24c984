"""Subscribers that have gone stay registered, each with a deflate state that is partly resident."""

import zlib

EVENT = b'{"event": "tick", "sequence": %d}'


class Subscriber:
    def __init__(self):
        self.compressor = zlib.compressobj(6)

    def notify(self, sequence):
        self.compressor.compress(EVENT % sequence)
        return self.compressor.flush(zlib.Z_SYNC_FLUSH)


def subscribe():
    subscriber = Subscriber()
    for sequence in range(3):
        subscriber.notify(sequence)
    return subscriber


REPLICAS = [subscribe() for _ in range(120)]
SUBSCRIBERS = []


def grow():
    for _ in range(300):
        zlib.decompress(zlib.compress(EVENT * 50))
        SUBSCRIBERS.append(subscribe())


def drop():
    SUBSCRIBERS.clear()
