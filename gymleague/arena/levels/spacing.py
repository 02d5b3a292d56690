"""Finds the temperatures at which a player is evenly spaced in strength.

A *share* is a strength on a scale from random play, 0, to the full player, 1. A *place* is the
share that a first, coarse measurement expects of a temperature.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

LADDER = np.geomspace(30, 0.002, 10)
"""The temperatures that are measured first, from nearly random to nearly greedy."""
LOWEST_SHARE = 0.05
"""The share of the weakest level, which is nearly random but still takes an obvious gain."""
LINEAR_BLEND = 0.05
"""The weight of a straight line blended into a measured curve, so that it can be inverted."""


def wanted_shares(count: int) -> np.ndarray:
    """Return the target share of each level, weakest first: [count]."""
    return np.linspace(1, LOWEST_SHARE, count)[::-1]


@dataclass(frozen=True)
class StrengthCurve:
    """The place of each temperature of the ladder, and then of the full player."""

    places: np.ndarray  # [len(LADDER) + 1] float64, rising to 1

    @classmethod
    def of(cls, strengths: np.ndarray) -> Self:
        """Fit the curve to the `strengths` of random play, each of `LADDER` and the full player."""
        return cls(_shares(strengths, np.linspace(0, 1, len(strengths)))[1:])

    def temperatures(self, places: np.ndarray) -> np.ndarray:
        """Return the temperature at each place, which is 0 at the full player's."""
        steps = np.log([*LADDER, LADDER[-1] ** 2 / LADDER[-2]])
        found = np.exp(np.interp(places, self.places, steps))
        return np.array([float(f"{one:.4g}") for one in np.where(places < 1, found, 0)])


def corrected(places: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """Return better places, given the strengths of random play and of the levels at `places`.

    Ratings depend on who meets whom, so only games among the levels themselves show their gaps.
    """
    known = np.array([0, *places])
    return np.interp(wanted_shares(len(places)), _shares(strengths, known), known)


def _shares(strengths: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Scale strengths to shares that rise strictly from 0 to 1, as the `expected` ones do."""
    from scipy.optimize import isotonic_regression

    rising = isotonic_regression(strengths).x
    if rising[-1] == rising[0]:
        return expected
    shares = (rising - rising[0]) / (rising[-1] - rising[0])
    return shares + LINEAR_BLEND * (expected - shares)
