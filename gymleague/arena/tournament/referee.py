"""Plays one block of a tournament, in the main process or in a worker."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakSet

import numpy as np

from gymleague.arena.records import GameRecord, records_of
from gymleague.arena.schedule import play_in_steps
from gymleague.arena.tournament.entrants import Entrants
from gymleague.arena.tournament.plan import PLAYERS_IN_MEMORY, Block
from gymleague.arena.tournament.scoring import scored
from gymleague.games.contract import Game
from gymleague.games.teams import Sides
from gymleague.games.watchdog import with_timeout
from gymleague.parallel.global_random import seeded_globals
from gymleague.parallel.jobs import for_a_slice
from gymleague.parallel.object_cache import CacheUpdate
from gymleague.players.contract import Player
from gymleague.players.timed import TimedPlayer


@dataclass(frozen=True)
class BlockResult:
    """The results of a block, without the games that were stored before."""

    games: np.ndarray  # [N] GAME or a `table_dtype`
    records: list[GameRecord]
    faults: dict[int, str]
    """The first error of each player that forfeited."""
    thinking: dict[int, tuple[float, int]]
    """The seconds that each player spent choosing, and its number of moves."""


class Referee:
    """Plays one block at a time, in slices. Without `entrants`, it is sent its players.

    It records games only if `recording`, and stops a step of the game after `timeout` seconds.
    """

    def __init__(
        self,
        game: Game,
        entrants: Entrants | None,
        sides: Sides,
        recording: bool,
        timeout: float | None = None,
    ) -> None:
        self._game, self._entrants, self._sides, self._recording = game, entrants, sides, recording
        self._stack = ExitStack()
        self._sent: dict[int, Callable[[Game], Player]] = {}
        self._loaded = WeakSet[TimedPlayer]()
        self._player = lru_cache(PLAYERS_IN_MEMORY)(self._load)
        watched = with_timeout(game, timeout)
        self._games = lru_cache(lambda size: self._stack.enter_context(watched.open(size)))
        self._steps: Iterator[BlockResult | None] = iter(())

    def work(
        self, block: Block | None = None, players: CacheUpdate | None = None
    ) -> BlockResult | None:
        """Start `block`, or continue the last one. Return its result, or None if unfinished."""
        if players is not None:
            players.apply(self._sent)
        if block is not None:
            self._steps = self._play(block)
        return for_a_slice(self._steps)

    def close(self) -> None:
        for player in self._loaded:
            self._stack.callback(player.close)
        self._steps = iter(())
        self._stack.close()

    def _load(self, number: int) -> TimedPlayer:
        game, entrants = self._game, self._entrants
        player = TimedPlayer(entrants.load(number, game) if entrants else self._sent[number](game))
        self._loaded.add(player)
        return player

    def _play(self, block: Block) -> Iterator[BlockResult | None]:
        schedule, players = block.schedule, {}
        for number in block.players:
            players[number] = self._player(number)
            yield None
        batch = self._games(len(block.rows) if all(p.batched for p in players.values()) else 1)
        playing = play_in_steps(batch, players.__getitem__, schedule)
        with seeded_globals(int(np.random.SeedSequence(schedule.stream).generate_state(1)[0])):
            while (outcome := next(playing)) is None:
                yield None
        faults: dict[int, str] = {}
        for place, fault in outcome.faults.items():
            faults.setdefault(int(schedule.seating[place]), fault.detail)
        records = records_of(self._game.spec, schedule, outcome) if self._recording else []
        yield BlockResult(
            scored(block, outcome, self._sides)[block.stored :],
            records[block.stored :],
            faults,
            {number: player.take_time() for number, player in players.items()},
        )
