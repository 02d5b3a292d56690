"""From results to standings. Letters: N players, K pairs that met, M games."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gymleague.errors import InputError, unknown
from gymleague.rating.alpha_rank import alpha_rank
from gymleague.rating.cycles import find_cycle
from gymleague.rating.elo import Ratings, fit_elo
from gymleague.rating.match import Sprt, lead_of
from gymleague.rating.nash import nash_averages
from gymleague.rating.notes import notes_on
from gymleague.rating.results import ALONE, Results, compared, evidence_in, without_repeats
from gymleague.rating.standings import Pair, SprtResult, Standing, Standings

MAX_NASH_PLAYERS = 200


def rank(results: Results, anchor: tuple[str, float] | None = None) -> Standings:
    """Rate the players. The order of the games does not matter. `anchor` is a name and its Elo."""
    results = results.canonical()
    names, size = results.names, len(results.names)
    if not size:
        return Standings([], [], games=0)
    games = compared(results.games) if results.solo else results.games
    counted = without_repeats(games)
    evidence = evidence_in(counted)
    if results.solo:
        # An episode is in N - 1 comparisons, which multiplies the variance as in Friedman's test.
        evidence = replace(evidence, sums=evidence.sums * 3 / (size + 1))
    ratings = fit_elo(size, evidence, find_anchor(anchor, names))
    a, b, tally = _tally(games, size)
    players = _lines(results, ratings, a, b, tally)
    order = sorted(range(size), key=lambda player: _merit(players[player], results.solo))
    for better, worse in pairwise(order):
        if ratings.group[better] == ratings.group[worse]:
            players[better].superiority = ratings.superiority(better, worse)
    if 2 < size <= MAX_NASH_PLAYERS and len(a) == math.comb(size, 2):
        _add_equilibria(players, a, b, tally)
    standings = Standings(
        [players[player] for player in order],
        _pairs(names, order, a, b, tally),
        games=len(results.games),
        solo=results.solo,
        cycle=[names[player] for player in find_cycle(size, a, b, tally[:, 0], tally[:, 2])],
    )
    if size == 2 and len(a) and not results.solo:
        standings.lead = lead_of(evidence.sums[:, 0])
    standings.notes = notes_on(standings, ratings.tier[order], repeats=len(games) - len(counted))
    return standings


def find_anchor(anchor: tuple[str, float] | None, names: list[str]) -> tuple[int, float] | None:
    """The anchor with its name looked up."""
    if anchor is None:
        return None
    name, elo = anchor
    if name not in names:
        raise unknown("player to anchor", name, names)
    if not abs(elo) <= 1e6:
        raise InputError(f"{elo} is no rating to anchor at; give one such as 1500")
    return names.index(name), elo


def sequential_test(test: Sprt, games: np.ndarray) -> SprtResult:
    """Test the lead of player 0 over player 1 in their games ([M] GAME)."""
    sums = evidence_in(without_repeats(games)).sums[:, 0]
    return SprtResult(test, test.log_likelihood_ratio(sums), test.verdict(sums))


def _tally(games: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs ([K] and [K]), and the first player's wins, draws and losses ([K, 3])."""
    a, b = games["a"].astype(np.int64), games["b"]
    keys, pair = np.unique(np.minimum(a, b) * size + np.maximum(a, b), return_inverse=True)
    outcome = (2 * np.where(a < b, 1 - games["score_a"], games["score_a"])).astype(np.int64)
    tally = np.bincount(pair * 3 + outcome, minlength=3 * len(keys)).reshape(-1, 3)
    return keys // size, keys % size, tally


def _lines(
    results: Results, ratings: Ratings, a: np.ndarray, b: np.ndarray, tally: np.ndarray
) -> list[Standing]:
    size, games = len(results.names), results.games
    met = np.zeros((size, 3))
    np.add.at(met, a, tally)
    np.add.at(met, b, tally[:, ::-1])
    scores = np.divide(met @ [1, 0.5, 0], met.sum(1), out=np.full(size, 0.5), where=met.any(1))
    seated = _both(games, "a", "b")
    played = np.bincount(seated[seated != ALONE], minlength=size)
    forfeits = np.bincount(seated[_both(games, "forfeit_a", "forfeit_b")], minlength=size)
    columns = ratings.elo, ratings.low, ratings.high, played, scores, forfeits, ratings.group
    players = list(map(Standing, results.names, *(column.tolist() for column in columns)))
    if not np.isnan(games["return_a"]).all():
        _add_returns(players, without_repeats(games), games_a_seed=1 if results.solo else 2)
    return players


def _add_returns(players: list[Standing], games: np.ndarray, games_a_seed: int) -> None:
    from scipy.special import stdtrit

    returns = _both(games, "return_a", "return_b")
    seeds = np.tile(games["game_number"] // games_a_seed, 2)
    known = ~np.isnan(returns)
    keys = _both(games, "a", "b").astype(np.int64) << 32 | seeds
    keys, sample = np.unique(keys[known], return_inverse=True)
    totals, counts = np.bincount(sample, returns[known]), np.bincount(sample)
    edges = np.searchsorted(keys >> 32, np.arange(len(players) + 1)).tolist()
    for player, (start, stop) in zip(players, pairwise(edges), strict=True):
        total, count, samples = totals[start:stop], counts[start:stop], stop - start
        if samples:
            player.mean_return = mean = float(total.sum() / count.sum())
        if samples > 1:
            error = np.std(total - mean * count, ddof=1) * math.sqrt(samples) / count.sum()
            reach = float(stdtrit(samples - 1, 0.975) * error)
            player.return_low, player.return_high = mean - reach, mean + reach


def _add_equilibria(
    players: list[Standing], a: np.ndarray, b: np.ndarray, tally: np.ndarray
) -> None:
    edge = np.zeros((len(players), len(players)))
    edge[a, b] = tally @ [0.5, 0, -0.5] / tally.sum(axis=1)
    edge -= edge.T
    solved = np.round([*nash_averages(edge), alpha_rank(edge)], 6).T.tolist()
    for player, (weight, average, mass) in zip(players, solved, strict=True):
        player.nash_weight, player.nash_score, player.alpha_rank = weight, 0.5 + average, mass


def _merit(player: Standing, solo: bool) -> tuple[float, ...]:
    if solo:
        return player.forfeits / player.games, -(player.mean_return or 0)
    return -round(player.elo, 6), -player.score, -(player.mean_return or 0)


def _pairs(
    names: list[str], order: list[int], a: np.ndarray, b: np.ndarray, tally: np.ndarray
) -> list[Pair]:
    places = np.argsort(order)[np.stack([a, b])]
    tally = np.where((places[0] < places[1])[:, None], tally, tally[:, ::-1])
    places.sort(axis=0)
    rows = np.lexsort(places[::-1])
    named = np.array(names, object)[order][places[:, rows]]
    return list(map(Pair, *named.tolist(), *tally[rows].T.tolist()))


def _both(games: np.ndarray, first: str, second: str) -> np.ndarray:
    return np.concatenate([games[first], games[second]])
