"""Maximum-likelihood Elo ratings with 95% intervals, from sparse counts per pair of players.

Letters: N players, K rows of evidence, P parameters (the ratings, and last the advantage if there
is one). A draw is half a win. The intervals come from the observed variance of results (a sandwich
estimate), so draws and paired openings narrow them as they should.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

ELO_PER_LOGIT = 400 / math.log(10)
Z_95 = 1.959963984540054
_MOST_SOLVED_DENSELY = 300


@dataclass(frozen=True)
class Evidence:
    """Sufficient statistics per pair. A sample is n games in which `a` scored s points."""

    a: np.ndarray  # [K] int64, below `b`
    b: np.ndarray  # [K] int64
    sums: np.ndarray  # [5, K] float64, the sums of n, s, n * n, n * s and s * s
    favoured: np.ndarray | None = None  # [K] int64: 1 if `a` had the advantage, -1 if `b`, else 0
    cluster: np.ndarray | None = None  # [K] int64
    """If given, each row is one sample, and only rows of different clusters are independent."""
    overlap: float = 1.0
    """The factor by which dependence within a cluster raises the variance, among equal players."""

    @classmethod
    def from_samples(
        cls, a: ArrayLike, b: ArrayLike, games: ArrayLike, points: ArrayLike, copies: ArrayLike = 1
    ) -> Self:
        """Sum up samples, each counted `copies` times. Either player of a pair may be `a`."""
        first, second, n, s, times = np.broadcast_arrays(a, b, games, points, copies)
        kept = (first != second) & (n * times > 0)
        first, second, n, s, times = (column[kept] for column in (first, second, n, s, times))
        s = np.where(first < second, s, n - s)
        low, high = (end(first, second).astype(np.int64) for end in (np.minimum, np.maximum))
        keys, pair = np.unique(low << 32 | high, return_inverse=True)
        sums = [np.bincount(pair, times * term) for term in (n, s, n * n, n * s, s * s)]
        return cls(keys >> 32, keys & 0xFFFFFFFF, np.array(sums, np.float64))

    @classmethod
    def from_counts(
        cls, a: ArrayLike, b: ArrayLike, wins: ArrayLike, draws: ArrayLike, losses: ArrayLike
    ) -> Self:
        """Sum up independent games from `a`'s counts ([K] each), which may be fractional."""
        counts = np.array([wins, draws, losses], np.float64)
        return cls.from_samples(a, b, 1.0, [[1.0], [0.5], [0.0]], counts)

    @classmethod
    def from_venues(
        cls, a: np.ndarray, b: np.ndarray, points: np.ndarray, favoured: np.ndarray
    ) -> Self:
        """Sum up independent games ([M] each); `a` had the advantage where `favoured`."""
        sign = np.where(a < b, 1, -1) * favoured
        parts = [cls.from_samples(a, b, 1, points, copies=sign == side) for side in (-1, 0, 1)]
        return cls(
            np.concatenate([part.a for part in parts]),
            np.concatenate([part.b for part in parts]),
            np.hstack([part.sums for part in parts]),
            favoured=np.repeat([-1, 0, 1], [len(part.a) for part in parts]),
        )


@dataclass(frozen=True)
class Ratings:
    """Elo ratings relative to the anchor, or else to the mean of each player's group."""

    elo: np.ndarray  # [N] float64
    factors: tuple[np.ndarray, np.ndarray]  # [N, P] float64 each
    """`factors[0] @ factors[1].T` is the covariance in logits, which is never formed whole."""
    group: np.ndarray  # [N] int; players of different groups are linked by no chain of games
    tier: np.ndarray  # [N] int; strongly connected components: across two, one side won every game

    @property
    def margin(self) -> np.ndarray:
        """Half the width of each player's 95% interval, [N]."""
        return Z_95 * ELO_PER_LOGIT * np.sqrt(np.maximum(np.vecdot(*self.factors), 0))

    def superiority(self, a: int, b: int) -> float:
        """Return the likelihood that player `a` is stronger than player `b`."""
        if a == b or self.group[a] != self.group[b]:
            return 0.5
        left, right = (factor[a] - factor[b] for factor in self.factors)
        gap = (self.elo[a] - self.elo[b]) / ELO_PER_LOGIT
        return math.erfc(-gap / math.sqrt(2 * max(left @ right, 1e-300))) / 2


def expected_score(elo: ArrayLike) -> np.ndarray:
    """Return the expected score of a player rated `elo` points above its opponent."""
    from scipy.special import expit

    return expit(np.asarray(elo) / ELO_PER_LOGIT)


def elo_difference(score: float) -> float:
    """Return the Elo lead that gives an expected `score`, which is strictly between 0 and 1."""
    return ELO_PER_LOGIT * math.log(score / (1 - score))


def fit_elo(players: int, evidence: Evidence, anchor: tuple[int, float] | None = None) -> Ratings:
    """Rate players 0 to `players - 1`. `anchor` pins one of them to a rating.

    Where some players took every point from the rest the likelihood has no maximum. There, and
    only there, one virtual draw is shared among their pairs to keep the ratings finite.
    """
    fit, a, b = _Fit(players, evidence), evidence.a, evidence.b
    inverse = fit.inverse_hessian()
    leverage = fit.information * (inverse[a, a] + inverse[b, b] - 2 * inverse[a, b])
    middle = fit.gradient_covariance(leverage)  # of the sandwich estimate
    elo, influence = ELO_PER_LOGIT * fit.strength[:players], inverse[:players]
    if anchor is not None:
        pinned, rating = anchor
        moved = fit.group == fit.group[pinned]
        elo[moved] = elo[moved] - elo[pinned] + rating
        influence[moved] -= influence[pinned]
    # A sparse product costs about ten times as much for each entry as a dense one.
    weighted = influence @ (middle.toarray() if middle.nnz > players**2 / 10 else middle)
    return Ratings(elo, (influence, np.ascontiguousarray(weighted)), fit.group, fit.tier)


def fit_advantage(players: int, evidence: Evidence) -> tuple[float, float]:
    """Return the Elo that the advantage is worth, and half the width of its 95% interval."""
    fit, games = _Fit(players, evidence), evidence.sums[0]
    last = np.append(np.zeros(players), 1.0)
    influence = fit.solve(fit.information, last)
    variance = influence @ fit.gradient_covariance(players * games / games.sum()) @ influence
    return ELO_PER_LOGIT * float(fit.strength[-1]), Z_95 * ELO_PER_LOGIT * math.sqrt(variance)


class _Fit:
    """A maximum-likelihood Bradley-Terry fit. Strengths are in logits, with mean 0 in each group.

    The advantage has one virtual draw between equals, which keeps it finite too.
    """

    def __init__(self, players: int, evidence: Evidence) -> None:
        from scipy.sparse import diags_array

        self.group, self.tier = _groups_and_tiers(players, evidence)
        self._evidence, self._players = evidence, players
        self._design = _design(players, evidence)  # [K, P] sparse; times strengths gives gaps
        self._is_advantage = np.arange(self._design.shape[1]) >= players  # [P]
        self._prior = diags_array(0.25 * self._is_advantage)
        games, points = evidence.sums[:2]
        draws = _virtual_draws(self.tier[evidence.a], self.tier[evidence.b], games)
        self.strength = self._maximise(games + draws, points + draws / 2)  # [P]
        self._expected = expected_score(ELO_PER_LOGIT * (self._design @ self.strength))  # [K]
        self.information = (games + draws) * self._expected * (1 - self._expected)  # [K]

    def solve(self, information: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """Return the Newton step [P] for a `gradient`, given each row's Fisher `information`."""
        from scipy.sparse import diags_array
        from scipy.sparse.linalg import LinearOperator, cg

        size, design, players = len(gradient), self._design, self._players
        if size <= _MOST_SOLVED_DENSELY:
            return np.linalg.solve(self._hessian(information), gradient)
        members = np.bincount(self.group)

        def times_hessian(step: np.ndarray) -> np.ndarray:
            product = design.T @ (information * (design @ step)) + self._prior @ step
            product[:players] += (np.bincount(self.group, step[:players]) / members)[self.group]
            return product

        diagonal = abs(design).T @ information + self._prior.diagonal()
        diagonal[:players] += 1 / members[self.group]
        hessian = LinearOperator((size, size), times_hessian, dtype=np.float64)
        # A step that falls short of the tolerance still gains, and the next makes up for it.
        return cg(hessian, gradient, rtol=1e-6, M=diags_array(1 / diagonal))[0]

    def inverse_hessian(self) -> np.ndarray:
        """Return the pseudo-inverse [P, P] of the negative log-likelihood's Hessian."""
        from scipy.linalg.lapack import dpotrf, dpotri

        factor, failed = dpotrf(self._hessian(self.information).T, overwrite_a=True)
        if failed:
            raise ArithmeticError("the Hessian of the likelihood is singular")
        inverse = dpotri(factor, overwrite_c=True)[0].T
        inverse += np.tril(inverse, -1).T
        self._add_centring(inverse, -1)
        return inverse

    def gradient_covariance(self, leverage: np.ndarray) -> Any:
        """Return the observed covariance of the log-likelihood's gradient, sparse [P, P]."""
        from scipy.sparse import csr_array

        evidence, expected = self._evidence, self._expected
        games, points, games_squared, products, points_squared = evidence.sums
        # A fit hides part of the variance, and a short run of equal results shows none. Half a win
        # and half a loss per fitted rating, shared out by leverage, put it back.
        hidden = leverage * games_squared / games * (0.5 - expected * (1 - expected))
        if evidence.cluster is None:
            seen = points_squared - 2 * expected * products + expected**2 * games_squared
            return self._outer(seen + hidden)
        residuals = csr_array(
            (points - games * expected, (evidence.cluster, np.arange(len(games))))
        )
        gradients = residuals @ self._design
        return gradients.T @ gradients + self._outer(evidence.overlap * hidden)

    def _maximise(self, games: np.ndarray, points: np.ndarray) -> np.ndarray:
        design, advantage = self._design, self._is_advantage
        strength = np.zeros(design.shape[1])
        for _ in range(200):
            expected = expected_score(ELO_PER_LOGIT * (design @ strength))
            gradient = design.T @ (points - games * expected)
            gradient[advantage] += 0.5 - expected_score(ELO_PER_LOGIT * strength[advantage])
            step = self.solve(games * expected * (1 - expected), gradient)
            # No gap moves by more than 1.5 logits, within which a Newton step always gains.
            largest = np.abs(np.append(design @ step, step[advantage])).max(initial=0)
            strength += step / max(1.0, largest / 1.5)
            if largest < 1e-7:
                return strength
        raise ArithmeticError("the ratings did not converge")

    def _outer(self, weights: np.ndarray) -> Any:
        return self._design.T @ self._design.multiply(weights[:, None]) + self._prior

    def _hessian(self, information: np.ndarray) -> np.ndarray:
        hessian = self._outer(information).toarray(order="C")
        self._add_centring(hessian, 1)
        return hessian

    def _add_centring(self, matrix: np.ndarray, sign: int) -> None:
        """Add the projection on each group's mean, which the likelihood leaves free."""
        ratings, group = matrix[: self._players, : self._players], self.group
        np.add(ratings, sign / np.bincount(group)[group], ratings, where=group[:, None] == group)


def _design(players: int, evidence: Evidence) -> Any:
    from scipy.sparse import csr_array

    rows = len(evidence.a)
    columns, signs = [evidence.a, evidence.b], [np.ones(rows), -np.ones(rows)]
    if evidence.favoured is not None:
        columns, signs = [*columns, np.full(rows, players)], [*signs, evidence.favoured]
    width = len(columns)
    entries = np.stack(signs, 1).ravel(), np.stack(columns, 1).ravel(), width * np.arange(rows + 1)
    return csr_array(entries, shape=(rows, players + width - 2))


def _groups_and_tiers(players: int, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    games, points = evidence.sums[:2]
    scored = np.concatenate([points, games - points]) > 1e-9 * np.tile(games, 2)
    scorers = np.concatenate([evidence.a, evidence.b])[scored]
    opponents = np.concatenate([evidence.b, evidence.a])[scored]
    graph = coo_array(
        (np.ones(len(scorers)), (scorers, opponents)), shape=(players, players)
    ).tocsr()
    return (
        connected_components(graph, connection="weak")[1],
        connected_components(graph, connection="strong")[1],
    )


def _virtual_draws(tier_a: np.ndarray, tier_b: np.ndarray, games: np.ndarray) -> np.ndarray:
    swept = games * (tier_a != tier_b)
    per_tier = np.bincount(np.concatenate([tier_a, tier_b]), np.tile(swept, 2))
    return swept / np.maximum(np.minimum(per_tier[tier_a], per_tier[tier_b]), 1e-12)
