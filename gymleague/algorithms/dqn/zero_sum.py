"""Targets for games in which S sides take turns, hide nothing and share a constant sum.

A move is worth what the position that it leaves is worth to its side. With two sides that is the
other side's value, negated. With more, the network also estimates the other sides' values, and
`offsets` say how far each lies from an equal share of what the mover loses. All values are relative
to the mean of the sides, so they sum to zero. N counts the moves of whole-game `Trajectories`.
"""

import numpy as np

from gymleague.jit import njit


@njit(cache=True, nogil=True)
def zero_sum_targets(
    reward: np.ndarray,  # [N, S] float32, paid to each side for the move
    side: np.ndarray,  # [N] int64, of the mover
    value: np.ndarray,  # [N] float32, of the position to its mover
    chosen: np.ndarray,  # [N] float32, of the move to its mover
    offsets: np.ndarray,  # [N, S] float32, 0 for the mover
    greedy: np.ndarray,  # [N] bool, whether the move is nearly the best
    terminal: np.ndarray,  # [N] bool
    bootstrap: np.ndarray,  # [N] bool
    gamma: float,
    trace: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each side's λ-return ([N, S]), and the mover's one-step reward and discount ([N]).

    A return is the next position's value, plus `trace` times the error in the next move's own value
    (Harutyunyan et al. 2016), so it does not matter who chose that move, or how badly. With two
    sides a one-step target is that reward plus that signed discount times the next mover's value.
    """
    count, sides = reward.shape
    returns = np.zeros_like(reward)
    step, discount = np.zeros_like(value), np.zeros_like(value)
    for row in range(count - 1, -1, -1):
        mean = reward[row].sum() / sides
        for own in range(sides):
            if bootstrap[row]:
                returns[row, own] = _share(own, side[row], sides) * chosen[row] + offsets[row, own]
                continue
            returns[row, own] = immediate = reward[row, own] - mean
            if not terminal[row]:
                share, offset = _share(own, side[row + 1], sides), offsets[row + 1, own]
                error = returns[row + 1, own] - (share * chosen[row + 1] + offset)
                returns[row, own] += gamma * (share * value[row + 1] + offset + trace * error)
                if own == side[row]:
                    step[row], discount[row] = immediate, gamma * share
            elif own == side[row]:
                step[row] = immediate
        # Offsets belong to the position, and a blunder may favour another side than good play does.
        for own in range(0 if greedy[row] else sides):
            share = _share(own, side[row], sides)
            returns[row, own] = share * returns[row, side[row]] + offsets[row, own]
    return returns, step, discount


@njit(cache=True, nogil=True)
def _share(own: int, mover: int, sides: int) -> float:
    return 1.0 if own == mover else -1.0 / (sides - 1)


def later_sides(side: np.ndarray, sides: int) -> np.ndarray:
    """Return the other sides, in order from the one after each `side` ([N]): [N, S - 1] int64."""
    return (side[:, None] + np.arange(1, sides)) % sides


def side_offsets(others: np.ndarray, side: np.ndarray, sides: int) -> np.ndarray:
    """Return the `offsets` ([N, S] float32) from any values of the `later_sides`."""
    offsets = np.zeros((len(side), sides), np.float32)
    if others.shape[1]:
        centred = others - others.mean(axis=1, keepdims=True)
        np.put_along_axis(offsets, later_sides(side, sides), centred, axis=1)
    return offsets
