"""The player contract: `choose` for a batch in the play loop, `act` for one observation."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from gymleague.algorithms.advice import Advice
from gymleague.errors import InputError
from gymleague.games.spec import GameSpec


class Fault(NamedTuple):
    """The reason why a player forfeits a game."""

    reason: Literal["error", "illegal", "time", "exit"]
    detail: str


def _cannot_resign(row: int, fault: Fault) -> None:
    raise RuntimeError("only a seat in a play loop can resign")


@dataclass(slots=True)
class Turn:
    """A batch of N decisions that one player must make, all for seats of one group."""

    group: int
    slots: np.ndarray  # [N] int64, the same for a seat throughout its game
    seats: np.ndarray  # [N] int64
    observations: np.ndarray  # [N, D], the sensor's dtype
    masks: np.ndarray  # [N, M] bool
    rng: np.random.Generator
    view: Callable[[int], tuple[Any, dict[str, Any]]]
    """Returns a row's observation and info in the environment's own form."""
    positions: Callable[[], Any]
    """Returns the N full game states, as `GameBatch.positions` does, or None."""
    resign: Callable[[int, Fault], None] = _cannot_resign
    """Forfeits a row's game. That row's action is then ignored."""

    def part(self, rows: np.ndarray) -> Turn:
        """Return the turn that holds only the given rows."""
        return Turn(
            self.group,
            self.slots[rows],
            self.seats[rows],
            self.observations[rows],
            self.masks[rows],
            self.rng,
            view=lambda row: self.view(rows[row]),
            positions=lambda: _rows_of(self.positions(), rows),
            resign=lambda row, fault: self.resign(rows[row], fault),
        )


class Player(ABC):
    """Picks actions in one game, whose seats and spaces `spec` describes."""

    remembers = False
    """Whether the player's action can depend on earlier observations in the game."""
    deterministic = False
    """Whether the player always takes the same action after the same history."""
    batched = True
    """Whether the player should be seated in many games at once."""

    def __init__(self, spec: GameSpec, seed: int | None = None) -> None:
        self.spec = spec
        self._rng = np.random.default_rng(seed)
        self._begun = False

    def begin(self, slots: np.ndarray, rng: np.random.Generator) -> None:  # noqa: B027
        """Prepare for the games that start now, in which this player has `slots` ([N] int64)."""

    @abstractmethod
    def choose(self, turn: Turn) -> np.ndarray:
        """Return a legal action for each row of the turn, encoded by `Actions`: [N] or [N, K]."""

    def advice(self, turn: Turn) -> Advice | None:
        """Return the probabilities and values of numbered actions, or None. No memory changes."""
        return None

    def weights_checksum(self, checksum: int = 0, weight: float = 1.0) -> int:
        """Return `checksum` updated with the player's parameters and its `weight` in a mixture."""
        return checksum

    def remembered(self) -> Any:
        """Return the state that a checkpoint needs because replaying games cannot restore it."""
        return None

    def recall(self, remembered: Any) -> None:  # noqa: B027
        """Restore the state that `remembered` returned."""

    @property
    def members(self) -> list[tuple[float, Player]]:
        """The (probability, player) pairs from which this player draws at the start of a game."""
        return [(1.0, self)]

    def reset(self) -> None:
        """Clear any memory. Call it at the start of each game that is played through `act`."""
        self.begin(np.arange(len(self.spec.agents)), self._rng)
        self._begun = True

    def act(
        self, observation: Any, info: dict[str, Any] | None = None, agent: str | None = None
    ) -> Any:
        """Return the action for an observation and info, all in the environment's own form.

        `agent` is the PettingZoo agent's name, needed only where seats differ.
        """
        turn = self.turn_for(observation, info or {}, agent)
        return self.spec.groups[turn.group].actions.decode(self.choose(turn)[0])

    def probabilities(
        self, observation: Any, info: dict[str, Any] | None = None, agent: str | None = None
    ) -> np.ndarray:
        """Return the probability that `act` takes each numbered action now: [A] float64.

        Asking changes no memory. A mixture answers for the member that plays this game.
        """
        turn = self.turn_for(observation, info or {}, agent)
        if not self.spec.groups[turn.group].actions.count:
            raise InputError(
                f"the actions of {self.spec.name} are continuous or too many to number, so they "
                "have no list of probabilities; use act"
            )
        advice = self.advice(turn)
        if advice is None or advice.probabilities is None:
            raise InputError("this player cannot give its probabilities; load a trained player")
        return advice.probabilities[0]

    def no_actions(self, turn: Turn) -> np.ndarray:
        """Return a zeroed array with the shape and dtype of the turn's actions."""
        actions = self.spec.groups[turn.group].actions
        return np.zeros((len(turn.slots), *actions.shape), actions.dtype)

    def turn_for(self, observation: Any, info: dict[str, Any], agent: str | None) -> Turn:
        """Return a turn of one row for an observation from outside the play loop."""
        if not self._begun:
            self.reset()
        seat = self.spec.seat_of(agent)
        row, mask = self.spec.encode(seat, observation, info)
        seats = np.array([seat])
        return Turn(
            group=self.spec.group_of[seat],
            slots=seats,
            seats=seats,
            observations=row[None],
            masks=mask[None],
            rng=self._rng,
            view=lambda _: (observation, info),
            positions=lambda: None,
        )


def _rows_of(positions: Any, rows: np.ndarray) -> Any:
    if isinstance(positions, list):
        return [positions[row] for row in rows]
    return None if positions is None else positions[rows]


def by_value(values: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Return each distinct value, in ascending order, with the rows that hold it."""
    if not len(values):
        return []
    order = np.argsort(values, kind="stable")
    ordered = values[order]
    edges = [0, *(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1).tolist(), len(values)]
    return [(int(ordered[start]), order[start:stop]) for start, stop in pairwise(edges)]
