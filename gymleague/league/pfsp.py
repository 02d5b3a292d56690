"""Prioritised fictitious self-play: opponent probabilities from the win rates against them."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

Weighting = Literal["squared", "variance", "linear", "linear_capped"]

WEIGHTINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "squared": lambda x: (1 - x) ** 2,
    "variance": lambda x: x * (1 - x),
    "linear": lambda x: 1 - x,
    "linear_capped": lambda x: np.minimum(0.5, 1 - x),
}


def pfsp(win_rates: ArrayLike, weighting: str = "squared") -> np.ndarray:
    """Return the probability of meeting each opponent, from the player's win rate against it."""
    if weighting not in WEIGHTINGS:
        raise KeyError(f"unknown weighting {weighting!r}; choose from {', '.join(WEIGHTINGS)}")
    rates = _checked(win_rates)
    weights = WEIGHTINGS[weighting](rates)
    return weights / weights.sum() if weights.any() else uniform(rates)


def uniform(win_rates: ArrayLike) -> np.ndarray:
    """Return an equal probability for each opponent, whatever the win rates."""
    rates = _checked(win_rates)
    return np.full(len(rates), 1 / len(rates))


def _checked(win_rates: ArrayLike) -> np.ndarray:
    rates = np.asarray(win_rates, np.float64)
    if rates.ndim != 1 or not len(rates) or not ((rates >= 0) & (rates <= 1)).all():
        raise ValueError(f"win rates must be one or more numbers from 0 to 1, not {rates}")
    return rates
