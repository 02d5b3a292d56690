"""Team rewards and episode ends, as a learner sees them."""

from collections.abc import Sequence

import numpy as np

from gymleague.games.contract import GameBatch
from gymleague.games.teams import side_of_seats
from gymleague.stateful import Stateful


class TeamCredit(Stateful):
    """Gives each seat its team's mean reward. A seat that terminates early stays in its episode
    until the game ends, so that its last decision is credited with the team's later rewards."""

    saved = ("_out", "_worth")

    def __init__(self, games: GameBatch, sides: Sequence[Sequence[int]], discount: float) -> None:
        self._games, self._discount = games, discount
        side_of = side_of_seats(sides)
        self._mates = np.float32(side_of[:, None] == side_of)  # [P, P]
        self._mean = self._mates / self._mates.sum(axis=0)  # [P, P]
        self._has_mates = self._mates.sum(axis=0) > 1  # [P] bool
        self._out = np.zeros(games.acting.shape, np.bool_)  # [B, P] bool
        self._worth = np.ones(games.acting.shape, np.float32)  # [B, P], each seat's discount so far

    def clear(self, slots: np.ndarray) -> None:
        """Reset the slots that are starting a game."""
        self._out.ravel()[slots], self._worth.ravel()[slots] = False, 1

    def settle(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the last step's rewards ([B, P] float32) and terminations ([B, P] bool)."""
        games = self._games
        rewards = games.reward @ self._mean * self._worth
        self._out |= games.terminated
        ended = self._out & ~(games.acting.any(axis=1, keepdims=True) & self._has_mates)
        self._out &= ~ended
        if self._out.any():
            # The discount applies once per decision of all the remaining teammates.
            left = np.maximum(~self._out @ self._mates, 1)
            self._worth *= np.where(
                self._out, self._discount ** (games.acting @ self._mates / left), 1
            )
        return rewards, ended
