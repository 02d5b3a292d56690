"""The names of actions, and what a seat sees, against the games' own rules."""

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.utils import conversions, wrappers

from envs import nim, rock_paper_scissors
from gymleague.games.inspection.conformance import check_game
from gymleague.games.inspection.profile import profile_game
from gymleague.games.inspection.traits import Traits
from gymleague.games.lookup import find_game
from gymleague.games.words.api import Words
from gymleague.games.words.names import ActionNames
from gymleague.games.words.observations import written_out

HIDDEN = {"perfect_information": False}


def started(game, *moves):
    games = game.open(1)
    games.reset(np.array([0]), np.array([3]))
    for move in moves:
        games.step(np.full((1, len(game.spec.agents)), move))
    return games


def nim_with(metadata=(), **methods):
    return type("Game", (nim.Nim,), {"metadata": dict(metadata), **methods})


@pytest.mark.parametrize(
    ("game", "action", "name"),
    [
        ("envs/nim.py:env", 1, "take 2"),
        ("envs/kalah.py:env", 0, "pit 1"),
        ("envs/kalah_compiled.py:env", 5, "pit 6"),
        ("envs/liars_dice.py:env", 7, "two 2s"),
        ("envs/rock_paper_scissors.py:env", 2, "scissors"),
        ("envs/tug_of_war.py:env", 0, "rest"),
        ("envs/sumo.py:env", np.float32([1, -0.25]), "forwards: 1, to the left: -0.25"),
        ("connect_four_v3", 3, "d"),
        ("classic/rps-v2", 1, "paper"),
        ("CartPole-v1", 1, "push right"),
        ("simple_spread_v3", 4, "up"),
        ("openspiel:matrix_rps", 0, "Rock"),
    ],
)
def test_an_action_has_its_name_in_any_position(game, action, name):
    assert Words(find_game(game)).action(0, action) == name


@pytest.mark.parametrize(
    "game",
    [
        nim_with({"action_names": {"player_0": ["a", "b", "c"], "player_1": ["x", "y", "z"]}}),
        nim_with({"action_names": {1: "y"}}),
        nim_with(get_action_meanings=lambda self: ["x", "y", "z"]),
        nim_with(get_action_meanings=lambda self, agent: ["x", "ny"[int(agent[-1])], "z"]),
        nim_with(action_to_string=lambda self, agent, action: "xyz"[action]),
    ],
)
def test_every_way_to_name_actions_is_read_through_wrappers(game):
    assert Words(find_game(lambda: wrappers.BaseWrapper(game()))).action(1, 1) == "y"


def test_names_survive_a_conversion_between_forms():
    game = find_game(lambda: conversions.parallel_to_aec(rock_paper_scissors.env()))
    assert Words(game).action(1, 0) == "rock"


def test_a_name_that_depends_on_the_position_is_given_only_there():
    game = find_game(nim_with(action_to_string=lambda self, _, n: f"leave {self.stones - n - 1}"))
    assert Words(game).action(1, 0, started(game, 2)) == "leave 6"
    assert Words(game).action(1, 0) == "0"


def test_names_that_do_not_fit_are_a_fault_and_numbers_stand_in():
    game = find_game(nim_with({"action_names": ["one", "two"]}))
    with pytest.warns(UserWarning, match="2 names for 3 actions"):
        assert Words(game).action(0, 1) == "1"
    assert "2 names for 3 actions" in check_game(game).faults[0]


@given(st.integers(-5, 5), st.lists(st.text(), min_size=1, max_size=5))
def test_names_are_counted_from_the_start_of_the_space(start, given):
    names = ActionNames(spaces.Discrete(len(given), start=start), given)
    assert [names.of(start + index) for index in range(len(given))] == given


def test_elements_and_their_values_can_be_named():
    names = ActionNames(spaces.MultiDiscrete([2, 3]), {"jump": ["no", "yes"], "speed": None})
    assert names.of(np.array([1, 2])) == "jump: yes, speed: 2"


def test_a_seat_sees_its_own_die_alone():
    game = find_game("envs/liars_dice.py:env")
    games = started(game, 1)
    die = games.live(0).dice["player_1"] + 1
    assert Words(game).seen(1, games) == f"your die: {die}\nplayer_0 claims one 2"


def test_an_observation_is_written_out_by_field_without_its_mask():
    row = spaces.Box(0, 9, (2,))
    space = spaces.Dict(action_mask=row, hand=spaces.Tuple([spaces.Discrete(4), row]))
    observation = {"action_mask": np.ones(2), "hand": (3, np.float32([0.12345, 2]))}
    assert written_out(space, observation) == "hand[0]: 3\nhand[1]: [0.123 2.   ]"


@pytest.mark.parametrize(
    ("game", "moves", "cells"),
    [
        ("connect_four", [0, 0, 1, 1, 6, 6, 2, 2, 3], [[5, 0], [5, 1], [5, 2], [5, 3]]),
        ("connect_four", [0, 1, 1, 2, 3, 2, 2, 3, 6, 3, 3], [[2, 3], [3, 2], [4, 1], [5, 0]]),
        ("tictactoe", [0, 2, 1, 4, 8, 6], [[0, 2], [1, 1], [2, 0]]),
        ("hex", [2, 0, 4, 3, 6], [[0, 2], [1, 1], [2, 0]]),
    ],
)
def test_the_cells_that_won_are_marked(game, moves, cells):
    game = find_game(game, {"size": 3} if game == "hex" else {})
    assert not game.rules.board.marked(started(game, *moves[:-1]).live(0)).any()
    assert np.argwhere(game.rules.board.marked(started(game, *moves).live(0))).tolist() == cells


def test_a_declaration_overrides_the_guess_of_hidden_information():
    for game, hidden in [(nim.env, False), (lambda: nim_with(HIDDEN)(21), True)]:
        game = find_game(game)
        assert Traits.of(game, profile_game(game)).hidden_information == hidden
