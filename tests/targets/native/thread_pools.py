"""A function starts a pool for each batch, and never closes it."""

import multiprocessing.pool


class Batch:
    def __init__(self, names):
        self.pool = multiprocessing.pool.ThreadPool(8, self.start_worker)
        self.lengths = self.pool.map(len, names)

    def start_worker(self):
        """Being a bound method, this lets the workers keep the batch and its pool."""


def grow():
    for _ in range(80):
        Batch(["north", "south"])
