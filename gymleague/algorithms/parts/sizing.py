"""Rough costs of networks, from which algorithms size their batches and plan their budgets."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gymleague.algorithms.task import Task
from gymleague.games.spec import GameSpec, SeatGroup
from gymleague.nn.grids import image_stride, planes_shape, small_grid_layer
from gymleague.nn.patterns import is_board

CONVOLUTION_FLOPS = 4e6
"""The floating-point operations of the built-in convolutions on an image of 4,096 values."""
LOOKUP_FLOPS = 160
"""The floating-point operations that take as long as looking up one feature of a board's cell."""
IMAGE_FEATURES = 1024
"""The approximate number of features that the convolutions produce from an image."""


class DeviceSpeed(NamedTuple):
    """A device's fp32 operations per second, and the fixed time cost of one update on it."""

    flops: float
    seconds_per_update: float
    batch: int
    """The largest batch size that the defaults use on this device."""


SPEEDS = {"cpu": DeviceSpeed(8e10, 1.4e-3, 2048), "cuda": DeviceSpeed(2e12, 4e-3, 8192)}


class NetworkSize(NamedTuple):
    """The settings that a built-in network's cost depends on."""

    hidden: list[int]
    frames: int
    patterns: int = 0
    grids: bool = False
    channels: int = 0
    layers: int = 0

    def weights(self, group: SeatGroup) -> int:
        """Return the number of weights in the dense layers of a group's network."""
        flat = self.patterns * group.width // 2 or self._front(group)[0]
        sizes = [IMAGE_FEATURES if group.image else flat, *self.hidden, group.actions.mask_width]
        return sum(a * b for a, b in pairwise(sizes))

    def flops(self, task: Task) -> float:
        """Return the floating-point operations of one row's forward pass in the largest network."""
        if self.channels and task.layout:  # Half of them, as convolutions run twice as fast.
            return 9 * task.layout.grid.cells * self.channels**2 * (self.layers + 1)
        return max(
            2 * self.weights(group)
            + LOOKUP_FLOPS * self.patterns * group.width / 2
            + self._front(group)[1]
            + (CONVOLUTION_FLOPS * min(group.width / 4096, 4) if group.image else 0)
            for group in task.game.spec.groups
        )

    def memory(self, spec: GameSpec, batch_size: int, row: int) -> dict[str, float]:
        """Return the bytes for the weights and optimizer, and for a batch of `row`-byte rows."""
        inputs = (self.frames + self.patterns) * row
        return {
            "learner.hidden": 24 * sum(map(self.weights, spec.groups)),
            "learner.batch_size": 8 * batch_size * (inputs + sum(self.hidden)),
        }

    def _front(self, group: SeatGroup) -> tuple[int, float]:
        """Return the dense layers' input width, and the operations to convolve a row's grids."""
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
    """Return the default of `learner.grids`, given each group's `observations` ([N, D]).

    A board of stones does not count, since its lines reach further than a filter does.
    """
    return any(
        group.grids and not is_board(group.sensor.shape, seen)
        for group, seen in zip(spec.groups, observations, strict=True)
    )


def row_bytes(spec: GameSpec, subsampled: bool = False) -> int:
    """Return the bytes of one stored row per group: observation, mask and 52 for other columns."""
    total = 0
    for group in spec.groups:
        stride = image_stride(*group.image[:2]) if subsampled and group.image else 1
        values = math.ceil(group.width / stride**2)
        total += values * np.dtype(group.sensor.dtype).itemsize + group.actions.mask_width + 52
    return total


def clip(value: float, low: float, high: float) -> float:
    """Return `value` limited to the range from `low` to `high`."""
    return min(max(value, low), high)


def power_of_two(value: float, low: int, high: int) -> int:
    """Return the power of two nearest to `value`, within the range from `low` to `high`."""
    return 2 ** round(math.log2(clip(value, low, high)))
