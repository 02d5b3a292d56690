"""Generalised advantage estimation (Schulman et al. 2016), as a pure function of arrays."""

import numpy as np

from gymleague.jit import njit


@njit(cache=True, nogil=True)
def advantages(
    reward: np.ndarray,  # [N] float32
    value: np.ndarray,  # [N] float32
    terminal: np.ndarray,  # [N] bool
    bootstrap: np.ndarray,  # [N] bool
    gamma: float,
    trace: float,
) -> np.ndarray:
    """Return the GAE(λ = `trace`) advantage of each row: [N] float32, 0 for a bootstrap row."""
    advantage = np.zeros_like(reward)
    for row in range(len(reward) - 1, -1, -1):
        if not bootstrap[row]:
            later = 0.0 if terminal[row] else value[row + 1] + trace * advantage[row + 1]
            advantage[row] = reward[row] + gamma * later - value[row]
    return advantage
