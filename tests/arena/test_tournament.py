import os
import time

import gymnasium
import numpy as np
import pytest

from gymleague import rate
from gymleague.arena.openings import Variety, choose_openings
from gymleague.arena.tournament.api import tournament
from gymleague.errors import GameError, InputError
from gymleague.games.inspection.profile import profile_game
from gymleague.games.lookup import find_game
from tests.support.tournament_toys import (
    TRIO,
    OneThrow,
    always,
    broken,
    leftmost,
    rightmost,
    rows_in,
    throws,
)


def record(standings):
    return [(pair.a, pair.b, pair.wins, pair.draws, pair.losses) for pair in standings.pairs]


@pytest.mark.parametrize("games", [1, 37])
def test_each_pair_plays_exactly_its_games_with_seats_alternating(games, tmp_path):
    standings = tournament("tictactoe_v3", TRIO, games, seed=0, out=tmp_path)
    assert [sum(counts) for _, _, *counts in record(standings)] == [games] * 3
    assert [player.games for player in standings.players] == [2 * games] * 3
    rows = rows_in(tmp_path)
    assert all(int(row["a_first"]) != int(row["game_number"]) % 2 for row in rows)


@pytest.mark.parametrize("pay", [[3, 5, 0], [-4, -1, 0]])
def test_returns_are_compared_and_not_their_signs(pay):
    players = {"less": always(0), "more": always(1)}
    standings = tournament(lambda: OneThrow(lambda thrown: [pay[t] for t in thrown]), players, 6)
    assert record(standings) == [("more", "less", 6, 0, 0)]
    assert [player.mean_return for player in standings.players] == [pay[1], pay[0]]


def test_deterministic_players_get_distinct_openings_from_both_seats(tmp_path):
    standings = tournament("connect_four_v3", [leftmost, leftmost], 200, seed=0, out=tmp_path)
    rows = rows_in(tmp_path)
    assert len({row["start_id"] for row in rows}) == 200
    for first, second in zip(rows[::2], rows[1::2], strict=True):
        assert first["play_id"] == second["play_id"]
        assert float(first["score_a"]) + float(second["score_a"]) == 1
    assert [player.name for player in standings.players] == ["leftmost", "leftmost#2"]
    assert standings.notes == []


@pytest.mark.parametrize("games", [20, 144, 400])
def test_openings_are_distinct_and_as_long_for_any_number_of_games(games):
    game = find_game("tictactoe_v3", compiled=False)
    boards = []

    def looking(observation, info):
        if observation["observation"].sum() == 2:
            boards.append(observation["observation"].tobytes())
        return leftmost(observation, info)

    assert tournament(game, {"a": looking, "b": looking}, games, seed=1).opening == 2
    assert len(boards) == games
    # Two moves give 72 positions, of which a random search may miss the last few.
    assert min(games // 2, 69) <= len(set(boards)) <= min(games // 2, 72)


def test_openings_that_end_the_game_are_left_out():
    game = find_game("tictactoe_v3")
    standings = tournament(game, [leftmost, rightmost], 40, opening=8, seed=0)
    pair = standings.pairs[0]
    assert pair.wins == pair.losses > 0  # Only the forced last move is left.
    with pytest.raises(InputError, match="over after 9 random steps"):
        choose_openings(game, Variety.of(profile_game(game)), 5, seed=0, steps=9)


def test_repeated_games_are_no_evidence():
    few, many = (
        tournament("tictactoe_v3", [leftmost, rightmost], games, opening=1, seed=0)
        for games in (18, 200)
    )
    assert (many.players[0].low, many.players[0].high) == (few.players[0].low, few.players[0].high)
    assert "182 of the 200 games repeated" in many.notes[-1]


def test_equal_games_of_players_that_draw_lots_are_evidence():
    best = tournament(throws, ["random", "random"], 400, seed=0).players[0]
    assert best.high - best.elo == pytest.approx(1.96 * 173.7 * (2 / 3 / 400) ** 0.5, rel=0.15)


def test_quick_wins_and_slow_losses_all_count():
    # Whoever starts wins at once by 0; by any other move it loses after 50 more steps.
    class Dawdle(OneThrow):
        def reset(self, seed=None, options=None):
            self.left = None
            return super().reset()

        def step(self, actions):
            self.left = 50 * bool(actions["seat_0"]) if self.left is None else self.left - 1
            if self.left == 50:
                self.pay = lambda _: [-1, 1]
            seen, returns, ends, cuts, infos = super().step(actions)
            if self.left:
                self.agents = list(self.possible_agents)
                return seen, dict.fromkeys(returns, 0), cuts, cuts, infos
            self.pay = lambda _: [1, -1]
            return seen, returns, ends, cuts, infos

    players = {"quick": always(0), "slow": always(1)}
    standings = tournament(lambda: Dawdle(lambda _: [1, -1]), players, 8, seed=0)
    assert record(standings) == [("quick", "slow", 8, 0, 0)]


def test_a_circle_is_named_and_nash_averaged():
    players = {"rock": always(0), "paper": always(1), "scissors": always(2), "stone": always(0)}
    standings = tournament(throws, players, 20)
    assert "cyclic" in standings.notes[0]
    assert "paper beats" in standings.notes[0]
    weights = [standings[name].nash_weight for name in players]
    assert weights == pytest.approx([1 / 6, 1 / 3, 1 / 3, 1 / 6], abs=1e-5)


def test_three_seats_are_shared_evenly():
    seats = []

    def high(observation, info):
        seats.append(observation)
        return 2

    standings = tournament(lambda: OneThrow(list, seats=3), [high, always(1)], 12)
    assert np.bincount(seats).tolist() == [6, 6, 6]
    assert [player.mean_return for player in standings.players] == [2, 1]


def test_a_player_takes_a_whole_team():
    def pay(thrown):
        lead = thrown[0] + thrown[2] - thrown[1] - thrown[3]
        return [lead, -lead, lead, -lead]

    standings = tournament(lambda: OneThrow(pay, seats=4), {"a": always(0), "b": always(2)}, 4)
    assert standings["b"].mean_return == 4


def test_both_games_of_a_pair_have_the_same_deal():
    standings = tournament("openspiel:kuhn_poker", [leftmost, leftmost], 60, seed=0)
    assert record(standings)[0][2:] == (30, 0, 30)
    assert (standings.players[0].return_low, standings.players[0].return_high) == (0, 0)


def test_a_one_seat_task_ranks_by_return(tmp_path):
    def balancing(observation, info):
        return int(observation[2] + observation[3] > 0)

    short = {"max_episode_steps": 120}
    standings = tournament("CartPole-v1", ["random", balancing], 6, out=tmp_path, game_args=short)
    assert standings.solo
    assert record(standings) == [("balancing", "random", 6, 0, 0)]
    returns = [float(row["return_a"]) for row in rows_in(tmp_path) if row["player_a"] == "random"]
    reach = 2.5706 * np.std(returns, ddof=1) / 6**0.5
    assert standings["random"].return_high == pytest.approx(np.mean(returns) + reach, rel=1e-4)
    assert rate(tmp_path / "results.csv").players == standings.players
    assert tournament("CartPole-v1", ["random"], 3).players[0].games == 3


def test_forfeiting_is_no_way_to_escape_negative_rewards():
    def game():
        return gymnasium.make("MountainCar-v0", max_episode_steps=5)

    with pytest.warns(UserWarning, match="out of ideas"):
        standings = tournament(game, [broken, "random"], 2)
    assert [(p.name, p.mean_return) for p in standings.players] == [
        ("random", -5),
        ("broken", None),
    ]


@pytest.mark.parametrize("workers", [0, 1])
def test_faults_forfeit_and_are_told_once(workers):
    players = {"broken": broken, "illegal": always(7), "fine": "random"}
    with pytest.warns(UserWarning) as told:
        standings = tournament(throws, players, 10, workers=workers)
    first, second = (str(warning.message) for warning in told)
    assert "in broken" in first
    assert "RuntimeError: out of ideas" in first
    assert "illegal action 7" in second
    assert [(player.score, player.forfeits) for player in standings.players] == [
        (1, 0),
        (0.25, 20),
        (0.25, 20),
    ]


def test_a_player_with_a_memory_plays_one_game_at_a_time():
    class Counting:
        games = 0

        def reset(self):
            self.games += 1

        def act(self, observation, info):
            return leftmost(observation, info)

    tournament("tictactoe_v3", [player := Counting(), "random"], 10)
    assert player.games == 10


def test_a_gauntlet_has_only_the_first_players_matches():
    standings = tournament("tictactoe_v3", TRIO, 4, gauntlet=True, anchor=("random", 100))
    assert [standings[name].games for name in TRIO] == [8, 4, 4]
    assert standings["random"].elo == 100


@pytest.mark.parametrize(("players", "accepted"), [(TRIO[:2], "H1"), (TRIO[1::-1], "H0")])
def test_sprt_stops_early_and_stays_stopped(players, accepted, tmp_path):
    standings = tournament("connect_four_v3", players, sprt=(0, 50), seed=0, out=tmp_path)
    assert standings.sprt.accepted == accepted
    assert standings.games < 200
    assert tournament("connect_four_v3", players, sprt=(0, 50), out=tmp_path) == standings


def test_workers_change_nothing(tmp_path):
    for workers in (0, 2):
        players = ["random", "random", leftmost]
        out = tmp_path / str(workers)
        tournament("tictactoe_v3", players, 40, seed=3, out=out, workers=workers, compiled=False)
    assert rows_in(tmp_path / "0") == rows_in(tmp_path / "2")


@pytest.mark.parametrize("workers", [0, 1])
def test_a_player_that_hangs_forfeits_and_the_rest_play(workers):
    players = {"asleep": lambda *_: time.sleep(60), "a": "random", "b": "random"}
    with pytest.warns(UserWarning, match="asleep forfeits a game:\nafter 0.3 s it was still at"):
        standings = tournament(throws, players, 20, workers=workers, timeout=0.3)
    assert [standings[name].forfeits for name in players] == [40, 0, 0]


def test_a_game_that_hangs_in_a_worker_is_an_error():
    def game():
        return OneThrow(lambda thrown: [time.sleep(60 * (os.getpid() != here)) or 1, -1])

    here = os.getpid()
    with pytest.raises(GameError, match="the game hangs"):
        tournament(game, [always(0), "random"], workers=1, timeout=0.3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ({"players": ["random"]}, "more players"),
        ({"players": "random"}, "must be a list"),
        ({"players": ["random", "randon"]}, "did you mean 'random'"),
        ({"players": {"a\nb": "random", "c": "random"}}, "cannot name"),
        ({"games": 0}, "games is 0"),
        ({"games": 2.5}, "whole number"),
        ({"games": 10**9}, "lower --games"),
        ({"seed": -1}, "seed is -1"),
        ({"anchor": ("randm", 0)}, "did you mean 'random'"),
        ({"anchor": ("random", float("nan"))}, "no rating"),
        ({"move_time": 0}, "seconds above 0"),
        ({"move_time": float("nan")}, "seconds above 0"),
        ({"tables": True}, "this game has 2 sides"),
        ({"players": ["random", "nowhere/bot.py"]}, "cannot read nowhere/bot.py"),
        ({"sprt": (5,)}, "two Elo bounds"),
        ({"sprt": (0, 5), "players": ["random"] * 3}, "enter two"),
    ],
)
def test_bad_input_writes_nothing(call, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        tournament(throws, **{"players": ["random", "random"], "out": tmp_path / "t"} | call)
    assert not list(tmp_path.iterdir())
