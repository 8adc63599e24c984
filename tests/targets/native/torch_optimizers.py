"""Each trial of a search keeps its optimizer, with two moments for each of the shared weights."""

import torch

torch.set_num_threads(1)
MODEL = torch.nn.Sequential(*(torch.nn.Linear(512, 512) for _ in range(4)))
TRIALS = []


def grow():
    for _ in range(4):
        optimizer = torch.optim.Adam(MODEL.parameters(), lr=1e-4)
        MODEL(torch.randn(16, 512)).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        TRIALS.append(optimizer)


def drop():
    TRIALS.clear()
