"""The symmetries of a square board on which each cell is an action."""

from functools import partial

import numpy as np

from gymleague.games.kit.definition import Rearrangement


def square_symmetries(side: int) -> list[tuple[Rearrangement, Rearrangement]]:
    """Return the three rotations and four reflections of a square board, for `Rules.symmetries`."""
    forms = [(turns, mirrored) for turns in range(4) for mirrored in (False, True)][1:]
    return [(partial(_turned, side, *form),) * 2 for form in forms]


def _turned(side: int, turns: int, mirrored: bool, cells: np.ndarray) -> np.ndarray:
    board = np.rot90(cells.reshape(side, side, -1), turns)
    return (np.fliplr(board) if mirrored else board).reshape(cells.shape)
