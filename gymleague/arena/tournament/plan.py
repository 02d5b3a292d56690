"""Who plays whom, from which seats and in which order. Letters: N games, S sides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gymleague.arena.schedule import Schedule

PLAYERS_IN_MEMORY = 64


class Stage(NamedTuple):
    """What one call asked for. Each stage of a tournament adds to the ones before."""

    players: int
    games: int
    cross_play: bool


@dataclass(frozen=True)
class Block:
    """Games that are played together, from a random stream of their own.

    That makes results the same in any process, and with or without an interruption.
    """

    rows: np.ndarray  # [N] GAME or a `table_dtype`, with all that is known before play
    schedule: Schedule
    known: int = 0
    """The first so many are stored already, and are played only to keep the stream in step."""

    @property
    def players(self) -> list[int]:
        """All who have a seat."""
        return np.unique(self.schedule.seating).tolist()

    def only(self, which: np.ndarray) -> "Block":
        """Some of the games: `which` is [N] bool."""
        seating, seeds = self.schedule.seating[which], self.schedule.seeds[which]
        return Block(self.rows[which], replace(self.schedule, seating=seating, seeds=seeds))


class TournamentPlan(ABC):
    """All the games of a tournament."""

    dtype: np.dtype
    total: int
    opening: int
    """The random steps that begin each game."""

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """In playing order."""
