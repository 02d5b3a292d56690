"""Connect Four. An action is a column, and row 0 is the top.

The state holds each seat's discs as bits, then the seat to move. Cell (row, column) is bit
`8 * row + column`; the eighth column stays empty, so that no line wraps around the edge.
"""

import numpy as np
from gymnasium.spaces import Box

from gymleague.games.kit import EMPTY, OVER, Board, Rules

ROWS, COLUMNS = 6, 7
MOVER = 2
TOP_ROW = 0x7F
LEFT_COLUMN = 0x010101010101
BITS = 1 << (8 * np.arange(ROWS)[:, None] + np.arange(COLUMNS)).ravel()


def start(state: np.ndarray) -> None:
    state[MOVER] = 0


def turn(state: np.ndarray) -> int:
    return state[MOVER]


def legal(state: np.ndarray, mask: np.ndarray) -> None:
    taken = state[0] | state[1]
    for column in range(COLUMNS):
        mask[column] = not taken >> column & 1


def play(state: np.ndarray, column: int, rewards: np.ndarray) -> None:
    seat = state[MOVER]
    taken = state[0] | state[1]
    free = ~taken & LEFT_COLUMN << column
    state[seat] |= free & ~(free >> 8)
    state[MOVER] = 1 - seat
    if has_four(state[seat]):
        rewards[seat], rewards[1 - seat] = 1, -1
        state[MOVER] = OVER
    elif (state[0] | state[1]) & TOP_ROW == TOP_ROW:
        state[MOVER] = OVER


def has_four(discs: int) -> bool:
    fours = 0
    for step in (1, 7, 8, 9):
        pairs = discs & discs >> step
        fours |= pairs & pairs >> 2 * step
    return fours != 0


def observe(state: np.ndarray, seat: int, planes: np.ndarray) -> None:
    own, other = state[seat], state[1 - seat]
    for cell in range(len(BITS)):  # One flat loop over a table becomes vector instructions.
        planes.flat[2 * cell] = own & BITS[cell] != 0
        planes.flat[2 * cell + 1] = other & BITS[cell] != 0


def restore(state: np.ndarray, seat: int, planes: np.ndarray) -> None:
    for cell in range(len(BITS)):
        state[seat] |= BITS[cell] * planes.flat[2 * cell]
        state[1 - seat] |= BITS[cell] * planes.flat[2 * cell + 1]
    state[MOVER] = seat


def owners(state: np.ndarray) -> np.ndarray:
    return np.select([state[0] & BITS != 0, state[1] & BITS != 0], [0, 1], EMPTY).reshape(ROWS, -1)


def marked(state: np.ndarray) -> np.ndarray:
    """Return which cells hold a disc that is in a line of four: [ROWS, COLUMNS] bool."""
    cells = 0
    for discs in state[:MOVER].tolist():
        for step in (1, 7, 8, 9):
            pairs = discs & discs >> step
            starts = pairs & pairs >> 2 * step
            cells |= starts | starts << step | starts << 2 * step | starts << 3 * step
    return (cells & BITS != 0).reshape(ROWS, -1)


def rules() -> Rules:
    """Return the rules of Connect Four, identical to PettingZoo's `classic/connect_four-v3`."""
    return Rules(
        name="connect_four",
        state_size=3,
        actions=COLUMNS,
        observation_space=Box(0, 1, (ROWS, COLUMNS, 2), np.int8),
        start=start,
        turn=turn,
        legal=legal,
        play=play,
        observe=observe,
        restore=restore,
        symmetric=True,
        symmetries=[(np.fliplr, np.flip)],
        perfect_information=True,
        board=Board(
            rows=ROWS, columns=COLUMNS, owners=owners, action=lambda _, row, col: col, marked=marked
        ),
    )
