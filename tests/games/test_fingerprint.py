import itertools
import json
import os
import random

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

from gymleague.games.inspection import fingerprint
from gymleague.games.inspection.fingerprint import changed_rules, rules_fingerprint
from gymleague.games.lookup import find_game


class Walk(gymnasium.Env):
    """A chaotic map, pushed by the actions, which pays at its end."""

    observation_space, action_space = Box(-9, 9, (1,)), Discrete(3)

    def __init__(self, prize=1.0, length=60, rate=3.9, banned=2, noise=0.0, draw=None):
        self.prize, self.length, self.rate, self.banned = prize, length, rate, banned
        self.noise, self.draw = noise, draw

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.time = 0.1 + 0.8 * (self.draw or self.np_random.random)(), 0
        return self.seen()

    def seen(self):
        return np.float32([self.x]), {"action_mask": np.arange(3) != self.banned}

    def step(self, action):
        self.x = (self.rate - action / 100) * self.x * (1 - self.x) * (1 + self.noise)
        self.time += 1
        over = self.time == self.length
        observation, info = self.seen()
        return observation, self.prize * over * (1 + (self.x > 0.5)), over, False, info


@pytest.fixture(autouse=True)
def no_worker(request, monkeypatch):
    """Only one test pays for the second opinion of another process."""
    if "process" not in request.node.name:
        monkeypatch.setattr(fingerprint, "_differs_in_a_worker", lambda *_: False)


def walk(**arguments):
    return find_game(lambda: Walk(**arguments))


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        ({}, None),
        ({"prize": 1.01}, "its rewards"),
        ({"length": 61}, "when its games end"),
        ({"rate": 3.89}, "what its seats observe"),
        ({"banned": 1}, "its legal moves"),
        ({"noise": 1e-7}, None),  # As on another CPU; it grows until other prizes are won.
        ({"noise": 1e-15}, None),
    ],
)
def test_an_edit_is_named_and_float_noise_is_not(edit, named):
    stored = json.loads(json.dumps(rules_fingerprint(walk())))
    found = changed_rules(stored, walk(**edit))
    assert found is None if named is None else found.startswith(named)


def test_a_long_game_is_followed_to_its_prize():
    stored = rules_fingerprint(walk(length=300))
    assert changed_rules(stored, walk(length=300, prize=2)) == "its rewards"


def test_other_games_differ():
    stored = rules_fingerprint(find_game("tictactoe"))
    assert stored == rules_fingerprint(find_game("tictactoe"))
    assert changed_rules(stored, walk()) == "its seats or their spaces"


def test_a_game_that_draws_from_the_global_generator_is_checked_and_leaves_it_alone():
    game = walk(draw=random.random)
    before, stored = random.getstate(), rules_fingerprint(game)
    assert random.getstate() == before
    random.random()
    assert changed_rules(stored, walk(draw=random.random)) is None
    assert changed_rules(stored, walk(draw=random.random, prize=2)) == "its rewards"


def test_a_game_that_ignores_its_seed_raises_no_alarm():
    game = walk(draw=np.random.default_rng(0).random)
    assert changed_rules(rules_fingerprint(game), game) is None


def test_chance_that_hid_from_the_fingerprint_raises_no_alarm():
    prizes = itertools.chain([1, 1, 1], itertools.cycle([2, 2, 2, 1]))
    game = find_game(lambda: Walk(prize=next(prizes), length=2))
    stored = rules_fingerprint(game)
    assert stored["play"] and changed_rules(stored, game) is None


def test_a_game_that_goes_another_way_in_each_process_raises_no_alarm():
    def by_process(offset):
        return find_game(lambda: Walk(draw=lambda: (os.getpid() + offset) * 0.618 % 1))

    assert changed_rules(rules_fingerprint(by_process(0.5)), by_process(0)) is None
    assert changed_rules(rules_fingerprint(walk()), walk(banned=0)) == "its legal moves"


def test_a_slow_game_is_compared_as_far_as_it_was_played(monkeypatch):
    whole = rules_fingerprint(walk())
    with monkeypatch.context() as patch:
        patch.setattr(fingerprint, "MAX_SECONDS", 0.0)
        start = rules_fingerprint(walk())
        assert changed_rules(whole, walk()) is None
    assert len(start["play"]) < len(whole["play"]) / 10
    assert changed_rules(start, walk()) is None
    assert changed_rules(start, walk(rate=3.8)) == "what its seats observe"
