"""A user's own player, made fit for the play loop."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from gymleague.errors import GameError
from gymleague.games.spec import GameSpec
from gymleague.players.contract import RESIGN, Player, Turn


class OutsidePlayer(Player):
    """Wraps an object with `act(observation, info)`, or a function of those two.

    An object with `reset` is taken to remember its game, so each slot that it fills has an object
    to itself: the original first, deep copies after that.
    """

    def __init__(self, spec: GameSpec, player: Any) -> None:
        super().__init__(spec)
        self.player = player
        self.stateful = hasattr(player, "reset")
        self.on_fault: Callable[[int, Exception], None] | None = None
        """If set, it is told of an error or an illegal move, and the slot resigns."""
        self._objects: dict[int, Any] = {}

    def begin(self, slots: np.ndarray, rng: np.random.Generator) -> None:
        if self.stateful:
            # The games that start now no longer need their objects, whichever seats they had.
            seats = len(self.spec.agents)
            starting = set((slots // seats).tolist())
            self._objects = {s: o for s, o in self._objects.items() if s // seats not in starting}

    def choose(self, turn: Turn) -> np.ndarray:
        actions = np.full(len(turn.slots), RESIGN)
        for row, slot in enumerate(turn.slots.tolist()):
            seen = turn.view(row)
            try:
                actions[row] = self._legal_index(turn, row, self._actor(slot)(*seen))
            except Exception as error:
                if self.on_fault is None:
                    raise
                self.on_fault(slot, error)
        return actions

    def _actor(self, slot: int) -> Callable[[Any, dict[str, Any]], Any]:
        if not self.stateful:
            return getattr(self.player, "act", self.player)
        if slot not in self._objects:
            taken = any(other is self.player for other in self._objects.values())
            self._objects[slot] = copy.deepcopy(self.player) if taken else self.player
            self._objects[slot].reset()
        return self._objects[slot].act

    def _legal_index(self, turn: Turn, row: int, action: Any) -> int:
        actions = self.spec.groups[turn.group].actions
        try:
            index = actions.encode(action)
        except ValueError:
            index = None
        if index is None or not turn.masks[row, index]:
            legal = [actions.decode(i) for i in np.flatnonzero(turn.masks[row])[:20].tolist()]
            raise GameError(
                f"a player chose the illegal action {action!r} as "
                f"{self.spec.agents[turn.seats[row]]} in {self.spec.name}; "
                f"it must follow the action mask, which allows {', '.join(map(str, legal))}"
            )
        return index
