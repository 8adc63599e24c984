"""A replay buffer without a bound. Only a tensor's storage refers to the array that it wraps."""

import collections
import dataclasses

import numpy as np
import torch

RANDOM = np.random.default_rng(1)


@dataclasses.dataclass
class Transition:
    state: torch.Tensor
    following: torch.Tensor
    reward: float


def play():
    state = torch.from_numpy(RANDOM.random((4, 84, 84), dtype=np.float32))
    return Transition(state, state.flip(0) * 0.5, state.mean().item())


torch.set_num_threads(1)
DEMONSTRATIONS = [play() for _ in range(60)]
REPLAY = collections.deque()


def grow():
    REPLAY.extend(play() for _ in range(140))


def drop():
    REPLAY.clear()
