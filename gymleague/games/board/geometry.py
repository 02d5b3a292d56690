"""The cells of a rectangular board, and the ways to turn or mirror it.

Cells are numbered row by row. A *site* is what an action can refer to: each cell, then each whole
column, then each whole row, and last "nowhere", for a pass.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

TRANSFORMS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "identity": lambda grid: grid,
    "left-right": np.fliplr,
    "up-down": np.flipud,
    "transpose": np.transpose,
    "half turn": lambda grid: np.rot90(grid, 2),
    "antitranspose": lambda grid: np.rot90(grid, 2).T,
    "quarter turn": np.rot90,
    "three-quarter turn": lambda grid: np.rot90(grid, 3),
}


class Grid(NamedTuple):
    """The size of a board."""

    rows: int
    columns: int

    @property
    def cells(self) -> int:
        """The number of cells."""
        return self.rows * self.columns

    @property
    def nowhere(self) -> int:
        """The site of an action that refers to no cell."""
        return self.cells + self.columns + self.rows

    def numbers(self) -> np.ndarray:
        """Return the number of each cell: [rows, columns] int64."""
        return np.arange(self.cells).reshape(self)

    def members(self) -> np.ndarray:
        """Return the cells that make up each site: [sites, cells] bool."""
        row, column = np.divmod(np.arange(self.cells), self.columns)
        lines = column == np.arange(self.columns)[:, None], row == np.arange(self.rows)[:, None]
        return np.vstack([np.eye(self.cells, dtype=bool), *lines, np.zeros(self.cells, bool)])

    def orders(self) -> dict[str, np.ndarray]:
        """Return, for each transform that keeps the shape, where each cell comes from: [cells]."""
        turned = {name: transform(self.numbers()) for name, transform in TRANSFORMS.items()}
        return {name: grid.ravel() for name, grid in turned.items() if grid.shape == self}

    def destinations(self, order: np.ndarray) -> np.ndarray:
        """Return where a transform with this cell `order` takes each site: [sites] int64."""
        members = self.members()
        site_of = {cells.tobytes(): site for site, cells in enumerate(members)}
        return np.array([site_of[cells.tobytes()] for cells in members[:, order]])

    def closure(self, names: Iterable[str]) -> list[str]:
        """Return all the transforms, other than the identity, that the named ones combine into."""
        orders = self.orders()
        name_of = {order.tobytes(): name for name, order in orders.items()}
        group = {"identity", *names}
        for _ in range(3):
            group = {name_of[orders[a][orders[b]].tobytes()] for a in group for b in group}
        return [name for name in orders if name in group][1:]

    def offsets(self, sites: np.ndarray) -> np.ndarray:
        """Return the rows and columns from the first to the second of `sites` ([..., 2])."""
        row, column = np.divmod(sites, self.columns)
        return np.concatenate([np.diff(row), np.diff(column)], axis=-1)


def ranks_among_equals(keys: np.ndarray) -> np.ndarray:
    """Return how many earlier entries of `keys` ([N] int64) equal each one: [N] int64."""
    order = np.argsort(keys, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ranks
