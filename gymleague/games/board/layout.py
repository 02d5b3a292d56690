"""All that a network must know of a game's board.

Letters: P seats, A actions, D observed values, K observed planes and C planes of network input.
"""

from dataclasses import dataclass

import numpy as np

from gymleague.games.board.geometry import Grid


@dataclass(frozen=True, eq=False)
class BoardLayout:
    """A board in a game's observations. Every field can be stored as JSON or as an array.

    Each seat has a *view*: an order of the cells and of the input planes in which its position
    looks as much as possible like the first seat's, so that all seats share what is learned.
    """

    places: np.ndarray  # [rows, columns, K] int64, where each value of the board is in a row
    sources: np.ndarray  # [C] int64, the observed plane that each input plane is read from
    codes: (
        np.ndarray
    )  # [C] float32, the value that an input plane marks, or NaN for the value itself
    scales: np.ndarray  # [C] float32, the factor that brings such a value within 1
    beside: np.ndarray  # [O] int64, the places in a row of the values that are not on the board
    action_sites: np.ndarray  # [P, A, 2] int64, the sites that each action leaves and reaches
    view_cells: np.ndarray  # [P, cells] int64, where each cell of a seat's view comes from
    view_planes: np.ndarray  # [P, C] int64, where each plane of a seat's view comes from
    symmetries: list[str]
    """The names of the transforms that turn any position into an equivalent one."""
    action_orders: np.ndarray  # [symmetries, A] int64, where each action comes from under each

    @property
    def grid(self) -> Grid:
        """The size of the board."""
        return Grid(*self.places.shape[:2])

    def symmetry_orders(self, width: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return where each of `width` observed values and each action comes from, by symmetry."""
        cells = self.grid.orders()
        return [
            (observation_order(self.places, cells[name], width), actions)
            for name, actions in zip(self.symmetries, self.action_orders, strict=True)
        ]

    def describe(self) -> str:
        """Return the board, what its actions refer to and its symmetries, in words."""
        grid, (first, second) = self.grid, self.action_sites[0].T
        kinds = {
            "from a cell to a cell": (first != second).sum(),
            "on a cell": ((first == second) & (first < grid.cells)).sum(),
            "on a column or row": ((first >= grid.cells) & (first < grid.nowhere)).sum(),
            "on no cell": (first == grid.nowhere).sum(),
        }
        actions = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
        beside = f" and {len(self.beside):,} values beside it" if len(self.beside) else ""
        return (
            f"{grid.rows} rows by {grid.columns} columns, with {len(self.sources)} planes{beside}; "
            f"actions: {actions}; symmetries: {', '.join(self.symmetries) or 'none'}"
        )


def observation_order(places: np.ndarray, cells: np.ndarray, width: int) -> np.ndarray:
    """Return where each of `width` observed values comes from, if the `cells` ([cells]) do."""
    order, by_cell = np.arange(width), places.reshape(len(cells), -1)
    order[by_cell] = by_cell[cells]
    return order
