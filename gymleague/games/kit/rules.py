"""`Rules`, the class with which users declare a compiled game."""

from dataclasses import dataclass

from pettingzoo import AECEnv

from gymleague.games.kit.definition import RulesDefinition


@dataclass(frozen=True, kw_only=True, eq=False)
class Rules(RulesDefinition):
    """A turn-based game, as functions on one game's state: `state_size` int64 values.

    The functions, and all that they call, are compiled by numba and need no decorator. Every
    array that one of them fills arrives zeroed. All chance comes from `roll(dice, sides)`.
    """

    def env(self, render_mode: str | None = None) -> AECEnv:
        """Return the game as a PettingZoo AEC environment."""
        from gymleague.games.kit.env import wrapped_env  # Declaring rules must not import numba.

        return wrapped_env(self, render_mode)
