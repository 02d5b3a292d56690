"""Tables of three or more sides, and the cross-play of one team."""

from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gymleague
from gymleague.arena.tournament.plan import Stage
from gymleague.arena.tournament.tables import seat_deals
from tests.support.tournament_toys import OneThrow, always, broken, rows_in, stop_after

APART = {"tables": True, "teams": "apart"}


def highest_of_three():
    return OneThrow(list, seats=3)


def test_three_players_sit_in_all_six_orders_and_rank_by_place(tmp_path):
    players = {"low": always(0), "mid": always(1), "top": always(2)}
    standings = gymleague.tournament(highest_of_three, players, 12, out=tmp_path, **APART)
    orders = Counter(tuple(row[f"player_{side}"] for side in "abc") for row in rows_in(tmp_path))
    assert orders == dict.fromkeys(permutations(players), 2)
    places = [(p.name, p.mean_place, p.win_rate) for p in standings.players]
    assert places == [("top", 1, 1), ("mid", 2, 0), ("low", 3, 0)]
    assert gymleague.rate(tmp_path / "results.csv").players == standings.players


@given(st.integers(2, 9), st.integers(0, 3), st.integers(3, 5), st.integers(1, 20))
def test_each_two_share_enough_tables_and_a_later_stage_only_adds(players, late, size, games):
    first = Stage(players, games, False)
    orders, ends = seat_deals([first, Stage(players + late, games, False)], size, seed=0)
    assert (orders[: ends[0]] == seat_deals([first], size, seed=0)[0]).all()
    met = Counter(pair for deal in orders.tolist() for pair in combinations(sorted(set(deal)), 2))
    assert min(met[pair] for pair in combinations(range(players + late), 2)) * size >= games
    assert {len(set(deal)) for deal in orders[: ends[0]].tolist()} == {min(players, size)}
    assert (orders[ends[0] :].max(axis=1) >= players).all()


def test_many_players_play_about_as_often_as_each_other():
    deals = np.bincount(seat_deals([Stage(12, 60, False)], 4, seed=0)[0].ravel())
    least = 15 * 11 / 3  # Each of 11 others in 15 deals, 3 at a time.
    assert least <= deals.min() <= deals.max() <= 1.15 * least


def test_tables_go_on_after_an_interruption_and_in_workers(tmp_path):
    call = (highest_of_three, [f"{name}=random" for name in "abcd"], 40)
    with pytest.raises(KeyboardInterrupt):
        gymleague.tournament(*call, seed=0, out=tmp_path / "a", on_progress=stop_after(9), **APART)
    file = tmp_path / "a" / "results.csv"
    file.write_bytes(file.read_bytes()[:-100])
    gymleague.tournament(*call, out=tmp_path / "a", **APART)
    gymleague.tournament(*call, seed=0, out=tmp_path / "b", workers=1, **APART)
    assert rows_in(tmp_path / "a") == rows_in(tmp_path / "b")


def test_one_that_forfeits_comes_last():
    players = {"a": always(0), "b": always(1), "c": always(2), "broken": broken}
    with pytest.warns(UserWarning, match="out of ideas"):
        standings = gymleague.tournament(highest_of_three, players, 30, **APART)
    assert (standings["broken"].mean_place, standings["broken"].score) == (3, 0)
    assert standings.players[-1].name == "broken"


def test_cross_play_has_a_in_the_first_seat_and_b_in_the_rest(tmp_path):
    def game():
        return OneThrow(lambda thrown: [100 * thrown[0] + 10 * thrown[1] + thrown[2]] * 3, seats=3)

    standings = gymleague.tournament(game, {"one": always(1), "two": always(2)}, 3, out=tmp_path)
    expected = {("one", "one"): 111, ("one", "two"): 122, ("two", "one"): 211, ("two", "two"): 222}
    for each in (standings, gymleague.rate(tmp_path / "results.csv")):
        assert {(e.a, e.b): e.mean_return for e in each.cross_play} == expected
        assert [(p.name, p.mean_return) for p in each.players] == [("two", 222), ("one", 111)]
