"""Players whose moves a test can foresee."""

import threading

import numpy as np
import torch

from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.players.saved import save_player


def leftmost(observation, info):
    return int(np.argmax(observation["action_mask"]))


def first(observation, info):
    return 0


go_on = threading.Event()


def pondering(observation, info):
    """Thinks until the test lets it go on."""
    assert go_on.wait(60)
    return leftmost(observation, info)


def broken(observation, info):
    raise KeyError("<b>lost</b>")


class Counting:
    """Plays column 0, 1, 2, ... whatever happens, so any memory shared between games shows."""

    def reset(self):
        self.moves = 0

    def act(self, observation, info):
        self.moves += 1
        return self.moves - 1


counting = Counting()


def save_untrained(path, game, seed=0, frames=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(seed)
        network = QPolicy(game.spec, 0, [16], frames, None)
        for weights in network.parameters():
            weights.normal_(0, 0.2)
    save_player(path, game.spec, "dqn", {"main-0001": [network]})
    return str(path)
