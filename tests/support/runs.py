"""Small training runs, and what a test reads from them."""

import numpy as np

from gymleague.players.saved import PLAYER
from gymleague.storage import read_tree
from gymleague.training.run_folder import RunFolder

QUICK_PPO = {
    "learner.hidden": [32],
    "learner.learning_rate": 0.01,
    "learner.batch_size": 128,
    "ppo.epochs": 2,
    "ppo.rollout": 128,
    "training.games_at_once": 32,
    "training.epoch_moves": 500,
    "league.phase_moves": 1000,
}


def stop_after(training, epochs):
    for status in training:
        if status.epoch == epochs:
            break


def weights(folder):
    """Every learner's weights at the last checkpoint, then the delivered player's."""
    learners = RunFolder(folder).checkpoint()["trainer"]["learners"]
    networks = [policy for learner in learners for policy in learner["policies"]]
    for groups in read_tree(folder / "player.safetensors", PLAYER)["snapshots"].values():
        networks += groups
    return np.concatenate([array.ravel() for network in networks for array in network.values()])
