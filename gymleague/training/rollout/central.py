"""The extra input of a central critic, beyond the acting seat's observation."""

import numpy as np

from gymleague.games.contract import GameBatch
from gymleague.stateful import Stateful


class CentralView(Stateful):
    """Provides the game's `state()`, or else every seat's latest observation, concatenated."""

    saved = ("_latest",)

    def __init__(self, games: GameBatch, by_state: bool) -> None:
        self._games, self._by_state = games, by_state
        self._latest = [  # by group, each [B, the group's seats, D]
            np.zeros((games.size, len(group.seats), group.width), np.float32)
            for group in games.spec.groups
            if not by_state
        ]

    def clear(self, slots: np.ndarray) -> None:
        """Clear the stored observations of the games that these slots are starting."""
        for table in self._latest:
            table[slots // len(self._games.spec.agents)] = 0

    def note(self) -> None:
        """Store the current observations. A terminated seat's observation becomes zeros."""
        games = self._games
        for group, table, seen in zip(
            games.spec.groups, self._latest, games.observations, strict=False
        ):
            current = (games.acting | games.truncated)[:, group.seats]
            table[games.terminated[:, group.seats]] = 0
            table[current] = seen[:, group.seats][current]

    def of(self, slots: np.ndarray) -> np.ndarray:
        """Return the central critic's input for each slot's game: [N, S] float32."""
        which = slots // len(self._games.spec.agents)
        if not self._by_state:
            return np.hstack([table[which].reshape(len(which), -1) for table in self._latest])
        distinct, rows = np.unique(which, return_inverse=True)
        states = self._games.global_states(distinct)
        assert states is not None
        return states[rows]
