"""A hook is registered for each request and never removed. Its closure has the activations."""

import torch

torch.set_num_threads(1)
LAYER = torch.nn.Linear(64, 1024)
PROTOTYPES = [torch.randn(256, 1024) for _ in range(16)]


def explain(batch):
    captured = []

    def capture(module, inputs, output):
        if not captured:
            captured.append(output.detach())

    LAYER.register_forward_hook(capture)
    return (LAYER(batch) * PROTOTYPES[0]).sum().item()


def grow():
    for _ in range(30):
        explain(torch.randn(256, 64))


def drop():
    LAYER._forward_hooks.clear()
