"""An auxiliary task for the residual network: to predict the boards that the mover will see later.

A game's result is one number for all its moves, where a later board is a target for every cell.
"""

import numpy as np

from gymleague.jit import njit

HORIZONS = 4, 1000
"""The predicted boards are so many of the mover's own decisions ahead, or else its last one."""


@njit(cache=True, nogil=True)
def rows_ahead(
    seat: np.ndarray,  # [N] int64
    last: np.ndarray,  # [N] bool, whether a row ends its trajectory
    horizons: np.ndarray,  # [H] int64
) -> np.ndarray:
    """Return how many rows ahead the same seat decides, at each horizon: [N, H] int16."""
    ahead = np.zeros((len(seat), len(horizons)), np.int16)
    later = np.zeros((seat.max() + 1, len(seat)), np.int64)  # Each seat's rows, from its last.
    counts = np.zeros(len(later), np.int64)
    for row in range(len(seat) - 1, -1, -1):
        if last[row]:
            counts[:] = 0
        own, count = later[seat[row]], counts[seat[row]]
        own[count], counts[seat[row]] = row, count + 1
        for index, horizon in enumerate(horizons):
            ahead[row, index] = own[max(count - horizon, 0)] - row
    return ahead
