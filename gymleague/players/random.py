"""The random player, which is a baseline for every game."""

import numpy as np

from gymleague.algorithms.advice import Advice
from gymleague.players.contract import Player, Turn


class RandomPlayer(Player):
    """Picks uniformly among the legal actions."""

    def choose(self, turn: Turn) -> np.ndarray:
        actions = self.spec.groups[turn.group].actions
        return actions.sample(turn.masks, turn.rng.random(len(turn.masks)))

    def advice(self, turn: Turn) -> Advice | None:
        if not self.spec.groups[turn.group].actions.count:
            return None
        return Advice(turn.masks / turn.masks.sum(axis=1, keepdims=True))
