"""What a game may declare of its board, as `metadata["board"]`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gymleague.errors import InputError, unknown
from gymleague.games.board.geometry import Grid

Cell = tuple[int, int]


class DeclaredBoard(NamedTuple):
    """The parts of a board's layout that a game states. Each is None where it does not."""

    size: Grid | None = None
    action_cells: Callable[[int], Sequence[Cell]] | None = None
    """Gives the cells that an action leaves and reaches, its one cell, or none."""
    symmetries: Sequence[str] | None = None

    @classmethod
    def parse(cls, given: Any) -> "DeclaredBoard":
        """Check a game's declaration, or None, and return it."""
        if not isinstance(given := {} if given is None else given, Mapping):
            raise InputError('metadata["board"] must be a dict; write it as {"size": (6, 7)}')
        for key in given.keys() - set(cls._fields):
            raise unknown('key of metadata["board"]', str(key), cls._fields)
        size, cells, names = map(given.get, cls._fields)
        if size is not None and (np.shape(size) != (2,) or np.asarray(size).dtype.kind not in "iu"):
            raise InputError(f"the board's size is {size!r}; give its rows and columns, as (6, 7)")
        if cells is not None and not callable(cells):
            raise InputError("the board's action_cells must be a function of an action's number")
        size = None if size is None else Grid(*map(int, size))
        return cls(size, cells, [names] if isinstance(names, str) else names)

    def sites(self, grid: Grid, actions: int) -> np.ndarray:
        """Return the sites of so many actions by `action_cells`: [A, 2] int64."""
        assert self.action_cells
        sites = np.full((actions, 2), grid.nowhere)
        for action in range(actions):
            given = self.action_cells(action)
            cells = np.array([] if given is None else given)
            if not cells.size:
                continue
            pairs = cells.dtype.kind in "iu" and cells.shape in ((2,), (1, 2), (2, 2))
            if not pairs or (cells < 0).any() or (cells >= grid).any():
                raise InputError(
                    f"the board's action_cells gives {given!r} for action {action}; give up to two "
                    f"cells (row, column) of its {grid.rows} rows and {grid.columns} columns"
                )
            sites[action] = cells.reshape(-1, 2) @ (grid.columns, 1)
        return sites
