"""An instance in an object array that it owns. The collector can't see into the array."""

import gc

import numpy


class Mesh:
    def __init__(self, size):
        self.vertices = bytes(size)
        self.neighbours = numpy.empty(2, dtype=object)
        self.neighbours[0] = self


def serve(request):
    Mesh(20_000 + request)
    if request % 100 == 99:
        gc.collect()
