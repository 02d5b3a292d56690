"""Multi-step returns along trajectories, as pure functions of N rows of `Trajectories`.

A return is cut at an action that is not `greedy`, meaning far below the best in value, since what
follows it says little about the greedy policy.
"""

import numpy as np

from gymleague.jit import njit


@njit(cache=True, nogil=True)
def lambda_returns(
    reward: np.ndarray,  # [N] float32
    value: np.ndarray,  # [N] float32, the best legal or expected softmax Q-value, from play
    chosen: np.ndarray,  # [N] float32, the Q-value of the action taken, from play
    greedy: np.ndarray,  # [N] bool
    terminal: np.ndarray,  # [N] bool
    bootstrap: np.ndarray,  # [N] bool
    gamma: float,
    lambda_: float,
) -> np.ndarray:
    """Return the λ-return of each row: [N] float32.

    Each bootstraps from the next `value` plus λ times the next row's error, `return - chosen`, so
    that a nearly greedy action does not count against the moves before it.
    """
    returns = np.empty_like(reward)
    for row in range(len(reward) - 1, -1, -1):
        if bootstrap[row]:
            returns[row] = chosen[row]
        elif terminal[row]:
            returns[row] = reward[row]
        else:
            follow = lambda_ if greedy[row + 1] else 0.0
            later = value[row + 1] + follow * (returns[row + 1] - chosen[row + 1])
            returns[row] = reward[row] + gamma * later
    return returns


@njit(cache=True, nogil=True)
def n_step_rewards(
    reward: np.ndarray,  # [N] float32
    greedy: np.ndarray,  # [N] bool
    terminal: np.ndarray,  # [N] bool
    bootstrap: np.ndarray,  # [N] bool
    gamma: float,
    steps: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's n-step discounted reward, its bootstrap discount, and n (up to `steps`).

    Where the episode ends within those steps, the discount and n are 0.
    """
    total, discount = np.zeros_like(reward), np.zeros_like(reward)
    ahead = np.zeros(len(reward), np.uint8)
    for row in range(len(reward)):
        if bootstrap[row]:
            continue
        factor = 1.0
        for step in range(steps):
            total[row] += factor * reward[row + step]
            if terminal[row + step]:
                break
            factor *= gamma
            if step + 1 == steps or bootstrap[row + step + 1] or not greedy[row + step + 1]:
                discount[row], ahead[row] = factor, step + 1
                break
    return total, discount, ahead
