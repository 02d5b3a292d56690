"""Finds the grids within a flat observation, so that a network can convolve them."""

import math
from typing import NamedTuple

import numpy as np

from gymleague.observation.sensors import MIN_IMAGE_SIDE, Sensor, leaves_of

MIN_GRID_SIDE = 5
"""The shortest side of a grid. A 3 by 3 filter gains nothing from sharing on a smaller one."""
MIN_TABLE_SIDE, MAX_TABLE_RATIO = 7, 3
"""The shortest side and largest aspect ratio of a grid of two axes, which may be just a list."""


class Grid(NamedTuple):
    """A slice of a flat observation with `stack` grids: (H, W, C), or (C, H, W) if so marked."""

    start: int
    stack: int
    height: int
    width: int
    channels: int
    channels_first: bool = False

    @property
    def stop(self) -> int:
        """The index in the flat observation just past the grid's last value."""
        return self.start + self.stack * self.height * self.width * self.channels

    @property
    def is_image(self) -> bool:
        """Whether the grid is large enough for strided convolutions."""
        return min(self.height, self.width) >= MIN_IMAGE_SIDE


def grids_of(sensor: Sensor) -> tuple[Grid, ...]:
    """Return the grids in the rows that a sensor writes, in order."""
    found, start = [], 0
    for _, leaf in leaves_of(sensor):
        if grid := _grid(start, tuple(map(int, leaf.shape)), np.dtype(leaf.dtype)):
            found.append(grid)
        start += math.prod(leaf.shape)
    return tuple(found)


def _grid(start: int, shape: tuple[int, ...], dtype: np.dtype) -> Grid | None:
    if len(shape) == 2:
        square = MIN_TABLE_SIDE <= min(shape) >= max(shape) / MAX_TABLE_RATIO
        whole = dtype.kind != "f" or shape[0] == shape[1]
        return Grid(start, 1, shape[0], shape[1], 1) if square and whole else None
    if len(shape) not in (3, 4):
        return None
    first, middle, last = shape[-3:]
    # Two equal axes are the height and width. Otherwise the shorter end axis is the channels.
    channels_first = first != middle and (middle == last or first < last)
    height, width, channels = (middle, last, first) if channels_first else (first, middle, last)
    if min(height, width) < MIN_GRID_SIDE:
        return None
    return Grid(start, math.prod(shape[:-3]), height, width, channels, channels_first)
