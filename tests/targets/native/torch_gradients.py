"""Inputs are kept after backward(), and so are their gradients, which have no Python object."""

import torch

torch.set_num_threads(1)
TEMPLATES = [torch.rand(3, 256, 256) for _ in range(20)]
EXPLAINED = []


def grow():
    for template in TEMPLATES:
        picture = torch.rand(3, 256, 256, requires_grad=True)
        (picture * template).sin().sum().backward()
        EXPLAINED.append(picture)


def drop():
    EXPLAINED.clear()
