"""Who plays whom, from which seats and in which order. Letters: N games."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gymleague.arena.schedule import Schedule

PLAYERS_IN_MEMORY = 64


class Stage(NamedTuple):
    """The number of players and games per pair that one call asked for, earlier ones included."""

    players: int
    games: int
    cross_play: bool
    mixed: bool = True
    """Whether late entrants at tables sit with every mix of the others; not in format version 2."""


@dataclass(frozen=True)
class Block:
    """Games that are played together, from a random stream of their own.

    That makes results the same in any process, and with or without an interruption.
    """

    rows: np.ndarray  # [N] GAME or a `table_dtype`, with all that is known before play
    schedule: Schedule
    stored: int = 0
    """The number of leading games that are stored already, and only replayed for the stream."""

    @property
    def players(self) -> list[int]:
        """The numbers of the players that have a seat in the block."""
        return np.unique(self.schedule.seating).tolist()

    def only(self, which: np.ndarray) -> "Block":
        """Return a block of the games selected by `which` ([N] bool)."""
        seating, seeds = self.schedule.seating[which], self.schedule.seeds[which]
        return Block(self.rows[which], replace(self.schedule, seating=seating, seeds=seeds))


class TournamentPlan(ABC):
    """All the games of a tournament."""

    dtype: np.dtype
    total: int
    opening: int
    """The number of random steps that begin each game."""

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """Yield all the blocks, in playing order."""
