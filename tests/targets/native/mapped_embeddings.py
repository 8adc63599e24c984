"""Look-ups bring more and more of a mapped file's pages in. Another file has been read once."""

import itertools

import numpy as np


def mapped(name, shards):
    np.save(name, np.ones((shards, 1024, 1024), dtype=np.float32))
    return np.load(name, mmap_mode="r")


class Index:
    def __init__(self):
        self.centroids = mapped("centroids.npy", 4)
        self.vectors = mapped("vectors.npy", 24)
        assert self.centroids.min() == 1

    def search(self, shard):
        return (self.vectors[shard] * self.centroids[0]).max()


INDEX = Index()
SHARDS = itertools.count()


def grow():
    for shard in itertools.islice(SHARDS, 8):
        INDEX.search(shard)


def drop():
    del INDEX.vectors
