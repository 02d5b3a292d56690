"""A first layer for boards: each cell's features are looked up from the lines through it.

One table serves all cells, so what a pattern means is learned once and not for every place, as in a
convolution, but for the price of four additions.
"""

import math
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import nn

from gymleague.jit import jit_disabled
from gymleague.nn.pattern_kernels import look_up, table_gradient
from gymleague.observation.sensors import Sensor, leaves_of

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
REACH = 3
"""The number of cells that a line extends on either side of its centre cell."""
LONGEST_SIDE = 26


def is_board(shape: tuple[int, ...], samples: np.ndarray) -> bool:
    """Return whether observations ([N, D]) are two planes of stones, with at most one per cell."""
    if len(shape) != 3 or shape[2] != 2 or max(shape) > LONGEST_SIDE:
        return False
    return bool(np.isin(samples, (0, 1)).all() and samples.reshape(-1, 2).sum(axis=1).max() <= 1)


def find_board(sensor: Sensor) -> np.ndarray | None:
    """Return the indices of the first board's first two planes in a row: [rows, columns, 2]."""
    start = 0
    for _, leaf in leaves_of(sensor):
        size, shape = math.prod(leaf.shape), tuple(leaf.shape)
        if len(shape) == 3 and shape[2] >= 2 and max(shape[:2]) <= LONGEST_SIDE:
            return np.arange(start, start + size).reshape(shape)[:, :, :2]
        start += size
    return None


def holds_board(sensor: Sensor, samples: np.ndarray) -> bool:
    """Return whether the observations ([N, D]) contain a part that `is_board` accepts."""
    places = find_board(sensor)
    return places is not None and is_board(places.shape, samples[:, places.ravel()])


class LinePatterns(nn.Module):
    """Maps boards [N, cells * 2] to cell features, [N, cells * features] float32, and their sums by
    place, [N, places, features]. A place is a cell or a column; with `places=0` there are no
    sums."""

    digits: torch.Tensor  # [cells * 2, cells * 4] int16, what a stone adds to each line's number
    firsts: torch.Tensor  # [cells * 4] int16, the number of each line while it is empty

    def __init__(self, rows: int, columns: int, features: int, places: int) -> None:
        super().__init__()
        digits, firsts, self._ranges = _numbering(rows, columns)
        self.count = sum(map(len, self._ranges.values()))
        self.features, self.places = features, places
        self.register_buffer("digits", torch.from_numpy(digits), persistent=False)
        self.register_buffer("firsts", torch.from_numpy(firsts), persistent=False)
        # Patterns that share stones start alike, so one that was never met is no mere noise.
        stones = torch.from_numpy(self.stones()).float()
        table = 0.05 + stones @ (0.05 * torch.randn(stones.shape[1], features))
        # Flat, since its rows have no common axes for an optimizer to rotate.
        self.table = nn.Parameter(table.flatten())

    def forward(self, boards: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        if not boards.is_cpu or torch.compiler.is_exporting() or jit_disabled():
            return self.by_tensors(boards)
        if torch.is_grad_enabled():
            return _Lookup.apply(self.table, boards, self)
        return self._by_kernel(boards)[1:]

    def stones(self) -> np.ndarray:
        """Return each pattern's stones by direction, offset and colour, with a last column that is
        always true: [count, 57] bool."""
        held = np.zeros((self.count, len(DIRECTIONS), 2 * REACH + 1, 2), bool)
        for (way, *steps), span in self._ranges.items():
            digits = np.arange(len(span))[:, None] // 3 ** np.arange(len(steps)) % 3
            places = slice(steps[0] + REACH, steps[-1] + REACH + 1)
            held[span.start : span.stop, way, places] = digits[:, :, None] == (1, 2)
        return np.c_[held.reshape(self.count, -1), np.ones(self.count, bool)]

    def entries(self) -> list[tuple[Any, ...]]:
        """Return a label for each table entry that is independent of the board's size."""
        lines = [(cut, line) for cut, span in self._ranges.items() for line in range(len(span))]
        return [(*line, feature) for line in lines for feature in range(self.features)]

    def by_tensors(self, boards: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Compute `forward` with torch operations only, for GPUs and exported models."""
        with torch.autocast(boards.device.type, enabled=False):
            lines = ((boards != 0).float() @ self.digits.float()).long() + self.firsts
        table = self.table.view(self.count, self.features)
        found = nn.functional.embedding(lines.clamp(max=self.count - 1), table)
        cells = found.unflatten(1, (-1, len(DIRECTIONS))).sum(dim=2).relu()
        totals = cells.unflatten(1, (-1, self.places)).sum(dim=1) if self.places else cells[:, :0]
        return cells.flatten(1), totals

    def _by_kernel(self, boards: torch.Tensor) -> tuple[np.ndarray, torch.Tensor, torch.Tensor]:
        numbering = self.digits.numpy(), self.firsts.numpy(), self.features, self.places
        stones = np.ascontiguousarray(boards.numpy() != 0)
        lines, cells, totals = look_up(self.table.detach().numpy(), stones, *numbering)
        totals = totals.reshape(len(boards), self.places, self.features)
        return lines, torch.from_numpy(cells), torch.from_numpy(totals)


def _numbering(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray, dict[Any, range]]:
    """Number a line's stones in base 3. Lines that edges cut alike share a range of numbers."""
    digits = np.zeros((rows, columns, 2, rows, columns, len(DIRECTIONS)), np.int16)
    firsts = np.zeros(digits.shape[3:], np.int16)
    ranges: dict[tuple[int, ...], range] = {}
    count = 0
    for row, column, (way, (down, right)) in product(
        range(rows), range(columns), enumerate(DIRECTIONS)
    ):
        steps = [
            step
            for step in range(-REACH, REACH + 1)
            if 0 <= row + step * down < rows and 0 <= column + step * right < columns
        ]
        if (way, *steps) not in ranges:
            ranges[way, *steps] = range(count, count := count + 3 ** len(steps))
        firsts[row, column, way] = ranges[way, *steps].start
        for place, step in enumerate(steps):
            stone = digits[row + step * down, column + step * right]
            stone[:, row, column, way] = 3**place, 2 * 3**place
    return digits.reshape(rows * columns * 2, -1), firsts.ravel(), ranges


class _Lookup(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, table: torch.Tensor, boards: torch.Tensor, layer: Any) -> Any:
        lines, cells, totals = layer._by_kernel(boards)
        context.found = len(table), lines, cells.detach().numpy()
        return cells, totals

    @staticmethod
    def backward(context: Any, *gradients: Any) -> Any:
        arrays = (gradient.flatten(1).contiguous().numpy() for gradient in gradients)
        return torch.from_numpy(table_gradient(*context.found, *arrays)), None, None
