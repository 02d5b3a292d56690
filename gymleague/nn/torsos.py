"""The hidden layers of the built-in networks."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import torch
from torch import nn


def convolutions(shape: tuple[int, ...]) -> tuple[list[nn.Module], int]:
    """Return convolutions that flatten images of `shape` (C, H, W), and their output width."""
    layers: list[nn.Module] = []
    channels, height, width = shape
    for filters in (16, 32, 32):
        side = min(height, width)
        stride = 4 if side >= 48 else 2 if side >= 10 else 1
        layers += [nn.Conv2d(channels, filters, stride + 2, stride, 1), nn.ReLU(inplace=True)]
        channels, height, width = filters, height // stride, width // stride
    return [*layers, nn.Flatten()], channels * height * width


def dense(sizes: Sequence[int]) -> list[nn.Module]:
    """Return linear layers with ReLU, whose widths run from the first of `sizes` to the last."""
    pairs = ((nn.Linear(*pair), nn.ReLU(inplace=True)) for pair in pairwise(sizes))
    return [layer for pair in pairs for layer in pair]


def normalise(layers: list[nn.Module], place: int) -> None:
    """Insert a LayerNorm after the linear layer at `place`, to allow larger learning rates."""
    bias = layers[place].get_parameter("bias")
    # With no bias, normalising would erase the size of an input.
    nn.init.normal_(bias, std=(2 / len(bias)) ** 0.5)
    layers.insert(place + 1, nn.LayerNorm(len(bias), elementwise_affine=False))


def initialise(layers: Iterable[nn.Module]) -> None:
    """Apply He initialisation to every linear and convolutional layer, and zero their biases."""
    for layer in (part for outer in layers for part in outer.modules()):
        if isinstance(layer, nn.Linear | nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Let torch draw from `seed` within the block, and leave its global generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
