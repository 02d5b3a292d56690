"""What a target looks ahead to, in a game whose values are worked out by hand."""

import gymnasium
import pytest
from gymnasium.spaces import Discrete

import gymleague
from tests.support.action_values import action_values


class WaitThenChoose(gymnasium.Env):
    """The first action changes nothing. The second pays its own number, 0 or 1."""

    observation_space = action_space = Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        over = self.steps == 2
        return 1, float(over * action), over, False, {}


# So hot a softmax is uniform, which makes the choice worth a half, where the best is worth 1.
@pytest.mark.parametrize(("soft", "value"), [(True, 0.5), (False, 1.0)])
@pytest.mark.parametrize(
    "rows",
    [
        {"learner.trace": None, "learner.n_step": 1},
        {"learner.trace": 0.6, "replay.replay_ratio": 0},
    ],
)
def test_soft_targets_take_the_mean_value_and_others_the_best(tmp_path, rows, soft, value):
    settings = {"learner.soft_targets": soft, "learner.temperature": 1000, "learner.gamma": 1}
    settings |= rows | {"learner.batch_size": 32, "learner.learning_rate": 0.005}
    settings["training.games_at_once"] = 64
    gymleague.train(WaitThenChoose, tmp_path, moves=4000, seed=0, workers=0, settings=settings)
    player = gymleague.load(tmp_path)
    first, second = (action_values(player, step) for step in (0, 1))
    assert second == pytest.approx([0, 1], abs=0.05)
    assert first == pytest.approx([value, value], abs=0.05)
