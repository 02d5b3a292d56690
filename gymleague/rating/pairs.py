"""Head-to-head results of each pair of players that met. Letters: N players, K pairs, M games."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gymleague.rating.standings import Pair


@dataclass(frozen=True)
class PairTotals:
    """Each pair's totals over all its games, repeats included, seen from `a`."""

    a: np.ndarray  # [K] int64, below `b`
    b: np.ndarray  # [K] int64
    outcomes: np.ndarray  # [K, 3] int64: wins, draws and losses
    points: np.ndarray  # [K] float64
    returns: np.ndarray | None  # [K, 2] float64, the mean of `a` and of `b`; NaN if unknown

    @classmethod
    def of(cls, games: np.ndarray, players: int) -> Self:
        """Sum up two-player games ([M] GAME) by pair."""
        a, b = games["a"].astype(np.int64), games["b"]
        keys, pair = np.unique(np.minimum(a, b) * players + np.maximum(a, b), return_inverse=True)
        points = np.where(a < b, games["score_a"], 1 - games["score_a"])
        outcome = 1 + np.sign(0.5 - points).astype(np.int64)
        outcomes = np.bincount(pair * 3 + outcome, minlength=3 * len(keys)).reshape(-1, 3)
        returns = None
        if (known := ~np.isnan(games["return_a"] + games["return_b"])).any():
            both = np.stack([games["return_a"], games["return_b"]])
            both = np.where(known, np.where(a < b, both, both[::-1]), 0)
            sums = np.stack([np.bincount(pair, side) for side in both], axis=1)
            counts = np.bincount(pair, known)[:, None]
            returns = sums / np.where(counts > 0, counts, np.nan)
        return cls(keys // players, keys % players, outcomes, np.bincount(pair, points), returns)

    @property
    def games(self) -> np.ndarray:
        """The number of games of each pair, [K] int64."""
        return self.outcomes.sum(axis=1)

    def scores(self, players: int) -> np.ndarray:
        """Return each player's mean score [N], which is 0.5 for one that met nobody."""
        both, games = np.append(self.a, self.b), self.games
        points = np.bincount(both, np.append(self.points, games - self.points), players)
        met = np.bincount(both, np.tile(games, 2), players)
        return np.divide(points, met, out=np.full(players, 0.5), where=met > 0)

    def challenger(self, players: int) -> int | None:
        """Return the player of a gauntlet, who met all the others while they met nobody else."""
        opponents = np.bincount(np.append(self.a, self.b), minlength=players)
        return int(opponents.argmax()) if 1 < len(self.a) == players - 1 == max(opponents) else None

    def listed(self, names: list[str], order: list[int]) -> list[Pair]:
        """Return the pairs in the order of the standings, each seen from its better player."""
        places = np.argsort(order)
        first, second = places[self.a], places[self.b]
        higher, lower = np.minimum(first, second), np.maximum(first, second)
        rows = np.argsort(higher * len(names) + lower)
        kept, ranked, games = (first < second)[:, None], np.array(names, object)[order], self.games
        scores = np.where(first < second, self.points, games - self.points) / games
        columns = [
            ranked[higher],
            ranked[lower],
            *np.where(kept, self.outcomes, self.outcomes[:, ::-1]).T,
            scores.round(12),
        ]
        if self.returns is not None:
            means = np.where(kept, self.returns, self.returns[:, ::-1])
            columns += list(np.where(np.isnan(means), np.array(None), means.astype(object)).T)
        return list(map(Pair, *(column[rows].tolist() for column in columns)))
