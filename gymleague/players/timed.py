"""Measures the time that a player takes over its moves."""

import time

import numpy as np

from gymleague.players.bots.process import BotProcess
from gymleague.players.contract import Player, Turn
from gymleague.players.outside import OutsidePlayer

COMPILING_SECONDS = 0.05
"""A built-in player's first turn is taken for compilation, and not timed, if it lasts this long."""


class TimedPlayer(Player):
    """Counts a player's moves and the seconds that it takes over them."""

    def __init__(self, player: Player) -> None:
        super().__init__(player.spec)
        self._player, self.batched = player, player.batched
        self._seconds, self._moves = 0.0, 0
        self._ready = isinstance(player, OutsidePlayer)

    def begin(self, slots: np.ndarray, rng: np.random.Generator) -> None:
        self._player.begin(slots, rng)

    def choose(self, turn: Turn) -> np.ndarray:
        began = time.perf_counter()
        actions = self._player.choose(turn)
        seconds = time.perf_counter() - began
        if self._ready or seconds < COMPILING_SECONDS:
            self._seconds, self._moves = self._seconds + seconds, self._moves + len(actions)
        self._ready = True
        return actions

    def take_time(self) -> tuple[float, int]:
        """Return the seconds and moves since the last call. A bot's process times itself."""
        if isinstance(self._player, BotProcess):
            return self._player.take_time()
        taken, self._seconds, self._moves = (self._seconds, self._moves), 0.0, 0
        return taken

    def close(self) -> None:
        """End the player's process, if it has one."""
        if isinstance(self._player, BotProcess):
            self._player.close()
