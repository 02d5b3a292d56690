"""How a learner strays from its best action."""

import numpy as np

from gymleague.algorithms.dqn.settings import DQNSettings
from gymleague.jit import njit

FIRST_EPSILON = 0.5
EXPLORING_SHARE = 0.1
"""Of the run, over which the share of random actions falls to its lasting value."""
FIRST_HEAT = 5.0
"""A learner that mixes starts at so many times its last temperature. A warm softmax settles where a
cold one goes round in circles, but it settles further from the equilibrium."""


def epsilon_at(settings: DQNSettings, progress: float) -> float:
    """The share of random actions, once so much of the run is over."""
    return max(settings.epsilon, FIRST_EPSILON * (1 - progress / EXPLORING_SHARE))


def temperature_at(settings: DQNSettings, progress: float) -> float:
    """That of the softmax, likewise."""
    return settings.temperature * FIRST_HEAT ** (settings.mixing * (1 - min(progress, 1)))


def hold(
    memory: np.ndarray,  # [N, 2] float32, the steps left and the action that is held
    masks: np.ndarray,  # [N, A] bool
    actions: np.ndarray,  # [N] int32
    spans: np.ndarray,  # [N] int64, for how long to hold each new action
) -> np.ndarray:
    """Replace `actions` by those still held, where they are legal, and give the next memory.

    Holding a random action for a heavy-tailed number of steps (Dabney et al. 2021) gets further in
    control tasks than dithering does.
    """
    left, held = memory.astype(np.int64).T
    holding = (left > 0) & masks[np.arange(len(held)), held]
    actions[holding] = held[holding]
    return np.stack([np.where(holding, left, spans) - 1, actions], axis=1)


@njit(cache=True, nogil=True)
def softmax_or_random(
    q: np.ndarray,  # [N, A] float32
    masks: np.ndarray,  # [N, A] bool
    draws: np.ndarray,  # [N] float64 in [0, 1)
    at_random: np.ndarray,  # [N] bool
    temperature: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A legal action for each row ([N] int32), the best legal value and the softmax's mean value
    (each [N] float32). Rows `at_random` choose uniformly, and the others by the softmax."""
    actions = np.zeros(len(q), np.int32)
    bests, means = np.zeros(len(q), np.float32), np.zeros(len(q), np.float32)
    weights = np.zeros(q.shape[1], np.float32)
    sharpness = np.float32(1 / max(temperature, 1e-20))
    for row in range(len(q)):
        best = np.float32(-np.inf)
        for action in range(q.shape[1]):
            if masks[row, action] and q[row, action] > best:
                best = q[row, action]
        total = weighted = 0.0
        for action in range(q.shape[1]):
            weights[action] = masks[row, action]
            if masks[row, action] and np.isfinite(best):
                gap = (q[row, action] - best) * sharpness
                weights[action] = np.exp(gap) if gap > -12 else 0
                weighted += weights[action] * q[row, action]
            total += weights[action]
        bests[row], means[row] = best, weighted / total if total else best
        if at_random[row]:
            weights[:] = masks[row]
            total = weights.sum()
        mark = draws[row] * total
        for action in range(q.shape[1]):
            if weights[action] > 0:
                actions[row] = action
                mark -= weights[action]
                if mark < 0:
                    break
    return actions, bests, means
