"""Ratings at tables do not depend on when an entrant came, or on whom it met."""

import csv
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

import gymleague
from gymleague.arena.tournament.plan import Stage
from gymleague.arena.tournament.tables import seat_deals
from gymleague.rating.ranking import rank
from gymleague.rating.results import ALONE, Results, table_dtype
from tests.support.tournament_toys import OneThrow, always


def pot(thrown):
    """The highest throws share a pot of all the throws, so stakes vary and effects do not add."""
    best = np.equal(thrown, max(thrown))
    return (sum(thrown) * (best / best.sum() - 1 / len(thrown))).tolist()


def results_of(seatings, returns):
    rows = np.zeros(len(seatings), table_dtype(len(seatings[0])))
    rows["players"], rows["returns"] = seatings, returns
    rows["game_number"] = rows["deal"] = rows["start_id"] = rows["play_id"] = np.arange(len(rows))
    return Results(list("abcdefgh"), rows)


@pytest.mark.parametrize("early", [2, 3, 4])
def test_a_late_copy_ties_and_all_get_their_mean_over_every_company(early, tmp_path):
    throws = {"early": 2, "weak": 0, "fair": 1, "weak2": 0, "late": 2}
    call = {"games": 120, "seed": 0, "out": tmp_path, "tables": True, "teams": "apart"}
    for names in (list(throws)[:early], throws):
        players = {name: always(throws[name]) for name in names}
        standings = gymleague.tournament(lambda: OneThrow(pot, seats=3), players, **call)
    assert set(standings.contenders) == {"early", "late"}
    for figure in ("elo", "win_rate", "mean_place"):
        one, other = (getattr(standings[name], figure) for name in ("early", "late"))
        assert one == pytest.approx(other)
    for name, throw in throws.items():
        others = combinations([throws[other] for other in throws if other != name], 2)
        exact = np.mean([pot([throw, *rest])[0] for rest in others])
        assert standings[name].mean_return == pytest.approx(exact, abs=1e-5)


def test_late_entrants_sit_with_every_mix_of_the_others():
    orders, ends = seat_deals([Stage(3, 90, False), Stage(6, 90, False)], 3, seed=0)
    sat = Counter(tuple(sorted(order)) for order in orders[ends[0] :].tolist())
    assert set(sat) == set(combinations(range(6), 3)) - {(0, 1, 2)}
    assert max(sat.values()) <= 1.5 * min(sat.values())


def test_returns_allow_for_opponents_where_most_companies_never_sat():
    skill = np.array([2.0, 2, 0, 0, 1, 3, 4, 1])  # `a` meets the weak, and its copy `b` the strong.
    companies = [(0, 2, 3), (0, 2, 4), (0, 3, 7), (1, 5, 6), (1, 4, 6), (1, 5, 7), (2, 5, 6)]
    seatings = np.repeat([*companies, (3, 4, 5), (2, 6, 7), (3, 4, 7), (0, 1, 4)], 100, axis=0)
    forms = skill[seatings] + np.random.default_rng(0).normal(0, 0.2, seatings.shape)
    standings = rank(results_of(seatings, forms - forms.mean(axis=1, keepdims=True)))
    for name, own in zip("abcdefgh", skill, strict=True):
        exact = 2 / 3 * (own - (skill.sum() - own) / 7)
        assert standings[name].mean_return == pytest.approx(exact, abs=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_copies_tie_in_a_game_without_luck(seed):
    skill = np.array([3.0, 0, 1, 0, 2, 1, 0, 3]) / 7
    seatings = seat_deals([Stage(5, 40, False), Stage(8, 40, False)], 4, seed)[0]
    returns = skill[seatings] - skill[seatings].mean(axis=1, keepdims=True)
    assert set(rank(results_of(seatings, returns)).contenders) == {"a", "h"}


def test_an_empty_seat_beats_and_ties_nobody():
    standings = rank(results_of([(0, 1, 2), (2, 0, ALONE)], [(3, 2, 1), (-1, -2, np.nan)]))
    figures = {p.name: (p.games, p.mean_place, p.win_rate) for p in standings.players}
    assert figures == {"a": (2, 1.5, 0.5), "b": (1, 2, 0), "c": (2, 2, 0.5)}
    assert sum(pair.wins + pair.draws + pair.losses for pair in standings.pairs) == 4


def test_an_opponent_weighs_the_same_though_its_games_repeat(tmp_path):
    def lead(thrown):
        return [thrown[0] - thrown[1], thrown[1] - thrown[0]]

    players = {"two": always(2), "zero": always(0), "dice": "random"}
    call = {"seed": 0, "anchor": "two=0", "out": tmp_path}
    two = gymleague.tournament(lambda: OneThrow(lead), players, 200, **call)["two"]
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    paid = [float(row[f"return_{s}"]) for row in rows for s in "ab" if row[f"player_{s}"] == "two"]
    assert (len(paid), two.elo) == (400, 0) and two.mean_return == pytest.approx(np.mean(paid))
    # Only the half of its games against dice vary, with a standard deviation of 0.82.
    assert two.return_high - two.mean_return == pytest.approx(0.82 / 200**0.5, rel=0.25)


def test_the_interval_allows_for_which_player_happened_to_sit_twice():
    def above_mean(thrown):
        return (thrown - np.mean(thrown)).tolist()

    seatings = [[0, 0, 1]] * 10 + [[0, 1, 1]] * 7
    returns = [above_mean(2 * (1 - np.array(seated))) for seated in seatings]
    best = rank(results_of(seatings, returns))["a"]
    assert best.return_low < 8 / 9 < best.return_high  # Two seats get 2/3 for each that gets 4/3.


def test_no_interval_passes_the_return_of_a_win():
    def wins(thrown):
        return [sign := int(np.sign(thrown[0] - thrown[1])), -sign]

    def nearly_best(observation, info):
        return next(throws)

    throws = iter([0] + [2] * 39)
    best, _ = gymleague.tournament(lambda: OneThrow(wins), [nearly_best, always(1)], 40).players
    assert best.return_low < best.mean_return == 0.95 < best.return_high == 1
    throws = iter([0] + [2] * 39)
    seat, _ = gymleague.match(lambda: OneThrow(wins), [nearly_best, always(1)], 40).seats
    assert seat.return_low < seat.mean_return == 0.95 < seat.return_high == 1
