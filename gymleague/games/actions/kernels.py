"""The numba kernel that samples legal actions."""

import numpy as np

from gymleague.jit import njit


@njit(cache=True)
def pick_legal(masks: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """For each row of `masks` ([N, A] bool), pick a legal action by its uniform draw in [0, 1)."""
    actions = np.zeros(len(masks), np.int32)
    for row in range(len(masks)):
        legal = 0
        for action in range(masks.shape[1]):
            legal += masks[row, action]
        skip = int(draws[row] * legal)
        for action in range(masks.shape[1]):
            skip -= masks[row, action]
            actions[row] += skip >= 0
    return actions
