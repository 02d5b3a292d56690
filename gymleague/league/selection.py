"""Which snapshots the evidence supports, and which games would add most to the evidence."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gymleague.league.manager import LeagueManager
from gymleague.rating.alpha_rank import alpha_rank
from gymleague.rating.nash import solve_zero_sum
from gymleague.rating.payoffs import Payoffs

Solver = Literal["nash", "alpharank", "returns", "average"]
MetaStrategy = list[tuple[float, list[int]]]
"""A mixture's members: each one's weight, and the snapshot that it plays on each side."""

FEWEST_GAMES = 2
SMALLEST_WEIGHT = 1e-3
WARM_UP_SHARE = 0.25


def time_average(league: LeagueManager, snapshots: list[int]) -> MetaStrategy:
    """Those after a run's warm-up, each weighted by the moves that it stands for and by how late it
    is. The average of self-play nears an equilibrium, so it needs no evaluation."""
    moves = np.array([league.members[id].moves for id in snapshots], np.float64)
    ages, alike = np.unique(moves, return_inverse=True)
    counted = ages > WARM_UP_SHARE * ages.max(initial=0)
    weights = (np.diff(ages, prepend=0) * ages * counted)[alike]
    shares = zip((weights / weights.sum()).tolist(), snapshots, strict=True)
    return [(share, [id] * league.payoffs.sides) for share, id in shares if share]


@dataclass(frozen=True)
class Fixtures:
    """F pairings to play. A pairing's n-th game ever has the n-th seed, so all share their luck."""

    player: np.ndarray  # [F] int64
    opponent: np.ndarray  # [F] int64
    side: np.ndarray  # [F] int64, the player's
    played: np.ndarray  # [F] int64, games so far
    games: np.ndarray  # [F] int64, games to add

    def __add__(self, other: "Fixtures") -> "Fixtures":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Fixtures(*map(np.concatenate, pairs))


class SnapshotSelection:
    """K frozen contenders of a league, and their results against one another.

    "nash" solves a two-sided game side by side, and others as one symmetric game. "returns" ranks
    by mean return, for games with one side or in which sides need not oppose each other. Under
    "average" no choice rests on the results, which are kept as under "returns".
    """

    def __init__(self, league: LeagueManager, contenders: list[int], solver: Solver) -> None:
        self.contenders = np.array(contenders)  # [K] int64, oldest first
        self._solver = solver = "returns" if solver == "average" else solver
        self._sides = league.payoffs.sides
        self._own = np.array([league.members[id].kind == "snapshot" for id in contenders])
        self._table = league.payoffs.between(contenders, contenders)  # [K, K, S]
        if solver != "returns":
            self._table = self._table.centred()
        self._judged = self._needed_entries()  # [K, K, S] bool

    def mixtures(self, to_deliver: bool = False) -> np.ndarray:
        """The solved mixture of each side: [S, K].

        One `to_deliver` gives guests no weight, and takes a standard error off each contender's
        results, lest it lean on those that were lucky in a few games.
        """
        allowed = np.flatnonzero(self._own if to_deliver else np.ones_like(self._own))
        weights = np.zeros((self._sides, len(self.contenders)))
        if self._solver == "returns":
            weights[:, self._champion(certainty=0.5)] = 1
        elif self._solver == "alpharank":
            edges = self._edges()[0][np.ix_(allowed, allowed)]
            weights[:, allowed] = alpha_rank(edges / (np.abs(edges).max() or 1))
        elif self._sides == 2:
            payoffs = self._table.mean_return - to_deliver * _doubt(self._table)
            for side in range(2):
                weights[side, allowed] = solve_zero_sum(payoffs[allowed, :, side])[0]
        else:
            weights[:, allowed] = solve_zero_sum(self._edges()[0][allowed])[0]
        weights[weights < SMALLEST_WEIGHT] = 0
        return weights / weights.sum(axis=1, keepdims=True)

    def strategy(self, certainty: float) -> MetaStrategy:
        """The newest snapshot that none beats by `certainty` standard errors, else the mixture."""
        champion = None if self._solver == "returns" else self._champion(certainty)
        if champion is not None:
            return [(1.0, [int(self.contenders[champion])] * self._sides)]
        # One draw picks a snapshot for every side, so few members give each side its own mixture.
        totals = np.cumsum(self.mixtures(to_deliver=True), axis=1)
        edges = np.unique(np.r_[0, totals.ravel()].round(9))
        picks = [np.searchsorted(total, (edges[1:] + edges[:-1]) / 2) for total in totals]
        members = self.contenders[np.transpose(picks)].tolist()
        return list(zip(np.diff(edges).tolist(), members, strict=True))

    def strongest(self, most: int) -> list[int]:
        """At `most` so many: guests, the newest, the mixtures' members, then the best."""
        mixtures = self.mixtures()
        protected = ~self._own
        protected[-1] = True
        order = np.lexsort([self.contenders, self._standing(mixtures), mixtures.sum(0), protected])
        return sorted(self.contenders[order[-max(most, protected.sum()) :]].tolist())

    def least_games(self) -> int:
        """The games that would give every pairing its first results."""
        return FEWEST_GAMES * int((self._judged & (self._table.games == 0)).sum())

    def fixtures(self, games: int, most_per_pairing: float) -> Fixtures:
        """Share out about so many games, to where they bear most on the solution."""
        played = self._table.games[self._judged]
        interest = self._interest()[self._judged]

        def additions(level: float) -> np.ndarray:
            wanted = np.clip(level * interest, FEWEST_GAMES, most_per_pairing) - played
            # A few large additions make better batches than many small ones.
            return np.where(wanted >= played / 4, wanted, 0).astype(np.int64)

        low, high = 0.0, 2 * (games + played.max()) / interest.max()
        for _ in range(24):
            middle = (low + high) / 2
            low, high = (middle, high) if additions(middle).sum() <= games else (low, middle)
        added = additions(low)
        player, opponent, side = (index[added > 0] for index in np.nonzero(self._judged))
        counts = (played[added > 0].astype(np.int64), added[added > 0])
        return Fixtures(self.contenders[player], self.contenders[opponent], side, *counts)

    def _needed_entries(self) -> np.ndarray:
        needed = np.ones(self._table.games.shape, np.bool_)
        if self._sides == 1:
            needed[..., 0] = np.eye(len(needed))
        elif self._sides == 2:
            needed[..., 1] = False  # The same games, seen from the other side.
        return needed

    def _interest(self) -> np.ndarray:
        """How much each entry bears on the solution: [K, K, S]."""
        count = len(self.contenders)
        mixtures = self.mixtures()
        # A contender that nearly earns a place could change the solution; a weak one could not.
        ranks = np.argsort(np.argsort(-self._standing(mixtures)))
        near = np.where(mixtures.any(axis=0) | (ranks < max(3, count / 4)), 1, 0.25)
        new = (self._table.games == 0).any(axis=2).diagonal()
        near[new] = 1
        weights = mixtures + (new + 0.25) / count
        rows, columns = weights[0, :, None], weights[-1, None, :]
        interest = rows * near[None, :] + columns * near[:, None]
        return np.broadcast_to(interest[..., None], self._judged.shape)

    def _standing(self, mixtures: np.ndarray) -> np.ndarray:
        """How near each contender comes to the solution's own result, on its better side: [K]."""
        if self._solver == "returns" or self._sides != 2:
            return self._edges()[0] @ mixtures[0]
        against = np.einsum("ijs,sj->si", self._table.mean_return, mixtures[::-1])
        return (against - against.max(axis=1, keepdims=True)).max(axis=0)

    def _edges(self) -> tuple[np.ndarray, np.ndarray]:
        """How much better each row is than each column, and the standard error of that: [K, K]."""
        table = self._table
        mean, variance = table.mean_return.mean(axis=2), _variance(table).mean(axis=2) / self._sides
        if self._solver != "returns":
            # With two sides, an entry and its mirror are the same games.
            independent = 1 if self._sides == 2 else 2
            return (mean - mean.T) / 2, np.sqrt((variance + variance.T) / 2 / independent)
        if self._sides == 1:
            mean, variance = mean.diagonal(), table.mean_return_variance[..., 0].diagonal()
        else:
            mean, variance = mean.mean(axis=1), variance.mean(axis=1) / len(mean)
        return mean[:, None] - mean, np.sqrt(variance[:, None] + variance)

    def _champion(self, certainty: float) -> int | None:
        edges, errors = self._edges()
        rounding = 1e-9 * np.abs(self._table.mean_return).max()
        beaten = (edges > certainty * errors + rounding)[self._own].any(axis=0)
        if self._sides == 2 and self._solver != "returns":
            # A rival that wins on one side may lose as much on the other, so take the best on each.
            sure = self._table.mean_return - certainty * np.sqrt(_variance(self._table) / 2)
            beaten |= sure[self._own].max(axis=0).sum(axis=1) > rounding
        unbeaten = np.flatnonzero(self._own & ~beaten)
        return int(unbeaten[-1]) if len(unbeaten) else None


def _doubt(table: Payoffs) -> np.ndarray:
    """Each contender's typical standard error, [K, 1, S]; 0 where repeated games all end alike."""
    played = table.games > 0
    noise = table.mean_return_variance[played] > 1e-9 * table.mean_return[played] ** 2
    errors = np.sqrt(np.where(played & noise.any(), _variance(table), 0))
    return np.median(errors, axis=1, keepdims=True)


def _variance(table: Payoffs) -> np.ndarray:
    """The variance of each mean, which a short streak of equal results does not bring to zero."""
    usual = table.squared_returns.sum() / max(table.games.sum(), 1)
    return table.mean_return_variance + usual / np.maximum(table.games, 1) ** 2
