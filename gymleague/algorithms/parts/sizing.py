"""Rough costs of networks, from which algorithms size their batches and plan their budgets."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gymleague.games.spec import GameSpec, SeatGroup
from gymleague.nn.grids import image_stride, planes_shape, small_grid_layer
from gymleague.nn.patterns import is_board

CONVOLUTION_FLOPS = 4e6
"""Of the built-in convolutions, on an image of 4,096 values."""
LOOKUP_FLOPS = 160
"""The arithmetic that takes as long as finding one feature of one cell."""
IMAGE_FEATURES = 1024
"""About what the convolutions hand on."""


class DeviceSpeed(NamedTuple):
    """What a kind of device does: in fp32, and for an update however small."""

    flops: float
    seconds_per_update: float
    batch: int
    """The largest batch that is worth its time."""


SPEEDS = {"cpu": DeviceSpeed(8e10, 1.4e-3, 2048), "cuda": DeviceSpeed(2e12, 4e-3, 8192)}


class NetworkSize(NamedTuple):
    """The settings that a built-in network's cost depends on."""

    hidden: list[int]
    frames: int
    patterns: int = 0
    grids: bool = False

    def weights(self, group: SeatGroup) -> int:
        """Of its dense layers."""
        flat = self.patterns * group.width // 2 or self._front(group)[0]
        sizes = [IMAGE_FEATURES if group.image else flat, *self.hidden, group.actions.mask_width]
        return sum(a * b for a, b in pairwise(sizes))

    def flops(self, spec: GameSpec) -> float:
        """Of one row through the largest group's network."""
        return max(
            2 * self.weights(group)
            + LOOKUP_FLOPS * self.patterns * group.width / 2
            + self._front(group)[1]
            + (CONVOLUTION_FLOPS * min(group.width / 4096, 4) if group.image else 0)
            for group in spec.groups
        )

    def memory(self, spec: GameSpec, batch_size: int, row: int) -> dict[str, float]:
        """The bytes of the weights with their copies and moments, and of one batch of `row`s."""
        inputs = (self.frames + self.patterns) * row
        return {
            "learner.hidden": 24 * sum(map(self.weights, spec.groups)),
            "learner.batch_size": 8 * batch_size * (inputs + sum(self.hidden)),
        }

    def _front(self, group: SeatGroup) -> tuple[int, float]:
        """The features that a row which is not one image becomes, and the flops that takes."""
        features, flops = self.frames * group.width, 0.0
        for grid in group.grids if self.grids else ():
            features -= self.frames * (values := grid.stop - grid.start)
            if grid.is_image:
                features += IMAGE_FEATURES
                flops += CONVOLUTION_FLOPS * min(values / 4096, 4)
            else:
                height, width, channels = planes_shape(grid, self.frames)
                filters, size, _, places = small_grid_layer((channels, height, width))
                features += filters * places
                flops += 2 * filters * places * channels * math.prod(size)
        return features, flops


def has_grids(spec: GameSpec, observations: Sequence[np.ndarray]) -> bool:
    """The default of `learner.grids`, given each group's `observations` ([N, D]).

    A board of stones is left out: its lines reach further than a filter does.
    """
    return any(
        group.grids and not is_board(group.sensor.shape, seen)
        for group, seen in zip(spec.groups, observations, strict=True)
    )


def row_bytes(spec: GameSpec, subsampled: bool = False) -> int:
    """Of one stored row for every group: its observation, its mask, and 52 for all the rest."""
    total = 0
    for group in spec.groups:
        stride = image_stride(*group.image[:2]) if subsampled and group.image else 1
        values = math.ceil(group.width / stride**2)
        total += values * np.dtype(group.sensor.dtype).itemsize + group.actions.mask_width + 52
    return total


def clip(value: float, low: float, high: float) -> float:
    """The nearest value from `low` to `high`."""
    return min(max(value, low), high)


def power_of_two(value: float, low: int, high: int) -> int:
    """The nearest power of two from `low` to `high`."""
    return 2 ** round(math.log2(clip(value, low, high)))
