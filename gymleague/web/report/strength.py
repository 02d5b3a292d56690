"""Estimates players' strength from a run's payoff table. Letters: K pairs, S sides."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from gymleague.league.manager import LeagueManager
from gymleague.league.selection import MetaStrategy
from gymleague.rating.elo import Z_95, Evidence, Ratings, fit_elo
from gymleague.rating.payoffs import Payoffs
from gymleague.training.monitoring.repeats import Repeats


@dataclass(frozen=True)
class Record:
    """A player's results against one opponent, all sides counting alike. Intervals are 95%."""

    games: int
    distinct: int
    """The number of games that do not repeat another."""
    score: float
    score_low: float
    score_high: float
    mean_return: float
    return_margin: float

    def measure(self, by_return: bool) -> tuple[float, float, float]:
        """Return the mean return or the score, and the two ends of its interval."""
        if by_return:
            mean, margin = self.mean_return, self.return_margin
            return mean, mean - margin, mean + margin
        return self.score, self.score_low, self.score_high


def side_weights(strategy: MetaStrategy) -> dict[int, np.ndarray]:
    """Return each snapshot's probability of playing each side ([S]) under a mixture."""
    weights: dict[int, np.ndarray] = {}
    for weight, members in strategy:
        for side, member in enumerate(members):
            weights.setdefault(member, np.zeros(len(members)))[side] += weight
    return weights


def record_against(
    league: LeagueManager, strategy: MetaStrategy, opponent: int, repeats: Repeats
) -> Record | None:
    """Return a mixture's record against an opponent, or None unless all its members met it."""
    mixture = side_weights(strategy)
    table = league.payoffs.between(list(mixture), [opponent])
    weights = np.array(list(mixture.values()))[:, None] / league.payoffs.sides  # [K, 1, S]
    used = weights > 0
    weights, met = weights[used], Payoffs(*(sums[used] for sums in vars(table).values()))
    if not len(weights) or met.games.min() < 2:
        return None
    pairs = np.array([(member, opponent) for member in mixture])
    distinct = _distinct(league, repeats, pairs, table.games[:, 0])[used[:, 0]]

    def variance_of_mean(variances: np.ndarray) -> float:
        # On one side all members got the same deals, so their errors may not cancel at all.
        return float(np.sum(np.bincount(np.nonzero(used)[2], weights * np.sqrt(variances)) ** 2))

    score, effective = round(float(weights @ met.win_rate), 12), 1 / variance_of_mean(1 / distinct)
    variance = variance_of_mean(met.mean_return_variance * met.games / np.maximum(distinct - 1, 1))
    return Record(
        round(met.games.sum()),
        round(distinct.sum()),
        score,
        *wilson_interval(score, effective),
        mean_return=round(float(weights @ met.mean_return), 12),
        return_margin=float(stdtrit(max(effective - 1, 1), 0.975)) * math.sqrt(variance),
    )


def record_alone(league: LeagueManager, member: int, repeats: Repeats) -> Record | None:
    """Return a member's record in a game with one side, or with itself on every side."""
    return record_against(league, [(1.0, [member] * league.payoffs.sides)], member, repeats)


def wilson_interval(score: float, games: float) -> tuple[float, float]:
    """Return a score's 95% Wilson interval, which is conservative where there are draws."""
    prior = Z_95**2 / games
    margin = math.sqrt(prior * max(score * (1 - score), 0) + prior**2 / 4)
    low, high = ((score + prior / 2 + sign * margin) / (1 + prior) for sign in (-1, 1))
    return max(round(low, 12), 0), min(round(high, 12), 1)


def stakes_vary(league: LeagueManager) -> bool:
    """Return whether some wins pay more than others, as in poker, so that scores mislead."""
    met = league.payoffs.pairs()[1]
    if league.payoffs.sides > 2 and met.games.any():
        # With fixed stakes, each side that is beaten adds the same to the return.
        terms = np.c_[met.games.ravel(), (met.wins + met.draws / 2).ravel()]
        fitted = terms @ np.linalg.lstsq(terms, met.returns.ravel())[0]
        size = np.sqrt(met.squared_returns.sum() / met.games.sum())
        return not np.allclose(met.returns.ravel(), fitted, rtol=1e-4, atol=1e-4 * size)
    met = met.over_sides().centred()
    if league.payoffs.sides != 2 or not (decided := (met.games - met.draws).sum()):
        return False
    stake = math.sqrt(met.squared_returns.sum() / decided)
    lead = 2 * met.wins + met.draws - met.games
    return not np.allclose(met.returns, stake * lead, rtol=1e-4, atol=1e-4 * stake)


def games_among(
    league: LeagueManager, members: list[int], repeats: Repeats
) -> tuple[np.ndarray, Payoffs, np.ndarray]:
    """Return the pairs [K, 2] that met on every side, their results [K] and game counts [K].

    Pairs index `members`. Evaluation plays more games on some sides, so the results are reweighted
    to equal sides, and scaled to the effective number of independent games.
    """
    ids, met = league.payoffs.pairs()
    place = np.full(len(league.members), -1)
    place[members] = np.arange(len(members))
    pairs = place[ids]
    kept = (pairs.min(axis=1) >= 0) & (pairs[:, 0] != pairs[:, 1]) & met.games.all(axis=1)
    games = met.games[kept]
    each_side = 1 / np.mean(1 / _distinct(league, repeats, ids[kept], games), axis=1, keepdims=True)
    even = Payoffs(*(sums[kept] / games * each_side for sums in vars(met).values()))
    return pairs[kept], even.over_sides(), games.sum(axis=1)


def rate(league: LeagueManager, members: list[int], repeats: Repeats) -> Ratings:
    """Fit Elo ratings to the games that the frozen `members` played against each other."""
    pairs, met, _ = games_among(league, members, repeats)
    # With two sides the table holds every game twice, once from each point of view.
    once = (pairs[:, 0] < pairs[:, 1]) | (league.payoffs.sides != 2)
    counts = np.array([met.wins, met.draws, np.maximum(met.games - met.wins - met.draws, 0)])
    return fit_elo(len(members), Evidence.from_counts(*pairs[once].T, *counts[:, once]))


def _distinct(
    league: LeagueManager, repeats: Repeats, pairs: np.ndarray, games: np.ndarray
) -> np.ndarray:
    """Count the `games` [K, S] of some `pairs` [K, 2] that do not repeat an earlier one."""
    # Repeats are counted only where snapshots are deterministic, so randomness is the opponent's.
    stochastic = [id for id, steady in repeats.steady.items() if not steady]
    stochastic = [id for id in stochastic if league.members[id].kind != "snapshot"]
    return np.where(
        np.isin(pairs, stochastic).any(axis=1, keepdims=True), games, repeats.distinct(games)
    )
