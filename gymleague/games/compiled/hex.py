"""Hex, without the swap rule. Seat 0 joins top and bottom, seat 1 left and right.

Seat 1 sees the board and names its cells with rows and columns exchanged, so that both seats face
the same task. An action is the cell `size * row + column` as the mover sees it.
"""

import numpy as np
from gymnasium.spaces import Box

from gymleague.errors import InputError
from gymleague.games.kit import EMPTY, OVER, Board, Rules

MAX_SIZE = 26
NEIGHBOURS = ((0, 1, 1), (1, 1, 1), (1, 1, 0))


def rules(size: int = 11) -> Rules:
    """Return Hex on `size` by `size` cells. Plane 0 has a seat's own stones, and 1 the other's."""
    if not isinstance(size, int) or not 2 <= size <= MAX_SIZE:
        raise InputError(f"hex needs a whole size from 2 to {MAX_SIZE}, not {size!r}")
    # The state holds rows of bits, as their owner sees them: each seat's stones, then those of
    # them that are joined to its top edge. The seat to move comes last.
    joined, mover = 2 * size, 4 * size

    def start(state: np.ndarray) -> None:
        state[mover] = 0

    def turn(state: np.ndarray) -> int:
        return state[mover]

    def legal(state: np.ndarray, mask: np.ndarray) -> None:
        own, other = state[mover] * size, (1 - state[mover]) * size
        for row in range(size):
            for column in range(size):
                taken = state[own + row] >> column | state[other + column] >> row
                mask[size * row + column] = not taken & 1

    def play(state: np.ndarray, cell: int, rewards: np.ndarray) -> None:
        seat = state[mover]
        state[seat * size + cell // size] |= 1 << cell % size
        state[mover] = 1 - seat
        if flood_fill(state, seat):
            rewards[seat], rewards[1 - seat] = 1, -1
            state[mover] = OVER

    def flood_fill(state: np.ndarray, seat: int) -> bool:
        """Flood-fill a seat's stones from the top, and return whether they reach the bottom."""
        stones, reached = state[seat * size :], state[joined + seat * size :]
        growing = True
        while growing:
            growing = False
            for row in range(size):
                above = reached[row - 1] if row else -1
                below = reached[row + 1] if row + 1 < size else 0
                near = above | above >> 1 | below | below << 1 | reached[row] << 1
                new = stones[row] & (near | reached[row] >> 1) & ~reached[row]
                reached[row] |= new
                growing |= new != 0
        return reached[size - 1] != 0

    def observe(state: np.ndarray, seat: int, planes: np.ndarray) -> None:
        for row in range(size):
            for column in range(size):
                planes[row, column, 0] = state[seat * size + row] >> column & 1
                planes[row, column, 1] = state[(1 - seat) * size + column] >> row & 1

    def restore(state: np.ndarray, seat: int, planes: np.ndarray) -> None:
        for row in range(size):
            for column in range(size):
                state[seat * size + row] |= (planes[row, column, 0] != 0) << column
                state[(1 - seat) * size + column] |= (planes[row, column, 1] != 0) << row
        state[mover] = seat

    def owners(state: np.ndarray) -> np.ndarray:
        first, second = state[:joined].reshape(2, size, 1) >> np.arange(size) & 1
        return EMPTY + first + 2 * second.T

    def marked(state: np.ndarray) -> np.ndarray:
        """Return which cells hold the group of stones that joins its owner's edges."""
        from scipy.ndimage import label

        for seat in (0, 1):  # The first joins top and bottom, the second left and right.
            groups = label(owners(state) == seat, NEIGHBOURS)[0]
            if joining := (set(groups.take(0, seat)) & set(groups.take(-1, seat))) - {0}:
                return groups == joining.pop()
        return np.zeros((size, size), np.bool_)

    def action(state: np.ndarray, row: int, column: int) -> int:
        return size * column + row if state[mover] == 1 else size * row + column

    return Rules(
        name="hex",
        state_size=mover + 1,
        actions=size * size,
        observation_space=Box(0, 1, (size, size, 2), np.int8),
        start=start,
        turn=turn,
        legal=legal,
        play=play,
        observe=observe,
        restore=restore,
        symmetric=True,
        symmetries=[(lambda planes: planes[::-1, ::-1], np.flip)],
        perfect_information=True,
        board=Board(
            rows=size, columns=size, cell="hex", owners=owners, action=action, marked=marked
        ),
    )
