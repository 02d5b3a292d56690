"""Multi-step returns along trajectories. Pure functions from arrays to arrays.

Both take N rows of `Trajectories`, whose `terminal` is `done` here and `bootstrap` is `open_end`.
A return never looks past an action that is not `greedy`, which means far below the best in value,
since what follows one says little of the greedy policy.
"""

import numpy as np

from gymleague.jit import njit


@njit(cache=True, nogil=True)
def lambda_returns(
    reward: np.ndarray,  # [N] float32
    value: np.ndarray,  # [N] float32, of the best legal action or the softmax, as found in play
    chosen: np.ndarray,  # [N] float32, of the action taken, likewise
    greedy: np.ndarray,  # [N] bool
    done: np.ndarray,  # [N] bool
    open_end: np.ndarray,  # [N] bool
    gamma: float,
    trace: float,
) -> np.ndarray:
    """λ-returns, with `trace` as λ: [N] float32.

    Each is the next `value` plus a share of the surprise that followed, so that a nearly greedy
    action does not count against the moves before it.
    """
    returns = np.empty_like(reward)
    for row in range(len(reward) - 1, -1, -1):
        if open_end[row]:
            returns[row] = chosen[row]
        elif done[row]:
            returns[row] = reward[row]
        else:
            follow = trace if greedy[row + 1] else 0.0
            later = value[row + 1] + follow * (returns[row + 1] - chosen[row + 1])
            returns[row] = reward[row] + gamma * later
    return returns


@njit(cache=True, nogil=True)
def n_step_rewards(
    reward: np.ndarray,  # [N] float32
    greedy: np.ndarray,  # [N] bool
    done: np.ndarray,  # [N] bool
    open_end: np.ndarray,  # [N] bool
    gamma: float,
    steps: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The discounted reward of up to `steps` rows, the discount after them, and how many they are.

    Where the game ends among them, the discount and the count are 0.
    """
    total, discount = np.zeros_like(reward), np.zeros_like(reward)
    ahead = np.zeros(len(reward), np.uint8)
    for row in range(len(reward)):
        if open_end[row]:
            continue
        factor = 1.0
        for step in range(steps):
            total[row] += factor * reward[row + step]
            if done[row + step]:
                break
            factor *= gamma
            if step + 1 == steps or open_end[row + step + 1] or not greedy[row + step + 1]:
                discount[row], ahead[row] = factor, step + 1
                break
    return total, discount, ahead
