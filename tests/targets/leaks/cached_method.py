"""lru_cache on a method: each key holds `self`."""

import functools


class Scorer:
    def __init__(self):
        self.weights = bytearray(20_000)

    @functools.lru_cache(maxsize=None)  # noqa: B019
    def score(self, item):
        return item * 0.5


def serve(request):
    Scorer().score(request)
