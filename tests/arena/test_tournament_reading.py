"""A tournament reads its game once, and no failure passes for a result."""

import json
import signal
import sys

import pytest

from gymleague.arena.tournament.api import tournament
from gymleague.arena.tournament.folder import read_tournament
from gymleague.errors import GameError, InputError
from tests.support.team_games import Rope, throws_paid
from tests.support.tournament_toys import always, throws

PLAYERS = {"pull": always(1), "rest": always(0)}


def score(standings):
    [pair] = standings.pairs
    return pair.a, pair.wins, pair.draws, pair.losses


@pytest.mark.parametrize("args", [{"steps": 130}, {"steps": 5, "cost": 0.01}])
def test_two_against_two(args):
    standings = tournament(Rope, PLAYERS, 8, game_args=args)
    assert score(standings) == ("pull", 8, 0, 0)
    assert standings.teams == [["red_0", "red_1"], ["blue_0", "blue_1"]]


def test_declared_teams_are_kept_with_the_results(tmp_path):
    call = {"games": 8, "game_args": {"steps": 2}, "out": tmp_path}
    first = tournament(Rope, PLAYERS, teams="apart", **call)
    assert score(first) == ("pull", 4, 4, 0)
    assert tournament(Rope, PLAYERS, **call) == first == read_tournament(tmp_path)
    with pytest.raises(InputError, match="another tournament, with teams"):
        tournament(Rope, PLAYERS, teams="together", **call)


def test_one_of_version_1_goes_on_with_the_sides_that_it_began_with(tmp_path):
    call = {"games": 8, "game_args": {"steps": 5, "cost": 0.01}, "out": tmp_path}
    tournament(Rope, PLAYERS, teams="apart", **call)  # As version 1 read this game.
    description, results = tmp_path / "tournament.json", tmp_path / "results.csv"
    stored, whole = json.loads(description.read_text()), results.read_text()
    del stored["reading"], stored["rules"]
    description.write_text(json.dumps(stored | {"version": 1}))
    results.write_text("".join(whole.splitlines(keepends=True)[:3]), newline="")
    tournament(Rope, PLAYERS, **call)
    assert results.read_text() == whole


def test_changed_rules_are_noticed_and_named(tmp_path):
    pay = [0, 1, -1]
    call = (lambda: throws_paid(*pay), PLAYERS, 4)
    first = tournament(*call, out=tmp_path)
    pay.reverse()
    with pytest.raises(InputError, match=r"have changed \(its rewards\)"):
        tournament(*call, out=tmp_path)
    pay.reverse()
    assert tournament(*call, out=tmp_path) == first


def quitting(observation, info):
    sys.exit(0)


@pytest.mark.parametrize("workers", [0, 1])
def test_a_player_that_exits_forfeits(workers):
    with pytest.warns(UserWarning, match=r"quitting forfeits a game:\n.*sys.exit\(0\).*line"):
        standings = tournament(throws, [quitting, "random"], 4, workers=workers)
    assert score(standings) == ("random", 4, 0, 0)
    assert standings["quitting"].forfeits == 4


def test_a_game_that_exits_is_an_error():
    with pytest.raises(GameError, match=r"called sys.exit\(\)"):
        tournament(lambda: Rope(2, on_step=sys.exit), PLAYERS, 2)


def test_a_signal_during_a_move_is_no_forfeit():
    def stopped(observation, info):
        signal.raise_signal(signal.SIGTERM)

    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        with pytest.raises(SystemExit, match="143"):
            tournament(throws, [stopped, "random"], 2)
    finally:
        signal.signal(signal.SIGTERM, before)
