"""Chooses the snapshots to deliver from evaluation results, and the games to evaluate next."""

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
CLEAR_LEAD = 2.5
"""The standard errors by which an earlier snapshot's return must lead for it to be delivered. The
contenders were kept for their results, so the luckiest of them usually leads by one or two."""


def time_average(league: LeagueManager, snapshots: list[int]) -> MetaStrategy:
    """Return the mixture of the snapshots after warm-up, each weighted by its moves and by how late
    it is. The time average of self-play approaches an equilibrium, so it needs no evaluation."""
    moves = np.array([league.members[id].moves for id in snapshots], np.float64)
    ages, alike = np.unique(moves, return_inverse=True)
    counted = ages > WARM_UP_SHARE * ages.max(initial=0)
    weights = (np.diff(ages, prepend=0) * ages * counted)[alike]
    shares = zip((weights / weights.sum()).tolist(), snapshots, strict=True)
    return [(share, [id] * league.payoffs.sides) for share, id in shares if share]


@dataclass(frozen=True)
class Fixtures:
    """F pairings to evaluate. The n-th game of every pairing has the same seed, to cut variance."""

    player: np.ndarray  # [F] int64
    opponent: np.ndarray  # [F] int64
    side: np.ndarray  # [F] int64, the player's
    played: np.ndarray  # [F] int64, games so far
    games: np.ndarray  # [F] int64, games to add

    def __add__(self, other: "Fixtures") -> "Fixtures":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Fixtures(*map(np.concatenate, pairs))


class SnapshotSelection:
    """Solves the meta-game of K frozen contenders from their results against one another.

    "nash" solves a two-sided game for each side, and others as one symmetric game. "returns" ranks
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
        """Return each side's equilibrium weights over the contenders: [S, K].

        With `to_deliver`, guests get no weight, and a standard error is subtracted from each
        contender's results, so that the mixture does not favour those that were lucky.
        """
        allowed = np.flatnonzero(self._own if to_deliver else np.ones_like(self._own))
        weights = np.zeros((self._sides, len(self.contenders)))
        if self._solver == "returns":
            weights[:, self._champion(CLEAR_LEAD if to_deliver else 0.5)] = 1
        elif self._solver == "alpharank":
            edges = self._advantages()[0][np.ix_(allowed, allowed)]
            weights[:, allowed] = alpha_rank(edges / (np.abs(edges).max() or 1))
        elif self._sides == 2:
            payoffs = self._table.mean_return - to_deliver * _median_error(self._table)
            for side in range(2):
                weights[side, allowed] = solve_zero_sum(payoffs[allowed, :, side])[0]
        else:
            weights[:, allowed] = solve_zero_sum(self._advantages()[0][allowed])[0]
        weights[weights < SMALLEST_WEIGHT] = 0
        return weights / weights.sum(axis=1, keepdims=True)

    def strategy(self, certainty: float) -> MetaStrategy:
        """Return the newest snapshot unbeaten by `certainty` standard errors, else the mixture."""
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
        """Return up to `most` contenders to keep: guests, the newest, mixture members, the best."""
        mixtures = self.mixtures()
        protected = ~self._own
        protected[-1] = True
        order = np.lexsort([self.contenders, self._standing(mixtures), mixtures.sum(0), protected])
        return sorted(self.contenders[order[-max(most, protected.sum()) :]].tolist())

    def least_games(self) -> int:
        """Return the number of games needed to give every unplayed pairing its first results."""
        return FEWEST_GAMES * int((self._judged & (self._table.games == 0)).sum())

    def fixtures(self, games: int, most_per_pairing: float) -> Fixtures:
        """Allocate about `games` evaluation games to the pairings that most affect the solution."""
        played = self._table.games[self._judged]
        importance = self._importance()[self._judged]

        def additions(level: float) -> np.ndarray:
            wanted = np.clip(level * importance, FEWEST_GAMES, most_per_pairing) - played
            # A few large additions make better batches than many small ones.
            return np.where(wanted >= played / 4, wanted, 0).astype(np.int64)

        low, high = 0.0, 2 * (games + played.max()) / importance.max()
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

    def _importance(self) -> np.ndarray:
        """Return a weight for how much each payoff entry can affect the solution: [K, K, S]."""
        count = len(self.contenders)
        mixtures = self.mixtures()
        # A contender that nearly earns a place could change the solution; a weak one could not.
        ranks = np.argsort(np.argsort(-self._standing(mixtures)))
        near = np.where(mixtures.any(axis=0) | (ranks < max(3, count / 4)), 1, 0.25)
        new = (self._table.games == 0).any(axis=2).diagonal()
        near[new] = 1
        weights = mixtures + (new + 0.25) / count
        rows, columns = weights[0, :, None], weights[-1, None, :]
        importance = rows * near[None, :] + columns * near[:, None]
        return np.broadcast_to(importance[..., None], self._judged.shape)

    def _standing(self, mixtures: np.ndarray) -> np.ndarray:
        """Return each contender's payoff against the equilibrium, on its better side: [K]."""
        if self._solver == "returns" or self._sides != 2:
            return self._advantages()[0] @ mixtures[0]
        against = np.einsum("ijs,sj->si", self._table.mean_return, mixtures[::-1])
        return (against - against.max(axis=1, keepdims=True)).max(axis=0)

    def _advantages(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's advantage over each column, and its standard error: both [K, K]."""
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
        edges, errors = self._advantages()
        rounding = 1e-9 * np.abs(self._table.mean_return).max()
        beaten = (edges > certainty * errors + rounding)[self._own].any(axis=0)
        if self._sides == 2 and self._solver != "returns":
            # A rival that wins on one side may lose as much on the other, so take the best on each.
            sure = self._table.mean_return - certainty * np.sqrt(_variance(self._table) / 2)
            beaten |= sure[self._own].max(axis=0).sum(axis=1) > rounding
        unbeaten = np.flatnonzero(self._own & ~beaten)
        return int(unbeaten[-1]) if len(unbeaten) else None


def _median_error(table: Payoffs) -> np.ndarray:
    """Return each contender's median standard error, [K, 1, S], or 0 if results never vary."""
    played = table.games > 0
    noise = table.mean_return_variance[played] > 1e-9 * table.mean_return[played] ** 2
    errors = np.sqrt(np.where(played & noise.any(), _variance(table), 0))
    return np.median(errors, axis=1, keepdims=True)


def _variance(table: Payoffs) -> np.ndarray:
    """Return the variance of each mean return, kept above zero where few games all ended alike."""
    usual = table.squared_returns.sum() / max(table.games.sum(), 1)
    return table.mean_return_variance + usual / np.maximum(table.games, 1) ** 2
