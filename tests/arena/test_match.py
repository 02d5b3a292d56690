"""`match`, on games whose answers are known."""

import json

import numpy as np
import pytest

import gymleague
from gymleague.arena.match.fairness import judge
from gymleague.arena.match.folder import read_match
from gymleague.arena.replay import log_in, replaying
from tests.support.kills import die_after_replacing
from tests.support.tournament_toys import OneThrow, always, broken, leftmost, throws


def test_random_tictactoe_has_its_exact_chances():
    balance = gymleague.match("tictactoe_v3", "random", 20_000, seed=0)
    first, second = balance.seats
    # Over the whole tree, the first seat wins 737 of 1,260 and 160 are drawn.
    assert first.low < (737 + 80) / 1260 < first.high < first.low + 0.013
    assert first.win_rate + second.win_rate == pytest.approx(1)
    assert balance.draws / 20_000 == pytest.approx(160 / 1260, abs=0.01)
    assert balance.mean_steps == pytest.approx(7.626, abs=0.03)
    assert (balance.favoured, balance.opening) == ([first.agent], 0)
    assert sum(use.chosen for use in balance.actions) == round(20_000 * balance.mean_steps)


def test_random_kuhn_poker_pays_the_first_seat_an_eighth():
    balance = gymleague.match("kuhn_poker", "random", 20_000, seed=0)
    assert balance.seats[0].return_low < 0.125 < balance.seats[0].return_high
    assert "player_0 is favoured: its mean return is" in balance.verdict


def test_a_fair_game_is_seldom_accused_and_intervals_cover():
    rng, sides, alarms, covered = np.random.default_rng(0), ((0,), (1,), (2,)), 0, 0
    for _ in range(400):
        returns = np.eye(3)[rng.integers(3, size=150)]
        fairness = judge(returns, np.arange(150), sides, "abc", ["random"] * 3)
        alarms += not fairness.verdict.startswith("No seat")
        covered += fairness.seats[0].low <= 1 / 3 <= fairness.seats[0].high
    assert alarms <= 0.07 * 400
    assert 0.92 * 400 <= covered <= 0.98 * 400


def test_players_keep_their_seats_and_a_tie_is_shared():
    players = {"a": always(2), "b": always(0), "c": always(2)}
    balance = gymleague.match(lambda: OneThrow(list, seats=3), players, 20, teams="apart")
    seats = [(seat.player, seat.win_rate, seat.mean_return) for seat in balance.seats]
    assert seats == [("a", 0.5, 2), ("b", 0, 0), ("c", 0.5, 2)]
    assert [(u.legal, u.chosen) for u in balance.actions[3:6]] == [(20, 20), (20, 0), (20, 0)]
    assert "Never taken by seat_0 + seat_2 where there was a choice: 0, 1." in balance.findings
    assert "Always taken by seat_1 where there was a choice: 0." in balance.findings
    assert balance.verdict.startswith("seat_1 does worst")
    assert "always play the same game" in balance.notes[0]


def test_one_player_for_each_side():
    teams = [["seat_0", "seat_2"], ["seat_1", "seat_3"]]
    players = ["a=random", "b=random"]
    balance = gymleague.match(lambda: OneThrow(list, seats=4), players, 4, teams=teams)
    assert [seat.player for seat in balance.seats] == list("abab")
    with pytest.raises(gymleague.InputError, match="3 players do not fit"):
        gymleague.match(lambda: OneThrow(list, seats=4), ["random"] * 3, teams=teams)


def test_deterministic_players_also_get_varied_games_that_count_once():
    few, many = (gymleague.match("tictactoe_v3", leftmost, n, seed=0) for n in (200, 2000))
    assert few.random_openings == many.random_openings
    assert few.random_openings.steps == 2
    assert 50 <= few.random_openings.games <= 9 * 8  # The positions after two moves.
    assert (few.mean_steps, sum(use.chosen for use in few.actions)) == (7, 200 * 7)


@pytest.mark.parametrize(("stones", "winner"), [(20, 1), (21, 0)])
@pytest.mark.parametrize("opening", [None, 0, 3])
def test_the_players_own_game_decides(stones, winner, opening, root, tmp_path):
    def perfect(observation, info):  # It leaves a multiple of four stones where it can.
        left = int(observation["observation"])
        return max(left % 4, 1) - 1

    call = {"seed": 0, "opening": opening, "out": tmp_path, "game_args": {"stones": stones}}
    balance = gymleague.match(f"{root}/envs/nim.py:env", perfect, 40, **call)
    assert (balance.seats[winner].win_rate, balance.favoured) == (1, [f"player_{winner}"])
    assert read_match(tmp_path) == balance
    assert (len(log_in(tmp_path)), log_in(tmp_path).opening) == (40, 0)
    assert ("With random openings" in repr(balance)) == (opening != 0)
    if opening != 0:
        assert 0 < balance.random_openings.seats[winner].win_rate < 1
        with replaying(log_in(tmp_path / "openings")) as replayer:
            assert replayer.to_json(40)["moves"][0]["opening"]


@pytest.mark.parametrize("file", ["games.json", "results.csv", "match.json"])
def test_a_match_that_died_while_writing_can_be_played_again(file, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        die_after_replacing(patch, file)
        gymleague.match("tictactoe_v3", leftmost, 6, out=tmp_path)
    (tmp_path / "mine.txt").write_text("mine")
    with pytest.raises(gymleague.InputError, match="is not empty"):
        gymleague.match(throws, "random", 6, out=tmp_path)
    (tmp_path / "mine.txt").unlink()
    assert gymleague.match(throws, "random", 6, out=tmp_path) == read_match(tmp_path)
    names = {path.name for path in tmp_path.iterdir()} - {".lock"}
    assert names == {"games.json", "games.jsonl", "results.csv", "match.json"}


def test_a_read_only_place_is_refused_before_any_game(tmp_path, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)  # Permissions do not stop root.
    with pytest.raises(gymleague.InputError, match="read-only"):
        gymleague.match(throws, broken, out=tmp_path / "m")


def test_perfect_play_draws():
    balance = gymleague.match("tictactoe_v3", "alphabeta:9", 30, seed=0)
    assert (balance.draws, balance.favoured) == (30, [])
    assert "every game was drawn" in balance.verdict


def test_a_players_error_is_raised_and_nothing_is_written(tmp_path):
    with pytest.raises(RuntimeError, match="out of ideas"):
        gymleague.match(throws, [broken, "random"], out=tmp_path / "m")
    assert not list(tmp_path.iterdir())


def test_the_command_names_actions_and_keeps_to_its_seed(cli, root, tmp_path):
    command = ["match", f"{root}/envs/rock_paper_scissors.py:env", "random", "--seed", 1]
    shown = json.loads(cli(*command, "--games", 50, "--json", "--out", tmp_path)[1])
    assert shown == json.loads(cli(*command, "--games", 50, "--json")[1])
    assert [use["name"] for use in shown["actions"][:3]] == ["rock", "paper", "scissors"]
    assert "scissors" in cli(*command, "--games", 50)[1]
    assert "is not empty" in cli(*command, "--out", tmp_path)[2]
