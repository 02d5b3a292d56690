"""A compiled game's state as text or as a picture."""

import numpy as np

from gymleague.errors import GameError
from gymleague.games.kit.basics import EMPTY, Board
from gymleague.games.kit.definition import RulesDefinition

_MARKS = "XOABCDEFGH"
_SEAT_COLOURS = [(213, 94, 0), (0, 114, 178), (0, 158, 115), (240, 228, 66), (204, 121, 167)]
_EMPTY_COLOUR = (250, 250, 247)
_BACKGROUND = (205, 208, 214)
_CELL_PIXELS = 48


def as_text(rules: RulesDefinition, state: np.ndarray) -> str | None:
    """Return a state as the rules' own text, or else as a board of letters, or else None."""
    if rules.text:
        return rules.text(state)
    if not rules.board:
        return None
    indent = " " if rules.board.cell == "hex" else ""
    return "\n".join(
        indent * row + " ".join("." if seat == EMPTY else _MARKS[seat % 10] for seat in seats)
        for row, seats in enumerate(_owners(rules.board, state))
    )


def as_picture(board: Board, state: np.ndarray) -> np.ndarray:
    """Draw the board with a disc in each cell: [H, W, 3] uint8."""
    size = _CELL_PIXELS
    shift = size // 2 if board.cell == "hex" else 0
    picture = np.empty((board.rows * size, board.columns * size + (board.rows - 1) * shift, 3))
    picture[:] = _BACKGROUND
    offsets = np.arange(size) - (size - 1) / 2
    cover = np.clip(0.44 * size - np.hypot(offsets[:, None], offsets), 0, 1)[..., None]
    for (row, column), seat in np.ndenumerate(_owners(board, state)):
        colour = _EMPTY_COLOUR if seat == EMPTY else _SEAT_COLOURS[seat % len(_SEAT_COLOURS)]
        top, left = row * size, column * size + row * shift
        cell = picture[top : top + size, left : left + size]
        cell += cover * (colour - cell)
    return picture.round().astype(np.uint8)


def _owners(board: Board, state: np.ndarray) -> np.ndarray:
    owners = np.asarray(board.owners(state), np.int64)
    if owners.shape != (board.rows, board.columns):
        raise GameError(
            f"the board's owners gave shape {list(owners.shape)}; "
            f"return one of [{board.rows}, {board.columns}]"
        )
    return owners
