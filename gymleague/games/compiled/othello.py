"""Othello. An action is the cell `8 * row + column`, and seat 0 is Black.

A seat with no move is skipped, so there is no pass action. The state holds each seat's discs as
bits, then the seat to move.
"""

import numpy as np
from gymnasium.spaces import Box

from gymleague.games.compiled.squares import square_symmetries
from gymleague.games.kit import EMPTY, OVER, Board, Rules

MOVER = 2
BITS = 1 << np.arange(64)
INNER_COLUMNS = 0x7E7E7E7E7E7E7E7E
# Each line's step, and the cells that a run along it can cross without leaving the board.
LINES = ((1, INNER_COLUMNS), (7, INNER_COLUMNS), (8, -1), (9, INNER_COLUMNS))


def start(state: np.ndarray) -> None:
    state[0] = 1 << 28 | 1 << 35
    state[1] = 1 << 27 | 1 << 36


def turn(state: np.ndarray) -> int:
    return state[MOVER]


def legal(state: np.ndarray, mask: np.ndarray) -> None:
    cells = legal_cells(state[state[MOVER]], state[1 - state[MOVER]])
    for cell in range(64):
        mask[cell] = cells & BITS[cell] != 0


def play(state: np.ndarray, cell: int, rewards: np.ndarray) -> None:
    seat = state[MOVER]
    own, other, flipped = state[seat], state[1 - seat], 0
    for step, crossable in LINES:
        for way in (step, -step):
            crossed = run_from(1 << cell, way, other & crossable)
            if shifted(crossed, way) & own:
                flipped |= crossed
    own, other = own | flipped | 1 << cell, other & ~flipped
    state[seat], state[1 - seat] = own, other
    if legal_cells(other, own):
        state[MOVER] = 1 - seat
    elif not legal_cells(own, other):
        state[MOVER] = OVER
        lead = 0
        for bit in range(64):
            lead += (own >> bit & 1) - (other >> bit & 1)
        rewards[seat], rewards[1 - seat] = np.sign(lead), np.sign(-lead)


def legal_cells(own: int, other: int) -> int:
    """Return the bitboard of empty cells from which `own` would flip a run of `other`."""
    cells = 0
    for step, crossable in LINES:
        cells |= shifted(run_from(own, step, other & crossable), step)
        cells |= shifted(run_from(own, -step, other & crossable), -step)
    return cells & ~(own | other)


def run_from(origins: int, step: int, through: int) -> int:
    """Return the bitboard of unbroken runs within `through` that begin one step from `origins`."""
    run = shifted(origins, step) & through
    for _ in range(5):
        run |= shifted(run, step) & through
    return run


def shifted(cells: int, step: int) -> int:
    # Shifting a signed number right would copy its top bit, which the mask removes.
    return cells << step if step > 0 else cells >> -step & ~(-1 << 64 + step)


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
    return np.select([state[0] & BITS != 0, state[1] & BITS != 0], [0, 1], EMPTY).reshape(8, 8)


def rules() -> Rules:
    """Return Othello on 8 by 8 cells. Plane 0 has a seat's own discs, and plane 1 the other's."""
    return Rules(
        name="othello",
        state_size=3,
        actions=64,
        observation_space=Box(0, 1, (8, 8, 2), np.int8),
        start=start,
        turn=turn,
        legal=legal,
        play=play,
        observe=observe,
        restore=restore,
        symmetric=True,
        symmetries=square_symmetries(8),
        perfect_information=True,
        board=Board(
            rows=8,
            columns=8,
            owners=owners,
            action=lambda _, row, col: 8 * row + col,
            counted=True,
            passes=True,
        ),
    )
