"""The Elo lead and the sequential probability ratio test (SPRT), as in chess-engine testing."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gymleague.errors import InputError
from gymleague.rating.elo import Z_95, elo_difference, expected_score


@dataclass(frozen=True)
class Lead:
    """The Elo lead of the better of two players, from their games against each other alone."""

    elo: float
    margin: float
    """Half the width of the 95% interval."""
    superiority: float


def lead_of(sums: np.ndarray) -> Lead | None:
    """Return the lead in a pair's `Evidence.sums` [5], or None if it is too few games to tell."""
    score, variance = _score_and_variance(sums)
    score = max(score, 1 - score)
    error = Z_95 * math.sqrt(variance)
    if variance * sums[0] ** 2 < 2 or score + error >= 1:
        return None
    margin = (elo_difference(score + error) - elo_difference(score - error)) / 2
    superiority = math.erfc((0.5 - score) / math.sqrt(2 * variance)) / 2
    return Lead(elo_difference(score), margin, superiority)


@dataclass(frozen=True)
class Sprt:
    """A sequential test of H0, "the lead is `elo0`", against H1, "the lead is `elo1`".

    `alpha` is the probability of accepting H1 when H0 holds, and `beta` that of the opposite error.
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
        """Return the ratio of H1 to H0 for a pair's `Evidence.sums`, by a normal approximation."""
        games, _, games_squared, _, _ = sums
        score, variance = _score_and_variance(sums)
        # One virtual sample of the largest variance keeps a few equal results from ending the test.
        variance += (games_squared / games) ** 2 / (4 * games**2)
        score0, score1 = expected_score([self.elo0, self.elo1])
        return float((score1 - score0) * (2 * score - score0 - score1) / (2 * variance))

    def verdict(self, sums: np.ndarray) -> Literal["H0", "H1"] | None:
        """Return the hypothesis that is accepted, or None if more games are needed."""
        ratio = self.log_likelihood_ratio(sums)
        lower, upper = self.bounds
        return "H0" if ratio <= lower else "H1" if ratio >= upper else None


def _score_and_variance(sums: np.ndarray) -> tuple[float, float]:
    """Return the mean score per game, and the variance of that mean."""
    games, points, games_squared, products, points_squared = sums.tolist()
    score = points / games
    squares = points_squared - 2 * score * products + score**2 * games_squared
    return score, max(squares, 0.0) / games**2
