import itertools
import re
import threading

import numpy as np
import pytest
from gymnasium.spaces import Box
from gymnasium.wrappers import NormalizeObservation, NormalizeReward, TimeLimit

from gymleague.games.adapters.gymnasium import GymnasiumAdapter
from gymleague.games.compiled.catalog import COMPILED
from gymleague.games.inspection.conformance import check_game
from gymleague.games.lookup import find_game
from tests.support.scripted_games import AtOnce, Beat, Solo, Turns

END = [Beat(), Beat(), Beat(terminated="ab")]
COMINGS_AND_GOINGS = [
    Beat({"b": 1}, terminated="b", then="c"),
    Beat(joins="d", then="d"),
    Beat({"d": 1}, terminated="ac", truncated="d"),
]


@pytest.mark.parametrize("name", COMPILED)
def test_compiled_games_conform(name):
    assert check_game(find_game(name)).faults == []


@pytest.mark.parametrize(
    ("game", "mask"),
    [
        ("connect_four_v3", "observation"),
        ("rps_v2", None),
        ("simple_adversary_v3", None),
        ("CartPole-v1", None),
        ("Blackjack-v1", None),
        ("Taxi-v4", "info"),
        ("Pendulum-v1", None),
        ("openspiel:leduc_poker", "observation"),
        ("openspiel:goofspiel", "observation"),
        ("openspiel:negotiation", "observation"),
        ("openspiel:catch", "observation"),
        (lambda: Turns(COMINGS_AND_GOINGS, "abc"), None),
        (lambda: AtOnce(COMINGS_AND_GOINGS, "abc"), None),
    ],
)
def test_every_adapter_conforms(game, mask):
    checked = check_game(find_game(game, compiled=False, action_bins=3))
    assert (checked.faults, checked.mask) == ([], mask)


class Raising(Solo):
    def step(self, action):
        return super().step(1 // (2 - action))


class Forgetful(Turns):
    def _accumulate_rewards(self):
        pass


def unseeded():
    noise = np.random.default_rng().random()
    return Solo(END, show=lambda clock, agent, seen: (seen + noise, {}))


def sharing_an_array(scratch=np.zeros(2, np.float32), count=itertools.count()):  # noqa: B008
    return Solo(END, show=lambda *_: (np.add(0, [next(count), 0], out=scratch), {}))


@pytest.mark.parametrize(
    ("game", "fault"),
    [
        (unseeded, "the seed is ignored"),
        (lambda: Solo(END, sees=Box(0, 1, (2,))), "outside its space: element 0 is 2, not from 0"),
        (lambda: AtOnce([]), "no game ended within 50 steps.*game.max_steps"),
        (lambda: Raising(END), r"legal action raised ZeroDivisionError.*test_conformance.py, line"),
        (lambda: Solo([Beat({"a": np.nan})]), "step 1: the reward is nan"),
        (lambda: Forgetful([Beat({"b": 1}, "ab")]), r"last\(\) gives b a reward of 0"),
        (sharing_an_array, "changed before it moved"),
        (lambda lock=threading.Lock(): Solo(END), "cannot be sent to a worker"),  # noqa: B008
    ],
)
def test_each_fault_is_found_with_its_fix(game, fault):
    [found] = check_game(find_game(game, max_steps=50)).faults
    assert re.search(fault, found) and "; " in found


def test_the_suite_fails_an_adapter_that_loses_a_flag():
    class Careless(GymnasiumAdapter):
        def step(self, actions, moving=None):
            super().step(actions, moving)
            self.terminated.fill(False)

    game = find_game(lambda: Solo(END))
    game.adapter = Careless
    assert "got no flag" in check_game(game).faults[0]


@pytest.mark.parametrize("wrapper", [NormalizeObservation, NormalizeReward])
def test_a_wrapper_with_running_statistics_is_named(wrapper):
    game = find_game(lambda: TimeLimit(wrapper(Solo([Beat({"a": 1})] * 3)), 3))
    [fault] = check_game(game).faults
    assert fault.startswith(wrapper.__name__) and "; remove the wrapper" in fault


def test_a_reset_that_leaves_something_of_the_last_game_only_warns():
    class Sticky(Solo):
        last = 0

        def reset(self, seed=None, options=None):
            return np.float32([self.last, 0]), {}

        def step(self, action):
            self.last += action
            return np.zeros(2, np.float32), 0, True, False, {}

    with pytest.warns(UserWarning, match="reset leaves something"):
        assert not check_game(find_game(lambda: Sticky([]))).faults
