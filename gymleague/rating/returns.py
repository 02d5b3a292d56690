"""Mean returns with intervals and paired tests. All the games on one seed are one sample."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gymleague.rating.results import by_side, table_size, without_repeats


@dataclass(frozen=True)
class MeanReturn:
    """One player's mean return, over D seeds."""

    mean: float
    seeds: np.ndarray  # [D] int64, rising
    errors: np.ndarray  # [D] float64, each seed's residual, weighted by its share of the games
    played: int
    """The number of seeds played, including those on which a game was only repeated."""

    @property
    def interval(self) -> tuple[float, float] | tuple[None, None]:
        """The 95% Student's t interval, or (None, None) with fewer than two seeds."""
        from scipy.special import stdtrit

        if len(self.seeds) < 2:
            return None, None
        margin = float(stdtrit(len(self.seeds) - 1, 0.975) * _standard_error(self.errors))
        return self.mean - margin, self.mean + margin

    def superiority(self, other: "MeanReturn") -> float:
        """Return the likelihood of a higher mean than `other`, by a t-test paired by seed."""
        from scipy.special import stdtr

        _, sample = np.unique(np.append(self.seeds, other.seeds), return_inverse=True)
        errors = np.bincount(sample, np.append(self.errors, -other.errors))
        gap, error = self.mean - other.mean, _standard_error(errors)
        likelihood = stdtr(len(errors) - 1, gap / error) if error else (1 + np.sign(gap)) / 2
        # A few seeds may agree by luck, and are never surer than as many wins in a row.
        doubt = 0.5 ** (min(self.played, other.played) + 1)
        return float(np.clip(likelihood, doubt, 1 - doubt))


def mean_returns(games: np.ndarray, solo: bool, forfeit: float = math.nan) -> dict[int, MeanReturn]:
    """Return the mean return of each player that has one, from games of either dtype.

    `forfeit` is the return of a player that forfeits; with NaN such games are left out.
    """
    played = np.bincount(np.unique(_keyed(games, solo, forfeit)[0]) >> 32)
    keys, returns = _keyed(without_repeats(games), solo, forfeit)
    keys, sample = np.unique(keys, return_inverse=True)
    totals, counts = np.bincount(sample, returns), np.bincount(sample)
    players, starts = np.unique(keys >> 32, return_index=True)
    means = {}
    for player, edges in zip(players.tolist(), pairwise([*starts, len(keys)]), strict=True):
        total, count, key = (column[slice(*edges)] for column in (totals, counts, keys))
        mean = float(total.sum() / count.sum())
        errors = (total - mean * count) / count.sum()
        means[player] = MeanReturn(mean, key & 0xFFFFFFFF, errors, int(played[player]))
    return means


def stakes_vary(returns: np.ndarray) -> bool:
    """Return whether the winning margin differs among games, given their returns [M, S]."""
    returns = np.sort(returns[~np.isnan(returns).any(axis=1)])
    won = returns[returns[:, -1] > returns[:, -2]]
    margins = won[:, -1] - won[:, 0]
    # Returns are sums of float32, whose rounding is not a stake.
    return bool(len(margins)) and bool(margins.max() > 1.01 * margins.min())


def _keyed(games: np.ndarray, solo: bool, forfeit: float) -> tuple[np.ndarray, np.ndarray]:
    players, returns, forfeits = by_side(games)
    returns = np.where(forfeits, forfeit, returns)
    seeds = games["deal"] if table_size(games.dtype) else games["game_number"] // (1 if solo else 2)
    known = ~np.isnan(returns) & (players >= 0)
    return (players.astype(np.int64) << 32 | seeds[:, None])[known], returns[known]


def _standard_error(errors: np.ndarray) -> float:
    return math.sqrt(errors @ errors * len(errors) / max(len(errors) - 1, 1))
