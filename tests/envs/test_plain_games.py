import numpy as np
import pytest
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

from envs import liars_dice, nim, rock_paper_scissors, tug_of_war
from gymleague.games.inspection.conformance import check_game
from gymleague.games.lookup import find_game

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo.test")


@pytest.mark.parametrize("game", [nim, liars_dice])
def test_turn_based_games_pass_pettingzoos_tests(game):
    api_test(game.env(), num_cycles=50)
    seed_test(game.env, num_cycles=50)


@pytest.mark.parametrize("game", [rock_paper_scissors, tug_of_war])
def test_simultaneous_games_pass_pettingzoos_tests(game):
    parallel_api_test(game.env(), num_cycles=50)
    parallel_seed_test(game.env, num_cycles=50)


@pytest.mark.parametrize("game", [nim, liars_dice, rock_paper_scissors, tug_of_war])
def test_they_conform_and_can_show_themselves(game):
    found = find_game(game.env, render=True)
    assert check_game(found).faults == []
    with found.open(1) as games:
        games.reset(np.arange(1), np.arange(1))
        assert games.render(0).strip()


def test_the_last_stone_wins():
    env = nim.env()
    env.reset()
    for action in 1, 2, 0, 1:
        env.step(action)
    assert env.observe("player_0")["action_mask"].tolist() == [1, 1, 0]
    env.step(1)
    assert env.rewards == {"player_0": 1, "player_1": -1}


def test_unequal_stakes_have_the_stated_equilibrium():
    assert (rock_paper_scissors.payoff_matrix([2, 1, 1]) @ [0.25, 0.5, 0.25] == 0).all()
    env = rock_paper_scissors.env([2, 1, 1])
    env.reset()
    assert env.step({"player_0": 2, "player_1": 0})[1] == {"player_0": -2, "player_1": 2}


def test_a_team_that_pulls_together_wins_together():
    env = tug_of_war.env()
    env.reset()
    for pull in 2, 1:
        rewards = env.step({"red_0": 0, "red_1": 0, "blue_0": pull, "blue_1": pull})[1]
    assert rewards == {"red_0": -1, "red_1": -1, "blue_0": 1, "blue_1": 1}


@pytest.mark.parametrize(("other_die", "caller_gets"), [(2, -1), (4, 1)])
def test_a_call_is_settled_by_the_hidden_die(other_die, caller_gets):
    env = liars_dice.env()
    env.reset()
    env.dice = {"player_0": 2, "player_1": other_die}
    assert np.flatnonzero(env.observe("player_0")["observation"]).tolist() == [2]
    env.step(6 + 2)
    env.step(env.call)
    assert env.rewards["player_1"] == caller_gets
