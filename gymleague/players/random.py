"""The baseline that every game has."""

import numpy as np

from gymleague.games.sampling import pick_legal
from gymleague.players.contract import Player, Turn


class RandomPlayer(Player):
    """Plays each legal action equally often."""

    def choose(self, turn: Turn) -> np.ndarray:
        return pick_legal(turn.masks, turn.rng.random(len(turn.masks)))
