"""Mean returns with intervals and paired tests. All the games on one seed are one sample."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gymleague.rating.results import by_side, table_size, without_repeats
from gymleague.rating.tables import company_weights

MAX_BATCHES = 1_000
"""The most groups into which deals at tables are pooled, to estimate the variance of a mean."""


@dataclass(frozen=True)
class MeanReturn:
    """One player's mean return, over D seeds."""

    mean: float
    seeds: np.ndarray  # [D] int64, rising
    errors: np.ndarray  # [D] float64, each seed's residual, weighted by its share of the games
    played: int
    """The number of seeds played, including those on which a game was only repeated."""
    samples: int
    """The number of seeds that count and that the player had a seat on."""
    bounds: tuple[float, float]
    """The lowest and highest return that the game can pay, either of which may be infinite."""

    @property
    def interval(self) -> tuple[float, float] | tuple[None, None]:
        """The mean's 95% Student's t interval, or (None, None) with fewer than two seeds."""
        from scipy.special import stdtrit

        if self.samples < 2:
            return None, None
        margin = float(stdtrit(self.samples - 1, 0.975) * _standard_error(self.errors))
        low, high = np.clip([self.mean - margin, self.mean + margin], *self.bounds).tolist()
        return min(low, self.mean), max(high, self.mean)

    def superiority(self, other: "MeanReturn") -> float:
        """Return the likelihood of a higher mean than `other`, by a t-test paired by seed."""
        from scipy.special import stdtr

        _, sample = np.unique(np.append(self.seeds, other.seeds), return_inverse=True)
        errors = np.bincount(sample, np.append(self.errors, -other.errors))
        gap, error = self.mean - other.mean, _standard_error(errors)
        gap *= not math.isclose(self.mean, other.mean, abs_tol=1e-12)  # Rounding is no lead.
        freedom = min(len(errors), self.samples + other.samples) - 1
        likelihood = stdtr(freedom, gap / error) if error else (1 + np.sign(gap)) / 2
        # A few seeds may agree by luck, and are never surer than as many wins in a row.
        doubt = 0.5 ** (min(self.played, other.played) + 1)
        return float(np.clip(likelihood, doubt, 1 - doubt))


def mean_returns(games: np.ndarray, solo: bool, forfeit: float = math.nan) -> dict[int, MeanReturn]:
    """Return the mean return of each player that has one, from games of either dtype.

    `forfeit` is the return of a player that forfeits; with NaN such games are left out. A repeated
    game is no new sample, but each opponent still weighs as much as all the games against it.
    """
    keys, returns, all_pairs = _keyed(games, solo, forfeit)
    played, bounds = np.bincount(np.unique(keys) >> 32), return_bounds(returns)
    if table_size(games.dtype):
        return _at_tables(games, forfeit, played, bounds)
    keys, returns, pairs = _keyed(without_repeats(games), solo, forfeit)
    pairs, pair, kept = np.unique(pairs, return_inverse=True, return_counts=True)
    all_pairs, met = np.unique(all_pairs, return_counts=True)
    weights = (met[np.searchsorted(all_pairs, pairs)] / kept)[pair]
    residuals = returns - (np.bincount(pair, returns) / kept)[pair]
    keys, sample = np.unique(keys, return_inverse=True)
    sums = [np.bincount(sample, weights * values) for values in (1, returns, residuals)]
    players, starts = np.unique(keys >> 32, return_index=True)
    means = {}
    for player, edges in zip(players.tolist(), pairwise([*starts, len(keys)]), strict=True):
        count, total, error, seeds = (one[slice(*edges)] for one in (*sums, keys & 0xFFFFFFFF))
        mean, errors = float(total.sum() / count.sum()), error / count.sum()
        means[player] = MeanReturn(mean, seeds, errors, int(played[player]), len(seeds), bounds)
    return means


def margin_of_mean(values: np.ndarray, level: float = 0.95) -> float:
    """Return the half-width of Student's t interval for the mean of `values` ([N], N > 1)."""
    from scipy.special import stdtrit

    error = values.std(ddof=1) / math.sqrt(len(values))
    return float(stdtrit(len(values) - 1, (1 + level) / 2) * error)


def margin_of_difference(one: np.ndarray, other: np.ndarray) -> float:
    """Return the 95% margin of the difference between the means of two independent samples."""
    return float(np.hypot(margin_of_mean(one), margin_of_mean(other)))


def return_bounds(returns: np.ndarray) -> tuple[float, float]:
    """Return the lowest and highest return that a game can pay, as far as these `returns` show.

    An extreme that came up twice is taken for a bound, as a win's 1 is. Other bounds are infinite.
    """
    low, high = float(returns.min(initial=math.inf)), float(returns.max(initial=-math.inf))
    bounded = [np.count_nonzero(returns == extreme) > 1 for extreme in (low, high)]
    return low if bounded[0] else -math.inf, high if bounded[1] else math.inf


def _at_tables(
    tables: np.ndarray, forfeit: float, played: np.ndarray, bounds: tuple[float, float]
) -> dict[int, MeanReturn]:
    """Return each player's mean return among opponents drawn evenly from all the others.

    This is a regression estimator: a weighted mean, less what the player's own opponents added to
    it beyond an even mix. Letters: K seats with a known return, N players, D batches of deals.
    """
    from scipy.linalg import solve
    from scipy.sparse import csr_array, diags_array

    counted = without_repeats(tables)
    seated, weights = counted["players"], company_weights(tables, counted)
    returns = np.where(counted["forfeits"], forfeit, counted["returns"])
    game, side = np.nonzero(~np.isnan(returns) & (seated >= 0) & (weights > 0)[:, None])
    if not len(game):
        return {}
    player, returns, weights = seated[game, side], returns[game, side], weights[game]
    size, rows = int(seated.max()) + 1, np.arange(len(game))
    own = csr_array((np.ones(len(game)), (rows, player)), (len(game), size))  # [K, N]
    at, seat = np.nonzero(seated >= 0)
    others = csr_array((np.ones(len(at)), (at, seated[at, seat])))[game] - own  # [K, N]
    totals = np.maximum(own.T @ weights, 1e-12)  # [N]
    averaging = diags_array(1 / totals) @ own.T @ diags_array(weights)  # [N, K]
    means, met = averaging @ returns, (averaging @ others).toarray()  # [N], [N, N]
    # The ridge of one game keeps the effect of a rare opponent near 0.
    hessian = (others.T @ diags_array(weights) @ others).toarray() - met.T * totals @ met
    hessian += np.eye(size)
    effects = solve(hessian, others.T @ (weights * (returns - means[player])), assume_a="pos")
    effects *= (adjusted := size > seated.shape[1])  # With no more players than seats, all meet.
    even = (1 - np.eye(size)) * met.sum(axis=1, keepdims=True) / max(size - 1, 1)
    excess = (met - even) * adjusted
    residuals = returns - others @ effects - (means - met @ effects)[player]
    deal = np.unique(counted["deal"][game], return_inverse=True)[1]
    scores = csr_array((weights * residuals, (deal % MAX_BATCHES, rows)))  # [D, K]
    direct = (scores @ own).toarray()  # [D, N]
    through_effects = (scores @ others).toarray() - direct @ met
    influence = solve(hessian, excess.T, assume_a="pos")  # [N, N]
    # The last row is the ridge's own bias, which is all the error where luck cancels in a deal.
    errors = np.vstack([direct / totals - through_effects @ influence, effects @ influence])
    samples = np.bincount(np.unique(deal * size + player) % size, minlength=size)
    # A fit hides some variance: a player's deals gave its own mean, and its effect on others.
    errors *= np.sqrt(samples / np.maximum(samples - 1 - adjusted, 1))
    fair, batches = (means - excess @ effects).tolist(), np.arange(len(errors))
    return {
        p: MeanReturn(fair[p], batches, errors[:, p], int(played[p]), int(samples[p]), bounds)
        for p in np.flatnonzero(samples).tolist()
    }


def stakes_vary(returns: np.ndarray) -> bool:
    """Return whether the winning margin differs among games, given their returns [M, S]."""
    returns = np.sort(-returns[(~np.isnan(returns)).sum(axis=1) > 1])  # Best first, unknown last.
    won = returns[returns[:, 0] < returns[:, 1]]
    margins = np.nanmax(won, axis=1) - won[:, 0]
    # Returns are sums of float32, whose rounding is not a stake.
    return bool(len(margins)) and bool(margins.max() > 1.01 * margins.min())


def _keyed(games: np.ndarray, solo: bool, forfeit: float) -> list[np.ndarray]:
    """Return each known return's key by player and seed, its value, and its key by both players."""
    players, returns, forfeits = by_side(games)
    returns = np.where(forfeits, forfeit, returns)
    seeds = games["deal"] if table_size(games.dtype) else games["game_number"] // (1 if solo else 2)
    known = ~np.isnan(returns) & (players >= 0)
    own = players.astype(np.int64) << 32
    return [(own | seeds[:, None])[known], returns[known], (own + players[:, ::-1])[known]]


def _standard_error(errors: np.ndarray) -> float:
    return math.sqrt(errors @ errors * len(errors) / max(len(errors) - 1, 1))
