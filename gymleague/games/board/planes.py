"""Finds the parts of an observation that may be a board, and the planes that a network reads."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gymleague.games.board.geometry import Grid

SHORTEST_SIDE, LONGEST_SIDE = 3, 19
MOST_CODES = 32
"""A plane with up to so many values holds kinds of pieces, each of which gets a plane."""


class Candidate(NamedTuple):
    """One way to read a part of an observation as a board."""

    places: np.ndarray  # [rows, columns, K] int64
    shaped: bool
    """Whether the game gives these two axes, as opposed to a flat run of values."""


class Planes(NamedTuple):
    """The fields of a `BoardLayout` that turn observations into planes."""

    places: np.ndarray  # [rows, columns, K] int64
    sources: np.ndarray  # [C] int64
    codes: np.ndarray  # [C] float32
    scales: np.ndarray  # [C] float32
    beside: np.ndarray  # [O] int64

    def read(self, observations: np.ndarray) -> np.ndarray:
        """Return whether each plane marks each cell in `observations` ([N, D]): [N, cells, C]."""
        values = observations[:, self.places[:, :, self.sources].reshape(-1, len(self.sources))]
        return np.where(np.isnan(self.codes), values != 0, values == self.codes)


def candidates(shapes: Sequence[tuple[int, ...]], size: Grid | None) -> Iterator[Candidate]:
    """Yield the boards that fit a row made of arrays with these `shapes`, of this `size` if any."""
    start = 0
    for shape in shapes:
        places = np.arange(start, start := start + math.prod(shape)).reshape(shape).squeeze()
        boards = [places.reshape(*places.shape[:2], -1)] if places.ndim > 1 else []
        if places.ndim > 2:
            boards.append(places.reshape(-1, *places.shape[-2:]).transpose(1, 2, 0))
        shaped = [board for board in boards if _fits(board, size)]
        for board in shaped or _in_flat_run(places.ravel(), size):
            if _fits(board, size):
                yield Candidate(board, bool(shaped or size))


def _fits(board: np.ndarray, size: Grid | None) -> bool:
    sides = board.shape[:2]
    return SHORTEST_SIDE <= min(sides) <= max(sides) <= LONGEST_SIDE and size in (None, sides)


def _in_flat_run(places: np.ndarray, size: Grid | None) -> Iterator[np.ndarray]:
    """Yield boards with their planes first or last, and a few other values after or before."""
    for grid in [size] if size else [Grid(n, n) for n in range(SHORTEST_SIDE, LONGEST_SIDE + 1)]:
        planes, others = divmod(len(places), grid.cells)
        if planes and (size or others <= 2 * grid.rows):
            for start in dict.fromkeys((0, others)):
                run = places[start : start + planes * grid.cells]
                yield run.reshape(*grid, planes)
                if planes > 1:
                    yield run.reshape(planes, *grid).transpose(1, 2, 0)


def planes_of(places: np.ndarray, observations: np.ndarray, bounds: np.ndarray) -> Planes:
    """Choose the planes of a board from `observations` ([N, D]) and their `bounds` ([2, D])."""
    beside = np.setdiff1d(np.arange(observations.shape[1]), places).tolist()
    inputs: list[tuple[int, float, float]] = []
    for plane in range(places.shape[2]):
        own = places[:, :, plane].ravel()
        values = observations[:, own]
        if (values == values[:, :1]).all() and (values != values[0, 0]).any():
            beside.append(own[0])  # One number spread over a plane, such as whose turn it is.
            continue
        codes = np.unique(values[:: max(len(values) // 1024, 1)]).astype(np.float64)
        low, high = bounds[0, own].min(), bounds[1, own].max()
        if high - low < MOST_CODES and (codes % 1 == 0).all():  # Play may not show every piece.
            codes = np.union1d(codes, np.arange(math.ceil(low), high + 0.5))
        if 2 < len(codes) <= MOST_CODES:
            inputs += [(plane, code, 1) for code in codes]
        else:
            inputs.append((plane, math.nan, 1 / (np.abs(codes).max() or 1)))
    sources, marked, scales = np.array(inputs, np.float32).reshape(-1, 3).T.copy()
    return Planes(places, sources.astype(np.int64), marked, scales, np.array(beside, np.int64))
