"""A player that draws one of several players for each game."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gymleague.algorithms.advice import Advice
from gymleague.games.spec import GameSpec
from gymleague.players.contract import Player, Turn, by_value
from gymleague.players.memory import with_room


class Mixture(Player):
    """Draws a member by weight at the start of a game; all its seats in that game follow it."""

    remembers = True

    def __init__(
        self, spec: GameSpec, members: Sequence[tuple[float, Player]], seed: int | None = None
    ) -> None:
        super().__init__(spec, seed)
        self._members = list(members)
        self._weights = np.array([weight for weight, _ in members])  # [K] float64
        self._drawn = np.zeros(0, np.int64)  # [slots] int64

    @property
    def members(self) -> list[tuple[float, Player]]:
        return list(self._members)

    def begin(self, slots: np.ndarray, rng: np.random.Generator) -> None:
        games, game_of = np.unique(slots // len(self.spec.agents), return_inverse=True)
        drawn = rng.choice(len(self._members), len(games), p=self._weights)[game_of]
        self._drawn = with_room(self._drawn, slots)
        self._drawn[slots] = drawn
        for member, rows in by_value(drawn):
            self._members[member][1].begin(slots[rows], rng)

    def choose(self, turn: Turn) -> np.ndarray:
        actions = self.no_actions(turn)
        for member, rows in by_value(self._drawn[turn.slots]):
            actions[rows] = self._members[member][1].choose(turn.part(rows))
        return actions

    def advice(self, turn: Turn) -> Advice | None:
        """Return the advice of the member drawn for these slots, or None if several were drawn."""
        (member, _), *others = by_value(self._drawn[turn.slots])
        return None if others else self._members[member][1].advice(turn)

    def remembered(self) -> dict[str, Any]:
        memories = [member.remembered() for _, member in self._members]
        return {"drawn": self._drawn, "members": memories}

    def recall(self, remembered: Mapping[str, Any]) -> None:
        drawn = np.array(remembered["drawn"], np.int64)
        slots = np.arange(len(drawn))
        before = np.full(len(drawn), -1)
        before[: len(self._drawn)] = self._drawn[: len(drawn)]
        self._drawn = drawn
        for index, (_, member) in enumerate(self._members):
            member.begin(slots[(drawn == index) & (before != index)], self._rng)
            if memory := remembered["members"][index]:
                member.recall(memory)

    def weights_checksum(self, checksum: int = 0, weight: float = 1.0) -> int:
        for share, member in self._members:
            checksum = member.weights_checksum(checksum, weight * share)
        return checksum
