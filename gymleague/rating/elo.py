"""Maximum-likelihood Elo ratings with 95% intervals, from sparse counts per pair of players.

Letters: N players, K pairs that met. A draw is half a win. The intervals come from the observed
spread of results (a sandwich estimate), so draws and paired openings narrow them as they should.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

ELO_PER_LOGIT = 400 / math.log(10)
Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Evidence:
    """Sums over independent samples, per pair. A sample is n games in which `a` took s points."""

    a: np.ndarray  # [K] int64
    b: np.ndarray  # [K] int64
    sums: np.ndarray  # [5, K] float64, the sums of n, s, n * n, n * s and s * s

    @classmethod
    def from_samples(
        cls, a: ArrayLike, b: ArrayLike, games: ArrayLike, points: ArrayLike, copies: ArrayLike = 1
    ) -> Self:
        """From one entry per sample, or per `copies` equal samples; in any order and either way."""
        first, second, n, s, times = np.broadcast_arrays(a, b, games, points, copies)
        kept = (first != second) & (n * times > 0)
        first, second, n, s, times = (column[kept] for column in (first, second, n, s, times))
        s = np.where(first < second, s, n - s)
        low, high = np.sort(np.stack([first, second]).astype(np.int64), axis=0)
        keys, pair = np.unique(low << 32 | high, return_inverse=True)
        sums = [np.bincount(pair, times * term) for term in (n, s, n * n, n * s, s * s)]
        return cls(keys >> 32, keys & 0xFFFFFFFF, np.array(sums, np.float64))

    @classmethod
    def from_counts(
        cls, a: ArrayLike, b: ArrayLike, wins: ArrayLike, draws: ArrayLike, losses: ArrayLike
    ) -> Self:
        """From counts of independent games ([K] each, seen from `a`), which need not be whole."""
        counts = np.array([wins, draws, losses], np.float64)
        return cls.from_samples(a, b, 1.0, [[1.0], [0.5], [0.0]], counts)


@dataclass(frozen=True)
class Ratings:
    """Ratings relative to the anchor, or else to the mean of each player's group."""

    elo: np.ndarray  # [N] float64
    covariance: np.ndarray  # [N, N] float64, in Elo squared
    group: np.ndarray  # [N] int; players of different groups are linked by no chain of games
    tier: np.ndarray  # [N] int; between two tiers, one has taken every point

    @property
    def margin(self) -> np.ndarray:
        """Half the width of each 95% interval: [N]."""
        return Z_95 * np.sqrt(np.maximum(self.covariance.diagonal(), 0))

    @property
    def low(self) -> np.ndarray:
        return self.elo - self.margin

    @property
    def high(self) -> np.ndarray:
        return self.elo + self.margin

    def superiority(self, a: int, b: int) -> float:
        """The likelihood that player `a` is stronger than player `b`."""
        if a == b or self.group[a] != self.group[b]:
            return 0.5
        variance = self.covariance[a, a] + self.covariance[b, b] - 2 * self.covariance[a, b]
        return math.erfc((self.elo[b] - self.elo[a]) / math.sqrt(2 * variance)) / 2


def expected_score(elo: ArrayLike) -> np.ndarray:
    """The score of a player that is `elo` points stronger than its opponent."""
    return _sigmoid(np.asarray(elo) / ELO_PER_LOGIT)


def elo_difference(score: float) -> float:
    """The lead in Elo that a score strictly between 0 and 1 stands for."""
    return ELO_PER_LOGIT * math.log(score / (1 - score))


def fit_elo(players: int, evidence: Evidence, anchor: tuple[int, float] | None = None) -> Ratings:
    """Rate players 0 to `players - 1`. `anchor` pins one of them to a rating.

    Where some players took every point from the rest the likelihood has no maximum. There, and
    only there, one imagined draw is shared among their pairs to keep the ratings finite.
    """
    a, b = evidence.a, evidence.b
    games, points, games_squared, products, points_squared = evidence.sums
    group, tier = _groups_and_tiers(players, evidence)
    draws = _imagined_draws(tier[a], tier[b], games)
    same_group = group[:, None] == group
    centre = same_group / same_group.sum(axis=1)
    strength = _maximise(a, b, games + draws, points + draws / 2, centre)

    expected = _sigmoid(strength[a] - strength[b])
    information = (games + draws) * expected * (1 - expected)
    inverse = np.linalg.inv(_laplacian(players, a, b, information) + centre) - centre
    spread = points_squared - 2 * expected * products + expected**2 * games_squared
    # A fit hides part of the spread, and a short run of equal results shows none. Half a win and
    # half a loss per fitted rating, shared out by leverage, put it back.
    leverage = information * (inverse[a, a] + inverse[b, b] - 2 * inverse[a, b])
    spread += leverage * games_squared / games * (0.5 - expected * (1 - expected))

    elo = ELO_PER_LOGIT * strength
    if anchor is not None:
        pinned, rating = anchor
        elo[same_group[pinned]] = elo[same_group[pinned]] - elo[pinned] + rating
        inverse[same_group[pinned]] -= inverse[pinned]
    covariance = inverse @ _laplacian(players, a, b, spread) @ inverse.T
    return Ratings(elo, ELO_PER_LOGIT**2 * covariance, group, tier)


def _groups_and_tiers(players: int, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    games, points = evidence.sums[:2]
    scored = np.concatenate([points, games - points]) > 1e-9 * np.tile(games, 2)
    takers = np.concatenate([evidence.a, evidence.b])[scored]
    givers = np.concatenate([evidence.b, evidence.a])[scored]
    graph = coo_array((np.ones(len(takers)), (takers, givers)), shape=(players, players)).tocsr()
    return (
        connected_components(graph, connection="weak")[1],
        connected_components(graph, connection="strong")[1],
    )


def _imagined_draws(tier_a: np.ndarray, tier_b: np.ndarray, games: np.ndarray) -> np.ndarray:
    swept = games * (tier_a != tier_b)
    per_tier = np.bincount(np.concatenate([tier_a, tier_b]), np.tile(swept, 2))
    return swept / np.maximum(np.minimum(per_tier[tier_a], per_tier[tier_b]), 1e-12)


def _maximise(
    a: np.ndarray, b: np.ndarray, games: np.ndarray, points: np.ndarray, centre: np.ndarray
) -> np.ndarray:
    """Newton's method on the Bradley-Terry likelihood; strengths in logits, zero mean per group."""
    players = len(centre)
    strength = np.zeros(players)
    for _ in range(200):
        expected = _sigmoid(strength[a] - strength[b])
        surplus = points - games * expected
        slope = np.bincount(a, surplus, players) - np.bincount(b, surplus, players)
        curvature = _laplacian(players, a, b, games * expected * (1 - expected))
        step = np.linalg.solve(curvature + centre, slope)
        # No gap moves by more than 1.5 logits, within which a Newton step always gains.
        largest = np.abs(step[a] - step[b]).max(initial=0)
        strength += step / max(1.0, largest / 1.5)
        if largest < 1e-7:
            return strength
    raise ArithmeticError("the ratings did not converge")


def _laplacian(players: int, a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> np.ndarray:
    matrix = np.zeros((players, players))
    matrix[a, b] = matrix[b, a] = -weights
    np.fill_diagonal(matrix, -matrix.sum(axis=1))
    return matrix


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))
