"""An image that the network subsamples is stored subsampled, and nothing else changes."""

import numpy as np
import pytest
import safetensors.numpy
from gymnasium.spaces import Box, Discrete

import gymleague
from gymleague import Training
from gymleague.algorithms.contract import Policy
from gymleague.training.run_folder import RunFolder
from tests.support.tiny_games import Treadmill

SHAPE, KEPT = (200, 50, 3), 67 * 17 * 3
MOVES = 400
LEARNERS = {
    "dqn": {"replay.capacity": 256, "learner.batch_size": 16},
    "ppo": {"ppo.rollout": 96, "ppo.epochs": 1},
}
every_learner = pytest.mark.parametrize("algorithm", LEARNERS)


class Static(Treadmill):
    """Shows noise, so that every pixel counts."""

    observation_space = Box(0, 255, SHAPE, np.uint8)
    action_space = Discrete(2)

    def reset(self, seed=None, options=None):
        self.rng = np.random.default_rng(seed)
        return self.picture(), super().reset()[1]

    def step(self, action):
        return self.picture(), float(action), *super().step(action)[2:]

    def picture(self):
        return self.rng.integers(256, size=SHAPE, dtype=np.uint8)


def start(folder, algorithm):
    settings = LEARNERS[algorithm] | {"training.epoch_moves": 50, "learner.hidden": [8]}
    return Training(Static, folder, moves=MOVES, seed=0, algorithm=algorithm, settings=settings)


def weights(folder):
    tensors = safetensors.numpy.load_file(RunFolder(folder).player_file)
    return np.concatenate([tensors[name].ravel() for name in sorted(tensors)])


def stored_width(folder):
    (recorder,) = RunFolder(folder).checkpoint()["trainer"]["sampler"]["recorders"]
    return recorder["builders"][0]["columns"]["observation"].shape[1]


def test_the_snapshots_of_a_learner_that_mixes_play_on_large_images(tmp_path):
    settings = LEARNERS["dqn"] | {"learner.mixing": True, "learner.hidden": [8]}
    settings["league.solver"] = "returns"
    gymleague.train(Static, tmp_path, moves=MOVES, seed=0, settings=settings)
    member = gymleague.load(tmp_path).members[-1][1]
    assert member.policies[0].perturbation
    assert member.act(*Static().reset(seed=0)) in (0, 1)


@every_learner
def test_a_run_that_stored_whole_images_goes_on_to_the_same_weights(
    tmp_path, monkeypatch, algorithm
):
    start(tmp_path / "narrow", algorithm).finish()
    with monkeypatch.context() as patch:
        patch.setattr(Policy, "narrowed", lambda _, observations: observations)
        whole = start(tmp_path / "whole", algorithm)
        for status in whole:
            if status.epoch == 3:
                break
    assert stored_width(tmp_path / "whole") == np.prod(SHAPE)
    gymleague.resume(tmp_path / "whole", game=Static)
    assert stored_width(tmp_path / "whole") == stored_width(tmp_path / "narrow") == KEPT
    assert np.array_equal(weights(tmp_path / "whole"), weights(tmp_path / "narrow"))
