"""Adapts a user's own player to the play loop."""

import copy
from typing import Any

import numpy as np

from gymleague.games.exits import as_error
from gymleague.games.spec import GameSpec
from gymleague.players.bots.faults import IllegalAction, fault_of, shown
from gymleague.players.bots.loading import Act, act_of
from gymleague.players.contract import Fault, Player, Turn


def remembers(player: Any) -> bool:
    """Return whether a player keeps state between moves. A user's does if it has `reset`."""
    return player.remembers if isinstance(player, Player) else hasattr(player, "reset")


class OutsidePlayer(Player):
    """Wraps a function `act(observation, info)`, or an object with that method.

    An object that has `reset` serves one slot at a time, and deep copies serve any further slots.
    The object may declare `deterministic = True`.
    """

    def __init__(self, spec: GameSpec, player: Any) -> None:
        super().__init__(spec)
        self.player = player
        self.remembers = remembers(player)
        self.batched = not self.remembers
        self.deterministic = getattr(player, "deterministic", False) is True
        self.forfeits = False
        """Whether an error, an exit or an illegal move forfeits the game instead of raising."""
        self._objects: list[tuple[Any, Act]] = []
        self._object_of: dict[int, int] = {}
        """The index in `_objects` of the object that serves each slot."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_objects": [], "_object_of": {}}

    def begin(self, slots: np.ndarray, rng: np.random.Generator) -> None:
        if self.remembers:
            # The games that start now no longer need their objects, whichever seats they had.
            seats = len(self.spec.agents)
            starting = set((slots // seats).tolist())
            self._object_of = {
                s: o for s, o in self._object_of.items() if s // seats not in starting
            }

    def choose(self, turn: Turn) -> np.ndarray:
        actions = self.no_actions(turn)
        for row, (slot, seat) in enumerate(
            zip(turn.slots.tolist(), turn.seats.tolist(), strict=True)
        ):
            seen = turn.view(row)
            try:
                action = self._ask(slot, *seen, self.spec.agents[seat])
                actions[row] = self._checked(turn, row, action)
            except (Exception, SystemExit) as error:
                if self.forfeits:
                    turn.resign(row, self._fault_of(error))
                elif isinstance(error, SystemExit):
                    raise as_error(error, "a player") from None
                else:
                    raise
        return actions

    def actor(self, slot: int) -> Act:
        """Return the `act` that serves a slot, resetting its object on first use in a game."""
        if not self._objects:
            self._objects.append((self.player, act_of(self.player)))
        if not self.remembers:
            return self._objects[0][1]
        if slot not in self._object_of:
            free = min({*range(len(self._objects) + 1)} - {*self._object_of.values()})
            if free == len(self._objects):
                self._objects.append((duplicate := copy.deepcopy(self.player), act_of(duplicate)))
            self._objects[free][0].reset()
            self._object_of[slot] = free
        return self._objects[self._object_of[slot]][1]

    def _ask(self, slot: int, observation: Any, info: dict[str, Any], agent: str) -> Any:
        return self.actor(slot)(observation, info, agent)

    def _fault_of(self, error: BaseException) -> Fault:
        return fault_of(error)

    def _checked(self, turn: Turn, row: int, action: Any) -> Any:
        actions = self.spec.groups[turn.group].actions
        try:
            encoded = actions.encode(action)
        except (ValueError, TypeError):
            encoded = None
        if encoded is None or not actions.legal(turn.masks[row][None], np.array([encoded]))[0]:
            raise IllegalAction(self.spec, turn, row, shown(action))
        return encoded
