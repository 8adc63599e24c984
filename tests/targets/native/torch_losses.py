"""A running total of losses, kept as tensors: each has its graph, and what that saved."""

import torch

torch.set_num_threads(1)
NETWORK = torch.nn.Sequential(
    torch.nn.Conv2d(3, 16, 3, padding=1),
    torch.nn.Tanh(),
    torch.nn.Conv2d(16, 3, 3, padding=1),
)
PICTURES = torch.rand(400, 3, 64, 64)
METRICS = {"loss": []}


def grow():
    for start in range(0, 128, 8):
        clean = PICTURES[start : start + 8]
        restored = NETWORK(clean + 0.1 * torch.randn_like(clean))
        METRICS["loss"].append(torch.nn.functional.mse_loss(restored, clean))


def drop():
    METRICS.clear()
