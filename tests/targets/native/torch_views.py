"""A cache of two rows of each text's hidden states. Both are views, and keep all the rows."""

import functools
import itertools

import torch

torch.set_num_threads(1)
VOCABULARY = torch.randn(8000, 512)
TEXTS = itertools.count()


@functools.lru_cache(maxsize=4096)
def ends(text):
    hidden = VOCABULARY[(torch.arange(768) + text) % len(VOCABULARY)].tanh()
    return hidden[0], hidden[-1]


def grow():
    for text in itertools.islice(TEXTS, 20):
        ends(text)


def drop():
    ends.cache_clear()
