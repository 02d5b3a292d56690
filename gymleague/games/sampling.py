"""Uniform choice among legal actions."""

import numpy as np
from numba import njit


@njit(cache=True)
def pick_legal(masks: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """For each row of `masks` ([N, A] bool), the legal action that its draw in [0, 1) lands on."""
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
