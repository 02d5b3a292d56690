"""Tries a game in a real worker, where it is imported and made afresh as it is in training."""

import numpy as np

from gymleague.errors import GameError, InputError
from gymleague.games.contract import Game
from gymleague.games.inspection.survey import random_actions
from gymleague.games.sharded import open_games


def worker_faults(game: Game) -> list[str]:
    """Return a fault, with its fix, if a worker cannot make the game, reset it and step it."""
    try:
        with open_games(game, 1, workers=1) as games:
            games.reset(np.zeros(1, np.int64), np.zeros(1, np.int64))
            games.step(random_actions(games, np.full(games.acting.shape, 0.5)))
    except (GameError, InputError) as error:
        cause = str(error).splitlines()[-1]
        return [
            f"it fails in a worker ({cause}); let the factory build all that the game needs in a "
            "fresh process, or use --workers 0"
        ]
    return []
