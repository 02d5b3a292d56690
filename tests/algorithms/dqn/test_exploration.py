"""Exploration follows the gaps between the values of actions, however small they are."""

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Discrete

import gymleague
from gymleague.algorithms.dqn.exploration import mean_gap
from gymleague.training.run_folder import RunFolder


class SmallBonus(gymnasium.Env):
    """Each of the two actions pays 100, and the second pays 1 more."""

    observation_space = action_space = Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, 100.0 + action, True, False, {}


def test_the_gap_is_between_the_best_legal_action_and_the_average_one():
    q = np.float32([[1, 3, 99], [5, 0, 0], [-4, -1, -1]])
    masks = np.array([[1, 1, 0], [1, 0, 0], [1, 1, 1]], bool)
    assert mean_gap(q, masks) == pytest.approx((1 + 0 + 1) / 3)


# The gap is 0.01 in the value unit. By default the worse action is hardly taken but at random,
# which is in 2.5% of the moves. At a temperature of 0.05 the softmax takes it in 45%.
@pytest.mark.parametrize(("given", "worse"), [({}, 0.025), ({"learner.temperature": 0.05}, 0.45)])
def test_a_small_gap_decides_unless_a_temperature_is_given(tmp_path, given, worse):
    options = {"moves": 4000, "seed": 0, "workers": 0, "algorithm": "dqn"}
    gymleague.train(SmallBonus, tmp_path, settings=given, **options)
    last = [line["mean_return"] for line in RunFolder(tmp_path).metrics()[-25:]]
    assert 101 - np.mean(last) == pytest.approx(worse, abs=0.05)
