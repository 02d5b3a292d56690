"""Finds Gymnasium wrappers whose running statistics make each copy of a game differ."""

from contextlib import closing

from gymnasium.wrappers import NormalizeObservation, NormalizeReward

from gymleague.games.adapters.base import AdaptedGame
from gymleague.games.adapters.factories import Factory
from gymleague.games.contract import Game

REMEDY = "remove the wrapper, since gymleague scales these itself and keeps the scale with the run"


def running_wrappers(game: Game) -> list[str]:
    """Return a fault for each normalising wrapper around the game that is not frozen."""
    if not (isinstance(game, AdaptedGame) and isinstance(game.make, Factory)):
        return []
    faults = []
    with closing(game.make()) as env:
        layer = env
        while layer is not None:
            if (
                isinstance(layer, NormalizeObservation | NormalizeReward)
                and layer.update_running_mean
            ):
                what = "observations" if isinstance(layer, NormalizeObservation) else "rewards"
                faults.append(
                    f"{type(layer).__name__} scales {what} by statistics that differ in each copy "
                    "of the game and are not saved with the player"
                )
            layer = vars(layer).get("env")
    return faults
