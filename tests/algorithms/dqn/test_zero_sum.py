"""Zero-sum targets: worked by hand, and learned in games that can be solved."""

import json
from functools import partial

import numpy as np
import pytest

import gymleague
from gymleague.algorithms.dqn.zero_sum import side_offsets, zero_sum_targets
from tests.support.board_games import Countdown

SMALL = {"learner.hidden": [32], "game.teams": "apart", "league.baseline": "random"}


def targets(
    reward, side, value, chosen, offsets=None, ended=True, gamma=0.5, trace=0.5, greedy=True
):
    last = np.arange(len(side)) == len(side) - 1
    offsets = np.zeros_like(reward) if offsets is None else offsets
    values = map(np.float32, (value, chosen, offsets))
    ends = np.full(len(side), greedy), last & ended, last & (not ended)
    return zero_sum_targets(np.float32(reward), np.array(side), *values, *ends, gamma, trace)


def test_two_sides_with_an_extra_turn_and_a_constant_sum():
    # Side 0 moves, then side 1 twice, and wins 1 to 0: half a point above the mean.
    returns, reward, discount = targets(
        [[0, 0], [0, 0], [0, 1]], [0, 1, 1], value=[9, 0.2, 0.4], chosen=[9, -0.1, 0.3]
    )
    second = 0.5 * (0.4 + 0.5 * (0.5 - 0.3))
    first = -0.5 * (0.2 + 0.5 * (second + 0.1))
    assert returns == pytest.approx(np.array([[first, -first], [-second, second], [-0.5, 0.5]]))
    assert (reward.tolist(), discount.tolist()) == ([0, 0, 0.5], [-0.5, 0.5, 0])


def test_an_unfinished_game_bootstraps_from_its_last_position_alone():
    returns, *_ = targets([[0, 0], [5, -5]], [0, 1], [9, 0.6], [9, -0.7], ended=False)
    assert returns[0] == pytest.approx([-0.3, 0.3])


def test_with_three_sides_each_gets_its_own_estimate():
    # Side 1 expects 0.6, and that side 2 gets 0.1 and side 0 the remaining -0.7.
    offsets = side_offsets(np.float32([[0, 0], [0.1, -0.7]]), np.array([0, 1]), 3)
    returns, reward, discount = targets(
        np.zeros((2, 3)), [0, 1], [9, 0.6], [9, 0], offsets, False, 1
    )
    assert returns[0] == pytest.approx([-0.7, 0.6, 0.1])
    assert (reward[0], discount[0]) == (0, -0.5)


def test_a_blunder_teaches_the_mover_and_leaves_the_others_offsets_alone():
    game = [[1, 2, -3]], [0], [0.9], [0.2], [[0, -0.25, 0.25]]
    assert targets(*game)[0].tolist() == [[1, 2, -3]]
    assert targets(*game, greedy=False)[0].tolist() == [[1, -0.75, -0.25]]


GAMES = {
    "zero sum": {},
    "constant sum and extra turns": {"pay": (1, 0), "again": 4},
    "three seats": {"pay": (1, -1, 0)},
}


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("league", ["pfsp", "uniform"])
def test_the_values_of_all_sides_are_those_of_perfect_play(name, league, tmp_path):
    game, settings = Countdown(**GAMES[name]), SMALL | {"learner.gamma": 1}
    made = partial(Countdown, **GAMES[name])
    gymleague.train(made, tmp_path, moves=12_000, seed=0, league=league, settings=settings)
    newest = max((tmp_path / "snapshots").iterdir())
    player, seats = gymleague.load(newest), len(game.pay)
    game.reset()
    for action in (0, 1, 0):  # Good moves or bad, which it meets only by exploring.
        turn = player.turn_for(game.last()[0], {}, game.agent_selection)
        advice, solved = player.advice(turn), game.solved(game.heap) - np.mean(game.pay)
        assert advice.q_values[0] * advice.unit == pytest.approx(solved[:, 0], abs=0.2)
        others = (advice.offsets[0] - advice.q_values.max() / (seats - 1)) * advice.unit
        best = solved[solved[:, 0].argmax()]
        assert np.roll(others, -game.seat)[1:] == pytest.approx(best[1:], abs=0.25)
        game.step(action)


@pytest.mark.parametrize(
    ("options", "used"),
    [({}, True), ({"league": "psro"}, False), ({"league": "alphastar"}, False)],
    ids=["pfsp", "psro", "alphastar"],
)
def test_a_best_response_learns_from_its_opponents_real_replies(options, used, tmp_path):
    gymleague.train(Countdown, tmp_path, moves=50, seed=0, settings=SMALL, **options)
    stored = json.loads((tmp_path / "run.json").read_text())["config"]["learner"]
    assert stored["zero_sum_targets"] == used


def test_they_are_refused_where_seats_do_not_take_turns(tmp_path):
    with pytest.raises(gymleague.InputError, match="rivals with equal spaces who take turns"):
        gymleague.train("CartPole-v1", tmp_path, settings={"learner.zero_sum_targets": True})
