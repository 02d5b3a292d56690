"""The statistics of a head-to-head match, in the conventions of chess-engine testers."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gymleague.errors import InputError
from gymleague.rating.elo import Z_95, elo_difference, expected_score


@dataclass(frozen=True)
class Lead:
    """The lead of the player that scored more over the other, from their games alone."""

    elo: float
    margin: float
    """Half the width of the 95% interval."""
    superiority: float


def lead_of(sums: np.ndarray) -> Lead | None:
    """The lead shown by one pair's `Evidence.sums` ([5]); None if the results are too few or too
    much alike for a normal approximation.
    """
    score, variance = _score_and_variance(sums)
    score = max(score, 1 - score)
    reach = Z_95 * math.sqrt(variance)
    if variance * sums[0] ** 2 < 2 or score + reach >= 1:
        return None
    margin = (elo_difference(score + reach) - elo_difference(score - reach)) / 2
    superiority = math.erfc((0.5 - score) / math.sqrt(2 * variance)) / 2
    return Lead(elo_difference(score), margin, superiority)


@dataclass(frozen=True)
class Sprt:
    """A sequential test of H0, "the lead is `elo0`", against H1, "the lead is `elo1`".

    `alpha` is the chance of accepting H1 when H0 holds, and `beta` that of the opposite error.
    """

    elo0: float
    elo1: float
    alpha: float = 0.05
    beta: float = 0.05

    def __post_init__(self) -> None:
        if not -1000 <= self.elo0 < self.elo1 <= 1000:
            raise InputError("SPRT bounds must rise and lie within 1000 Elo of 0, as in 0,20")
        if not (0 < self.alpha < 0.5 and 0 < self.beta < 0.5):
            raise InputError("SPRT error rates must lie between 0 and 0.5, as in 0,20,0.05,0.05")

    @property
    def bounds(self) -> tuple[float, float]:
        """The log-likelihood ratios at which H0 and H1 are accepted."""
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def log_likelihood_ratio(self, sums: np.ndarray) -> float:
        """The ratio for one pair's `Evidence.sums` ([5]), by the normal approximation."""
        games, _, games_squared, _, _ = sums
        score, variance = _score_and_variance(sums)
        # One imagined sample of the widest spread keeps a few equal results from ending the test.
        variance += (games_squared / games) ** 2 / (4 * games**2)
        score0, score1 = expected_score([self.elo0, self.elo1])
        return float((score1 - score0) * (2 * score - score0 - score1) / (2 * variance))

    def verdict(self, sums: np.ndarray) -> Literal["H0", "H1"] | None:
        """The hypothesis that the results accept, or None if more games are needed."""
        ratio = self.log_likelihood_ratio(sums)
        lower, upper = self.bounds
        return "H0" if ratio <= lower else "H1" if ratio >= upper else None


def _score_and_variance(sums: np.ndarray) -> tuple[float, float]:
    """The mean score per game, and the variance of that mean."""
    games, points, games_squared, products, points_squared = sums.tolist()
    score = points / games
    spread = points_squared - 2 * score * products + score**2 * games_squared
    return score, max(spread, 0.0) / games**2
