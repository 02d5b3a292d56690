"""DQN's exploration: epsilon and temperature schedules, softmax sampling and action repeats."""

import numpy as np

from gymleague.algorithms.dqn.settings import DQNSettings
from gymleague.jit import njit

INITIAL_EPSILON = 0.5
EPSILON_DECAY_FRACTION = 0.1
"""The fraction of a run over which epsilon decays linearly from `INITIAL_EPSILON` towards 0."""
INITIAL_TEMPERATURE_FACTOR = 5.0
"""The ratio of the initial to the final softmax temperature with `learner.mixing`. Self-play
converges at a high temperature where it would cycle at a low one, but further from equilibrium."""


def epsilon_at(settings: DQNSettings, progress: float) -> float:
    """Return the probability of a uniformly random action at `progress` (0 to 1) through a run."""
    return max(settings.epsilon, INITIAL_EPSILON * (1 - progress / EPSILON_DECAY_FRACTION))


def temperature_at(settings: DQNSettings, progress: float) -> float:
    """Return the softmax temperature at `progress` (0 to 1). It decays only with `mixing`."""
    exponent = settings.mixing * (1 - min(progress, 1))
    return settings.temperature * INITIAL_TEMPERATURE_FACTOR**exponent


def mean_gap(q: np.ndarray, masks: np.ndarray) -> float:
    """Return the mean lead of the best legal action over the average one. Both are [N, A]."""
    best = q.max(axis=1, where=masks, initial=-np.inf)
    return float((best - q.sum(axis=1, where=masks) / masks.sum(axis=1)).sum()) / len(q)


def hold(
    memory: np.ndarray,  # [N, 2] float32, the steps left and the action that is held
    masks: np.ndarray,  # [N, A] bool
    actions: np.ndarray,  # [N] int32
    spans: np.ndarray,  # [N] int64, for how long to hold each new action
) -> np.ndarray:
    """Overwrite `actions` with those still being repeated, if legal, and return the next memory.

    Repeating a random action for a heavy-tailed number of steps (Dabney et al. 2021) explores
    control tasks better than independent random actions do.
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
    """Return a legal action per row ([N] int32), the best legal Q-value and the softmax's expected
    Q-value (each [N] float32). Rows `at_random` sample uniformly, and the rest from the softmax."""
    actions = np.zeros(len(q), np.int32)
    bests, means = np.zeros(len(q), np.float32), np.zeros(len(q), np.float32)
    weights = np.zeros(q.shape[1], np.float32)
    inverse_temperature = np.float32(1 / max(temperature, 1e-20))
    for row in range(len(q)):
        best = np.float32(-np.inf)
        for action in range(q.shape[1]):
            if masks[row, action] and q[row, action] > best:
                best = q[row, action]
        total = weighted = 0.0
        for action in range(q.shape[1]):
            weights[action] = masks[row, action]
            if masks[row, action] and np.isfinite(best):
                gap = (q[row, action] - best) * inverse_temperature
                weights[action] = np.exp(gap) if gap > -12 else 0
                weighted += weights[action] * q[row, action]
            total += weights[action]
        bests[row], means[row] = best, weighted / total if total else best
        if at_random[row]:
            weights[:] = masks[row]
            total = weights.sum()
        remaining = draws[row] * total
        for action in range(q.shape[1]):
            if weights[action] > 0:
                actions[row] = action
                remaining -= weights[action]
                if remaining < 0:
                    break
    return actions, bests, means
