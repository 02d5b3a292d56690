"""Frozen opponents hold back in some training games of continuous control."""

from typing import ClassVar

import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo import ParallelEnv

import gymleague
from gymleague.arena.loop import PlayLoop
from gymleague.players.contract import Player
from gymleague.training.rollout.restraint import Restraint
from gymleague.training.run_folder import RunFolder

STEPS = 10


class Levers(ParallelEnv):
    """Each step pays a seat the difference between its lever, from 2 to 6, and its rival's."""

    metadata: ClassVar = {"name": "levers", "teams": "apart"}
    possible_agents: ClassVar = ["a", "b"]

    def observation_space(self, agent):
        return spaces.Box(0, 1, (1,))

    def action_space(self, agent):
        return spaces.Box(2, 6, (1,))

    def reset(self, seed=None, options=None):
        self.agents, self.steps = ["a", "b"], 0
        return dict.fromkeys("ab", np.zeros(1, np.float32)), {"a": {}, "b": {}}

    def step(self, actions):
        self.steps, lead = self.steps + 1, float(actions["a"][0] - actions["b"][0])
        self.agents = self.agents * (self.steps < STEPS)
        seen = dict.fromkeys("ab", np.float32([self.steps / STEPS]))
        flags = dict.fromkeys("ab", not self.agents), dict.fromkeys("ab", False)
        return seen, {"a": lead, "b": -lead}, *flags, {"a": {}, "b": {}}


class Overshoots(Player):
    def choose(self, turn):
        return np.full((len(turn.slots), 1), 9, np.float32)


def played(rival, games=600):
    """Return the actions of a learner and a rival ([B, T, 2]), and the games at full strength."""
    game, every = gymleague.find_game(Levers), np.arange(games)
    with game.open(games) as batch:
        loop = PlayLoop(batch, lambda _: Overshoots(game.spec), np.random.default_rng(0))
        restraint = Restraint(loop, 0.4, STEPS, learners=1)
        loop.start(every, np.tile([0, rival], (games, 1)), every)
        for _ in range(STEPS):
            loop.decide()
            restraint.apply()
            loop.advance()
    return loop.history[:, :STEPS, :, 0], np.isin(every, restraint.at_full_strength(every))


def test_a_frozen_rival_keeps_one_gentler_action_for_a_while_in_its_share_of_games():
    actions, full = played(rival=1)
    assert (actions[..., 0] == 9).all() and (actions[full] == 9).all()
    assert full.mean() == pytest.approx(0.6, abs=0.06)
    held = actions[~full, :, 1]
    first, gentle = held[:, :1], held < 9
    # Evenly between the middle of the range and its top, and for 1 to 10 steps.
    assert first.min() >= 4 and first.max() <= 6 and first.mean() == pytest.approx(5, abs=0.12)
    assert ((held == first) | ~gentle).all() and (np.diff(gentle.astype(int)) <= 0).all()
    assert gentle.sum(axis=1).mean() == pytest.approx(5.5, abs=0.6)


def test_a_learner_never_holds_back():
    actions, full = played(rival=0)
    assert (actions == 9).all() and full.all()


@pytest.mark.parametrize(("league", "share"), [("uniform", 0.5), ("psro", 0)])
def test_such_games_count_in_no_result_and_best_responses_meet_none(tmp_path, league, share):
    settings = {"league.preset": league, "league.phase_moves": 400, "league.evaluation": 0.01}
    result = gymleague.train(Levers, tmp_path, moves=8000, seed=0, workers=0, settings=settings)
    counted = sum(sum(line["opponents"].values()) for line in RunFolder(tmp_path).metrics())
    assert counted / result.games == pytest.approx(1 - share, abs=0.1 * share + 0.05)
