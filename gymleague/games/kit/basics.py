"""The building blocks of compiled rules: `OVER`, `EMPTY`, `roll` and `Board`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

OVER = -1
"""The value that `turn` returns once the game has ended."""
EMPTY = -1
"""The owner of a cell that nobody holds."""


def roll(dice: np.ndarray, sides: int) -> int:
    """Return a uniform integer from 0 to `sides` - 1, in `start` and `play` (SplitMix64)."""
    dice[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = dice[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1)) % sides)


@dataclass(frozen=True, kw_only=True)
class Board:
    """Says how to draw a game's state and what a click means. Its functions are ordinary Python."""

    rows: int
    columns: int
    cell: Literal["square", "hex"] = "square"
    """The cells' shape. With "hex", each row lies half a cell to the right of the one above."""
    owners: Callable[[np.ndarray], np.ndarray]
    """`owners(state)` returns the seat that holds each cell, or `EMPTY`: [rows, columns] int."""
    action: Callable[[np.ndarray, int, int], int]
    """`action(state, row, column)` returns the action, legal or not, for a click on that cell."""
    marked: Callable[[np.ndarray], np.ndarray] | None = None
    """`marked(state)` returns the cells that won a finished game: [rows, columns] bool."""
    counted: bool = False
    """Whether to show the number of cells that each seat holds."""
    passes: bool = False
    """Whether to show a skipped seat as passing, because it had no move."""
