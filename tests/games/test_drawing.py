"""Games whose observations are blank, always or unless they are rendered."""

from typing import ClassVar

import gymnasium as gym
import numpy as np
import pytest
from pettingzoo import ParallelEnv
from pettingzoo.utils import parallel_to_aec

import gymleague
from gymleague.games.inspection import worker_trial
from gymleague.games.inspection.profile import profile_game
from gymleague.nn.inputs import ScaledInputs


class Lamp(gym.Env):
    """One half of a picture is lit, from step `lit_from` on, and naming it pays."""

    metadata: ClassVar = {"render_modes": ["rgb_array"]}
    observation_space = gym.spaces.Box(0, 255, (32, 32, 1), np.uint8)
    action_space = gym.spaces.Discrete(2)

    def __init__(self, render_mode=None, lazy=True, lit_from=0):
        self.render_mode, self.lit_from = render_mode, lit_from
        self.draws = render_mode or not lazy

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.picture(), {}

    def step(self, action):
        reward, self.steps = float(action == self.half), self.steps + 1
        return self.picture(), reward, self.steps == 4, False, {}

    def picture(self):
        self.half, picture = int(self.np_random.integers(2)), np.zeros((32, 32, 1), np.uint8)
        if self.draws and self.steps >= self.lit_from:
            picture[16 * self.half :][:16] = 255
        return picture


class Lamps(ParallelEnv):
    metadata: ClassVar = Lamp.metadata
    possible_agents: ClassVar = ["one"]

    def __init__(self, render_mode=None):
        self.lamp, self.render_mode = Lamp(render_mode), render_mode

    def observation_space(self, agent):
        return Lamp.observation_space

    def action_space(self, agent):
        return Lamp.action_space

    def reset(self, seed=None, options=None):
        self.agents = ["one"]
        return tuple({"one": part} for part in self.lamp.reset(seed=seed))

    def step(self, actions):
        outcome = self.lamp.step(actions["one"])
        self.agents = [] if outcome[2] else self.agents
        return tuple({"one": part} for part in outcome)


def in_turns(render_mode=None):
    return parallel_to_aec(Lamps(render_mode))


def vector(num_envs, render_mode=None):
    return gym.vector.SyncVectorEnv([lambda: Lamp(render_mode)] * num_envs)


class NoScreen(Lamp):
    def __init__(self, render_mode=None):
        if render_mode:
            raise RuntimeError("no display")
        super().__init__(lazy=False, lit_from=1)


@pytest.mark.parametrize("game", [Lamp, Lamps, in_turns, vector])
def test_a_game_that_draws_only_while_rendered_is_rendered(game):
    with pytest.warns(UserWarning, match='made with render_mode="rgb_array"'):
        profile = profile_game(gymleague.find_game(game))
    assert not profile.blank
    assert (profile.observations[0].mean(axis=1) == 127.5).all()


@pytest.mark.parametrize("game", [Lamp, vector])
def test_such_a_game_is_learned(tmp_path, game):
    with pytest.warns(UserWarning, match="only while it is rendered"):
        result = gymleague.train(game, tmp_path, moves=3000, seed=0, workers=0)
    assert result.evaluation.mean_return == 4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("args", [{"lazy": False}, {"lazy": False, "lit_from": 3}])
def test_a_game_that_draws_anyway_is_left_alone(args):
    game = gymleague.find_game(Lamp, args)
    assert game.make.args == args and not profile_game(game).blank


def test_a_game_that_begins_in_the_dark_need_not_be_able_to_render():
    assert not profile_game(gymleague.find_game(NoScreen)).blank


def test_a_picture_that_never_changes_is_a_fault_and_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(worker_trial, "worker_faults", lambda game: [])
    dark = {"game_args": {"render_mode": None}}
    [fault] = gymleague.check(Lamp, **dark).faults
    assert "same picture" in fault
    with pytest.warns(UserWarning, match="same picture"):
        gymleague.train(Lamp, tmp_path, moves=200, seed=0, workers=0, **dark)


def test_blank_samples_leave_a_later_picture_within_range():
    network = ScaledInputs(gymleague.find_game(Lamp, {"lazy": False}).spec, 0, 1)
    network.fit_inputs(np.zeros((8, 32 * 32), np.uint8))
    assert float(255 * network.gain) == pytest.approx(1)
