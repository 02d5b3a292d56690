"""Tic-tac-toe. An action is the cell `3 * row + column`.

The state holds each seat's marks as bits, then the seat to move.
"""

import numpy as np
from gymnasium.spaces import Box

from gymleague.games.kit import EMPTY, OVER, Board, Rules

MOVER = 2
LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)
FULL = 0o777


def start(state: np.ndarray) -> None:
    state[MOVER] = 0


def turn(state: np.ndarray) -> int:
    return state[MOVER]


def legal(state: np.ndarray, mask: np.ndarray) -> None:
    taken = state[0] | state[1]
    for cell in range(9):
        mask[cell] = not taken >> cell & 1


def play(state: np.ndarray, cell: int, rewards: np.ndarray) -> None:
    seat = state[MOVER]
    state[seat] |= 1 << cell
    state[MOVER] = OVER if state[0] | state[1] == FULL else 1 - seat
    for line in LINES:
        if state[seat] & line == line:
            rewards[seat], rewards[1 - seat] = 1, -1
            state[MOVER] = OVER


def observe(state: np.ndarray, seat: int, planes: np.ndarray) -> None:
    own, other = state[seat], state[1 - seat]
    for cell in range(9):
        planes[cell // 3, cell % 3, 0] = own >> cell & 1
        planes[cell // 3, cell % 3, 1] = other >> cell & 1


def restore(state: np.ndarray, seat: int, planes: np.ndarray) -> None:
    for cell in range(9):
        state[seat] |= (planes[cell // 3, cell % 3, 0] != 0) << cell
        state[1 - seat] |= (planes[cell // 3, cell % 3, 1] != 0) << cell
    state[MOVER] = seat


def owners(state: np.ndarray) -> np.ndarray:
    bits = np.arange(9).reshape(3, 3)
    return EMPTY + (state[0] >> bits & 1) + 2 * (state[1] >> bits & 1)


def marked(state: np.ndarray) -> np.ndarray:
    lines = [line for line in LINES for marks in state[:MOVER] if marks & line == line]
    return np.bitwise_or.reduce([0, *lines]) >> np.arange(9).reshape(3, 3) & 1 != 0


def rules() -> Rules:
    """Return the rules of tic-tac-toe, identical to PettingZoo's `classic/tictactoe-v3`."""
    return Rules(
        name="tictactoe",
        agents=("player_1", "player_2"),
        state_size=3,
        actions=9,
        observation_space=Box(0, 1, (3, 3, 2), np.int8),
        start=start,
        turn=turn,
        legal=legal,
        play=play,
        observe=observe,
        restore=restore,
        symmetric=True,
        perfect_information=True,
        board=Board(
            rows=3,
            columns=3,
            owners=owners,
            action=lambda _, row, col: 3 * row + col,
            marked=marked,
        ),
    )
