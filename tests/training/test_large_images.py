"""An image that the network subsamples is stored subsampled, and nothing else changes."""

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import gymleague
from gymleague import Training
from gymleague.storage import Format, write_tree
from gymleague.training.formats import CHECKPOINT
from gymleague.training.run_folder import RunFolder
from tests.support.runs import stop_after, weights
from tests.support.tiny_games import Treadmill

SHAPE, KEPT = (200, 50, 3), (67, 17, 3)
MOVES = 400
LEARNERS = {
    "dqn": {"replay.capacity": 256, "learner.batch_size": 16},
    "ppo": {"ppo.rollout": 96, "ppo.epochs": 1, "training.games_at_once": 8},
}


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


def start(folder, algorithm, settings):
    settings = settings | LEARNERS[algorithm] | {"training.epoch_moves": 50, "learner.hidden": [8]}
    return Training(Static, folder, moves=MOVES, seed=0, algorithm=algorithm, settings=settings)


def widen_images(node):
    """Put each stored image back among the pixels that no network reads. Returns their number."""
    if not isinstance(node, dict | list):
        return 0
    count = 0
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(child, np.ndarray) and child.dtype == np.uint8 and child.ndim == 2:
            whole = np.full((len(child), *SHAPE), 255, np.uint8)
            whole[:, ::3, ::3] = child.reshape(len(child), *KEPT)  # Fails if it was stored whole.
            node[key], count = whole.reshape(len(child), np.prod(SHAPE)), count + len(child)
        count += widen_images(child)
    return count


def test_the_snapshots_of_a_learner_that_mixes_play_on_large_images(tmp_path):
    settings = LEARNERS["dqn"] | {"learner.mixing": True, "learner.hidden": [8]}
    settings["league.solver"] = "returns"
    gymleague.train(Static, tmp_path, moves=MOVES, seed=0, settings=settings)
    member = gymleague.load(tmp_path).members[-1][1]
    assert member.policies[0].perturbation
    assert member.act(*Static().reset(seed=0)) in (0, 1)


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [("dqn", {"learner.precision": "fp32"}), ("dqn", {"learner.precision": "bf16"}), ("ppo", {})],
    ids=["dqn-fp32", "dqn-bf16", "ppo"],
)
def test_a_run_that_stored_whole_images_goes_on_to_the_same_weights(tmp_path, algorithm, settings):
    start(tmp_path / "unbroken", algorithm, settings).finish()
    stop_after(start(old := tmp_path / "old", algorithm, settings), epochs=1)
    # The checkpoint is rewritten, since a run that played on whole images would differ already:
    # bfloat16 is used only for inputs above a certain size.
    checkpoint = RunFolder(old).checkpoint()
    assert widen_images(checkpoint["trainer"]["sampler"])
    assert widen_images(checkpoint["trainer"]["learners"])
    version_2 = Format(CHECKPOINT.kind, CHECKPOINT.migrations[:1])
    write_tree(max((old / "checkpoints").iterdir()), version_2, checkpoint)
    gymleague.resume(old, game=Static)
    assert np.array_equal(weights(old), weights(tmp_path / "unbroken"))
