"""Turns game results into standings. Letters: N players, M games, S sides."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from gymleague.errors import InputError, unknown
from gymleague.rating.alpha_rank import alpha_rank
from gymleague.rating.cross_play import cross_play
from gymleague.rating.cycles import find_cycle
from gymleague.rating.elo import Evidence, Ratings, fit_elo
from gymleague.rating.nash import nash_averages
from gymleague.rating.notes import notes_on
from gymleague.rating.pairs import PairTotals
from gymleague.rating.results import (
    ALONE,
    Results,
    by_side,
    compared,
    enough_games,
    evidence_in,
    without_repeats,
)
from gymleague.rating.returns import MeanReturn, mean_returns, stakes_vary
from gymleague.rating.sprt import Sprt, lead_of
from gymleague.rating.standings import Gauntlet, SprtResult, Standing, Standings
from gymleague.rating.tables import company_weights, comparisons, evidence_at, places_and_wins

MAX_NASH_PLAYERS = 200
CLEAR = 0.975
"""The likelihood of superiority from which a lead is significant, as with a 95% interval."""

Superiority = Callable[[int, int], float]


def rank(
    results: Results, anchor: tuple[str, float] | None = None, min_games: int | None = None
) -> Standings:
    """Rate the players. The order of the games does not matter. `anchor` is a name and its Elo.

    Players with under `min_games` are provisional. If the results say who was `favoured`, the
    ratings allow for that.
    """
    if results.solo and (mates := results.games["b"] != ALONE).any():
        standings = rank(replace(results, games=results.games[~mates]), anchor, min_games)
        standings.games, standings.cross_play = len(results.games), cross_play(results)
        return standings
    results = results.canonical()
    names, size = results.names, len(results.names)
    if not size:
        return Standings([], [], games=0)
    games, evidence, repeats = _evidence(results)
    ratings = fit_elo(size, evidence, find_anchor(anchor, names))
    totals = PairTotals.of(games, size)
    returns = {} if results.ordinal else mean_returns(results.games, results.solo)
    players = _player_rows(results, ratings, totals, returns)
    if min_games is None:
        min_games = enough_games([player.games for player in players])
    for player in players:
        player.provisional = player.games < min_games
    if 2 < size <= MAX_NASH_PLAYERS and len(totals.a) == math.comb(size, 2):
        _add_equilibria(players, totals)

    by_return = results.solo or (not results.ordinal and stakes_vary(by_side(results.games)[1]))
    lowest = math.nan
    if by_return and not results.solo:
        # Were forfeits left out here, as in the means that are shown, quitting bad games would pay.
        lowest = float(np.nanmin(by_side(results.games)[1]))
        returns = mean_returns(results.games, solo=False, forfeit=lowest)
    order = sorted(
        range(size), key=lambda p: _sort_key(players[p], returns.get(p), by_return, results.solo)
    )
    superiority: Superiority = (
        partial(_earns_more, returns) if by_return else _Stronger(ratings, evidence)
    )
    for better, worse in pairwise(order):
        apart = players[better].provisional != players[worse].provisional
        if ratings.group[better] == ratings.group[worse] and not apart:
            players[better].superiority = superiority(better, worse)
    ranked = [p for p in order if players[p].provisional == players[order[0]].provisional]
    if results.solo:
        ranked = [p for p in ranked if _forfeited(players[p]) == _forfeited(players[order[0]])]
    wins, _, losses = totals.outcomes.T
    standings = Standings(
        [players[player] for player in order],
        totals.listed(names, order),
        games=len(results.games),
        solo=results.solo,
        cycle=[names[player] for player in find_cycle(size, totals.a, totals.b, wins, losses)],
        ranked_by="return" if by_return else "elo",
        contenders=[names[p] for p in ranked if superiority(order[0], p) < CLEAR],
        table_size=results.table_size,
        anchor=anchor and (anchor[0], float(anchor[1])),
    )
    if not (results.solo or results.table_size):
        if size == 2:
            standings.lead = lead_of(evidence.sums[:, 0]) if results.favoured is None else None
        elif (challenger := totals.challenger(size)) is not None:
            standings.gauntlet = _gauntlet(
                results, challenger, order, None if by_return else superiority, lowest
            )
    standings.notes = notes_on(standings, ratings.tier[order], repeats, min_games)
    return standings


def find_anchor(anchor: tuple[str, float] | None, names: list[str]) -> tuple[int, float] | None:
    """Return the anchor with its player's index in place of the name."""
    if anchor is None:
        return None
    name, elo = anchor
    if name not in names:
        raise unknown("player to anchor", name, names)
    if not abs(elo) <= 1e6:
        raise InputError(f"{elo} is no rating to anchor at; give one such as 1500")
    return names.index(name), elo


def sequential_test(test: Sprt, games: np.ndarray, names: Sequence[str] = ()) -> SprtResult:
    """Test the lead of player 0 over player 1 in their games ([M] GAME)."""
    sums = evidence_in(without_repeats(games)).sums[:, 0]
    return SprtResult(test, test.log_likelihood_ratio(sums), test.verdict(sums), *names[:2])


def _evidence(results: Results) -> tuple[np.ndarray, Evidence, int]:
    """Return all pairwise results (GAME), their evidence, and the number of repeated games."""
    games = compared(results.games) if results.solo else results.games
    if results.favoured is not None:
        venues = Evidence.from_venues(games["a"], games["b"], games["score_a"], results.favoured)
        return games, venues, 0
    counted = without_repeats(games)
    repeats = len(games) - len(counted)
    if results.table_size:
        return comparisons(games), evidence_at(counted, company_weights(games, counted)), repeats
    evidence = evidence_in(counted)
    if results.solo:
        # An episode is in N - 1 comparisons, which multiplies the variance as in Friedman's test.
        evidence = replace(evidence, sums=evidence.sums * 3 / (len(results.names) + 1))
    return games, evidence, repeats


def _player_rows(
    results: Results, ratings: Ratings, totals: PairTotals, returns: dict[int, MeanReturn]
) -> list[Standing]:
    size = len(results.names)
    seated, _, forfeited = by_side(results.games)
    played, forfeits = (
        _games_with(seated, size),
        _games_with(np.where(forfeited, seated, ALONE), size),
    )
    scores, margin = totals.scores(size), ratings.margin
    low, high = ratings.elo - margin, ratings.elo + margin
    columns = ratings.elo, low, high, played, scores, forfeits, ratings.group
    players = list(map(Standing, results.names, *(column.tolist() for column in columns)))
    for number, earned in returns.items():
        players[number].mean_return = earned.mean
        players[number].return_low, players[number].return_high = earned.interval
    if results.table_size:
        weights = company_weights(results.games, results.games).repeat(results.table_size)
        total = partial(np.bincount, seated.ravel() - ALONE)  # Empty seats go in the first bin.
        places, wins = (
            (total(weights * shares.ravel())[1:] / total(weights)[1:]).tolist()
            for shares in places_and_wins(results.games)
        )
        for player, place, win in zip(players, places, wins, strict=True):
            player.mean_place, player.win_rate = place, win
    return players


def _games_with(seated: np.ndarray, size: int) -> np.ndarray:
    """Count, for each player, the rows of `seated` ([M, S]) that it is in: [N]."""
    seated = np.sort(seated)
    new = np.diff(seated, prepend=ALONE) > 0
    return np.bincount(seated[new], minlength=size)


def _add_equilibria(players: list[Standing], totals: PairTotals) -> None:
    payoffs = np.zeros((len(players), len(players)))
    payoffs[totals.a, totals.b] = totals.points / totals.games - 0.5
    payoffs -= payoffs.T
    solved = np.round([*nash_averages(payoffs), alpha_rank(payoffs)], 6).T.tolist()
    for player, (weight, average, mass) in zip(players, solved, strict=True):
        player.nash_weight, player.nash_score, player.alpha_rank = weight, 0.5 + average, mass


def _sort_key(
    player: Standing, returns: MeanReturn | None, by_return: bool, solo: bool
) -> tuple[float, ...]:
    earned = returns.mean if returns else -math.inf
    if by_return:
        return player.provisional, solo * _forfeited(player), -earned
    return player.provisional, -round(player.elo, 6), -round(player.score, 12), -earned


def _forfeited(player: Standing) -> float:
    return player.forfeits / player.games


def _earns_more(returns: dict[int, MeanReturn], a: int, b: int) -> float:
    if a in returns and b in returns:
        return returns[a].superiority(returns[b])
    return 0.5 + ((a in returns) - (b in returns)) / 2


class _Stronger:
    """The likelihood that one player is stronger than another, by Elo.

    Near a clean sweep the normal interval of the gap is far too wide on the side of zero. There
    the pair's own games decide, by a score test.
    """

    def __init__(self, ratings: Ratings, evidence: Evidence) -> None:
        self._ratings, self._size = ratings, len(ratings.elo)
        keys = evidence.a * self._size + evidence.b
        order = np.argsort(keys, kind="stable")
        self._keys, self._sums = keys[order], evidence.sums[:, order]

    def __call__(self, a: int, b: int) -> float:
        likelihood = self._ratings.superiority(a, b)
        key = min(a, b) * self._size + max(a, b)
        start, stop = np.searchsorted(self._keys, [key, key + 1])
        games, points, games_squared, products, points_squared = self._sums[:, start:stop].sum(1)
        surplus = (points - games / 2) * (1 if a < b else -1)
        if abs(surplus) <= 0.35 * games or np.sign(surplus) * (likelihood - 0.5) < 1e-6:
            return likelihood
        direct = math.erfc(
            -surplus / math.sqrt(2 * (points_squared - products + games_squared / 4))
        )
        return max(likelihood, direct / 2, key=lambda p: abs(p - 0.5))


def _gauntlet(
    results: Results, challenger: int, order: list[int], by_elo: Superiority | None, lowest: float
) -> Gauntlet:
    gauntlet, games = Gauntlet(results.names[challenger], [], [], []), results.games
    for other in order:
        if other == challenger:
            continue
        if by_elo:
            likelihood = by_elo(challenger, other)
        else:
            match = games[(games["a"] == other) | (games["b"] == other)]
            likelihood = _earns_more(
                mean_returns(match, solo=False, forfeit=lowest), challenger, other
            )
        clear = gauntlet.beats if likelihood > 0.5 else gauntlet.loses_to
        verdict = clear if max(likelihood, 1 - likelihood) >= CLEAR else gauntlet.undecided
        verdict.append(results.names[other])
    return gauntlet
