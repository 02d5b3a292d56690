"""The payoff table, which holds each player's results against each other on each side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Payoffs:
    """Sums over games, in arrays of one shape. Counts are fractional where old games decay."""

    games: np.ndarray  # float64
    wins: np.ndarray  # float64
    draws: np.ndarray  # float64
    returns: np.ndarray  # float64
    squared_returns: np.ndarray  # float64

    def over_sides(self) -> "Payoffs":
        """Return the sums added up over the last axis, which is that of the sides."""
        return Payoffs(*(sums.sum(axis=-1) for sums in vars(self).values()))

    def centred(self) -> "Payoffs":
        """Return the sums with the mean return subtracted, so constant-sum becomes zero-sum."""
        mean = self.returns.sum() / (self.games.sum() or 1)
        if mean**2 * self.games.sum() <= 1e-18 * self.squared_returns.sum():
            return self
        squares = self.squared_returns - 2 * mean * self.returns + mean**2 * self.games
        returns = self.returns - mean * self.games
        return Payoffs(self.games, self.wins, self.draws, returns, np.maximum(squares, 0))

    @property
    def win_rate(self) -> np.ndarray:
        """The share of games won, with a draw as half a win; 0.5 where there are no games."""
        return np.clip(self._mean(self.wins + self.draws / 2, unplayed=0.5), 0, 1)

    @property
    def mean_return(self) -> np.ndarray:
        """The mean return per game; 0 where there are no games."""
        return self._mean(self.returns, unplayed=0)

    @property
    def mean_return_variance(self) -> np.ndarray:
        """The squared standard error of `mean_return`; infinite where there are no games."""
        variance = self._mean(self.squared_returns, unplayed=0) - self.mean_return**2
        return self._mean(np.maximum(variance, 0), unplayed=np.inf)

    def _mean(self, sums: np.ndarray, unplayed: float) -> np.ndarray:
        result = np.full(self.games.shape, unplayed, np.float64)
        return np.divide(sums, self.games, out=result, where=self.games > 0)


class PayoffTable:
    """Results by player, opponent and the player's side; the opponent has all the other sides.

    Players are numbers. Only pairs that have met take up memory.
    """

    def __init__(self, sides: int) -> None:
        self.sides = sides
        self._rows: dict[int, dict[int, int]] = {}
        # Row 0 stays empty, and stands for every pair that has not met.
        self._sums = np.zeros((16, sides, 5))  # [pairs, S, the fields of Payoffs] float64
        self._used = 1

    def record(
        self, player: int, opponent: int, side: np.ndarray, returns: np.ndarray, fade: float = 1.0
    ) -> None:
        """Add N games: the player's `side` in each ([N] int), and every side's `returns` ([N, S]).

        Each game multiplies the pair's earlier results by `fade`.
        """
        self._add(player, opponent, side, returns, fade)
        if self.sides == 2:
            self._add(opponent, player, 1 - side, returns, fade)

    def between(self, players: Sequence[int], opponents: Sequence[int]) -> Payoffs:
        """Return each player's results against each opponent, as [players, opponents, S]."""
        rows = np.zeros((len(players), len(opponents)), np.int64)
        for index, player in enumerate(players):
            met = self._rows.get(player, {})
            rows[index] = [met.get(opponent, 0) for opponent in opponents]
        return self._payoffs(rows)

    def pairs(self) -> tuple[np.ndarray, Payoffs]:
        """Return each (player, opponent) that has met ([K, 2] int64) and its results ([K, S])."""
        entries = [(a, b, row) for a, met in self._rows.items() for b, row in met.items()]
        table = np.array(entries, np.int64).reshape(-1, 3)
        return table[:, :2], self._payoffs(table[:, 2])

    def forget(self, player: int) -> None:
        """Clear a player's results, from both points of view."""
        self._sums[list(self._rows.get(player, {}).values())] = 0
        self._sums[[met[player] for met in self._rows.values() if player in met]] = 0

    def state(self) -> dict[str, Any]:
        """Return the table as arrays, for a checkpoint."""
        pairs, payoffs = self.pairs()
        return {"pairs": pairs, **vars(payoffs)}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Fill this table, which must be empty, from what `state` returned."""
        rows = [self._row(player, opponent) for player, opponent in state["pairs"].tolist()]
        self._sums[rows] = np.stack([state[name] for name in Payoffs.__annotations__], axis=-1)

    def _payoffs(self, rows: np.ndarray) -> Payoffs:
        return Payoffs(*np.moveaxis(self._sums[rows], -1, 0))

    def _row(self, player: int, opponent: int) -> int:
        row = self._rows.setdefault(player, {}).setdefault(opponent, self._used)
        if row == self._used:
            self._used += 1
            if row == len(self._sums):
                self._sums = np.concatenate([self._sums, np.zeros_like(self._sums)])
        return row

    def _add(
        self, player: int, opponent: int, side: np.ndarray, returns: np.ndarray, fade: float
    ) -> None:
        own = returns[np.arange(len(side)), side]
        wins, draws = outcomes(side, returns)
        weights = fade ** np.arange(len(side) - 1, -1, -1.0)
        row = self._row(player, opponent)
        self._sums[row] *= fade ** len(side)
        for field, values in enumerate([1.0, wins, draws, own, own**2]):
            self._sums[row, :, field] += np.bincount(side, weights * values, self.sides)


def outcomes(side: np.ndarray, returns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each game, the shares of the other sides that `side` beat and drew with."""
    own = returns[np.arange(len(side)), side, None]
    others = max(returns.shape[1] - 1, 1)
    return (own > returns).sum(axis=1) / others, ((own == returns).sum(axis=1) - 1) / others
