"""Convolutions over the grids in an observation. Its other values are passed through unchanged."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from gymleague.nn.torsos import convolutions
from gymleague.observation.grids import Grid

LARGEST_IMAGE_SIDE = 96
FEW_CHANNELS = 16
MOST_PLACES = 81
"""The most filter positions on a small grid at stride 1. A larger grid uses stride 2."""


def image_stride(height: int, width: int) -> int:
    """Return the stride at which the built-in networks subsample an image of this size."""
    return math.ceil(max(height, width) / LARGEST_IMAGE_SIDE)


def planes_shape(grid: Grid, frames: int) -> tuple[int, int, int]:
    """Return a grid's (H, W, C) after subsampling, with its frames stacked as channels."""
    stride = _stride(grid)
    sides = math.ceil(grid.height / stride), math.ceil(grid.width / stride)
    return *sides, frames * grid.stack * grid.channels


def planes_of(grid: Grid, rows: torch.Tensor) -> torch.Tensor:
    """Return a view of a grid within `rows` ([N, frames, D]): [N, H, W, frames, stack, C]."""
    run, sides, step = rows[:, :, grid.start : grid.stop], (grid.height, grid.width), _stride(grid)
    if grid.channels_first:
        planes = run.unflatten(2, (grid.stack, grid.channels, *sides)).permute(0, 4, 5, 1, 2, 3)
    else:
        planes = run.unflatten(2, (grid.stack, *sides, grid.channels)).permute(0, 3, 4, 1, 2, 5)
    return planes[:, ::step, ::step] if step > 1 else planes


def grid_gain(grid: Grid, samples: np.ndarray) -> np.ndarray:
    """Return the gains, one per channel, that scale a grid's values in `samples` into [-1, 1].

    An image's channels share one gain, since random play may not show a colour at its brightest.
    """
    run = samples[:, grid.start : grid.stop]
    largest = np.maximum(run.max(axis=0), -run.min(axis=0).astype(np.float64))
    cells = grid.height * grid.width
    split = (grid.channels, cells) if grid.channels_first else (cells, grid.channels)
    largest = largest.reshape(grid.stack, *split)
    axes = None if grid.is_image else (0, 2 if grid.channels_first else 1)
    scale = largest.max(axis=axes, keepdims=True)
    return np.broadcast_to(1 / np.where(scale > 0, scale, 1), largest.shape).ravel()


class GridFront(nn.Module):
    """Convolves flattened grids of `shapes` (H, W, C), and appends the `others` values."""

    def __init__(self, shapes: Sequence[tuple[int, int, int]], images: Sequence[bool], others: int):
        super().__init__()
        self.shapes, self.others, self.features = list(shapes), others, others
        self.towers = nn.ModuleList()
        for shape, image in zip(shapes, images, strict=True):
            tower = _ImageTower(shape) if image else _SmallConvolution(shape)
            self.towers.append(tower)
            self.features += tower.features

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        found, start = [], 0
        for shape, tower in zip(self.shapes, self.towers, strict=True):
            found.append(tower(inputs[:, start : (start := start + math.prod(shape))]))
        if self.others:
            found.append(inputs[:, start:].to(found[0].dtype))
        return torch.cat(found, dim=1) if len(found) > 1 else found[0]


def small_grid_layer(shape: tuple[int, ...]) -> tuple[int, tuple[int, int], int, int]:
    """Return the filter count, kernel size, stride and output positions for a grid (C, H, W)."""
    channels, height, width = shape
    stride = 1 if (height - 2) * (width - 2) <= MOST_PLACES else 2
    # With a stride of 2, an even side needs a filter of 4 for its last cell to be seen.
    down, across = (3 + (side - 3) % stride for side in (height, width))
    places = ((height - down) // stride + 1) * ((width - across) // stride + 1)
    return 32 if stride > 1 or channels > FEW_CHANNELS else 16, (down, across), stride, places


class _ImageTower(nn.Module):
    """Convolutions from flattened images, [N, H * W * C], to [N, features]."""

    def __init__(self, shape: tuple[int, int, int]) -> None:
        super().__init__()
        layers, self.features = convolutions((shape[2], *shape[:2]))
        self.shape, self.layers = shape, nn.Sequential(*layers)

    def forward(self, cells: torch.Tensor) -> torch.Tensor:
        return self.layers(cells.unflatten(1, self.shape).permute(0, 3, 1, 2))


class _SmallConvolution(nn.Conv2d):
    """One convolution with ReLU, from flattened grids, [N, H * W * C], to [N, places * filters]."""

    patches: torch.Tensor  # [places * C * filter's cells] int64, the inputs under each filter

    def __init__(self, shape: tuple[int, int, int]) -> None:
        filters, size, stride, places = small_grid_layer((shape[2], *shape[:2]))
        super().__init__(shape[2], filters, size, stride)
        self.shape, self.features = shape, filters * places
        cells = torch.arange(math.prod(shape)).view(shape)
        patches = cells.unfold(0, size[0], stride).unfold(1, size[1], stride)
        self.register_buffer("patches", patches.flatten(), persistent=False)

    def forward(self, cells: torch.Tensor) -> torch.Tensor:
        if self.in_channels > FEW_CHANNELS:
            planes = super().forward(cells.unflatten(1, self.shape).permute(0, 3, 1, 2))
            return planes.relu().permute(0, 2, 3, 1).flatten(1)
        # On a CPU, setting up torch's convolution takes longer than this whole product.
        weights = self.weight.flatten(1)
        patches = cells.index_select(1, self.patches).reshape(-1, weights.shape[1])
        return nn.functional.linear(patches, weights, self.bias).relu_().reshape(-1, self.features)


def _stride(grid: Grid) -> int:
    return image_stride(grid.height, grid.width) if grid.is_image else 1
