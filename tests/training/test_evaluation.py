"""Evaluation keeps to its budget, and judges a constant sum as it does a sum of zero."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import NormalizeObservation

import gymleague
from gymleague.arena.schedule import Outcome, Schedule, play_out
from gymleague.games.lookup import find_game
from gymleague.league.manager import LeagueManager
from gymleague.league.selection import SnapshotSelection
from gymleague.players.random import RandomPlayer
from gymleague.web.report.strength import stakes_vary
from tests.support.team_games import Rope, Rounds


def test_players_that_never_end_a_game_do_not_use_up_the_budget(tmp_path):
    moves = []

    def whoever_stirs_loses(game, stirs):
        moves.append(2)
        return [stirs[1] - stirs[0], stirs[0] - stirs[1]], any(stirs)

    training = gymleague.Training(
        lambda: Rounds("ab", whoever_stirs_loses), tmp_path, moves=3000, seed=0, workers=0
    )
    moves.clear()
    with pytest.warns(UserWarning, match="lower game.max_steps from 10,000") as warned:
        result = training.finish()
    assert result.moves < sum(moves) < 2 * result.moves
    assert len(warned) == 1 and result.delivered


def test_a_schedule_in_parts_keeps_to_its_moves():
    game = find_game(lambda: Rope(50))
    schedule = Schedule(np.zeros((4, 4), np.int64), np.arange(4), most_moves=160)
    with game.open(2) as games:
        parts = [
            play_out(games, lambda _: RandomPlayer(game.spec), schedule.part(rows))
            for rows in (slice(0, 2), slice(2, 4))
        ]
    assert Outcome.joined(parts)[-2:] == (160, 10)


def league_of_throws(throws, offset):
    league = LeagueManager(sides=2)
    ids = [league.snapshot(league.learners[0], moves) for moves in range(len(throws))]
    for a, first in zip(ids, throws, strict=True):
        for b, second in zip(ids, throws, strict=True):
            lead = [0, 0.5, -0.5][(first - second) % 3]
            league.record(a, b, np.zeros(8, np.int64), offset + np.tile([lead, -lead], (8, 1)))
    return league, ids


@pytest.mark.parametrize("offset", [0, 0.5, -100])
def test_a_constant_added_to_all_returns_changes_no_choice(offset):
    league, ids = league_of_throws([0, 1, 2], offset)
    mixture = SnapshotSelection(league, ids, "nash").strategy(1.5)
    assert [weight for weight, _ in mixture] == pytest.approx([1 / 3] * 3)
    assert not stakes_vary(league)
    league, ids = league_of_throws([0, 1, 1, 0], offset)
    assert SnapshotSelection(league, ids, "nash").strategy(1.5) == [(1.0, [ids[2]] * 2)]


def test_training_names_a_wrapper_whose_statistics_no_player_keeps(tmp_path):
    with pytest.warns(UserWarning, match="NormalizeObservation .* remove the wrapper"):
        gymleague.train(lambda: NormalizeObservation(gym.make("CartPole-v1")), tmp_path, moves=16)


def test_exploit_takes_declared_teams(cli):
    call = ("exploit", "tests.support.team_games:Rope", "random", "--game-arg", "steps=2")
    status, _, err = cli(*call, "--moves", 100, "--set", "game.teams=together")
    assert status == 2 and "has one side" in err
