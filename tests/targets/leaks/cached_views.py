"""The same, with results that are small views of big arrays."""

import functools

import numpy


class Scorer:
    def __init__(self):
        self.weights = numpy.ones(8192)

    @functools.lru_cache(maxsize=None)  # noqa: B019
    def score(self, item):
        return (self.weights * item)[:8]


def serve(request):
    Scorer().score(request)
