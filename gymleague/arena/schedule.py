"""Plays a fixed list of games to the end, as many at once as the batch holds."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from typing import NamedTuple, Self

import numpy as np

from gymleague.arena.loop import PlayLoop
from gymleague.games.contract import GameBatch
from gymleague.players.contract import Fault, Player


@dataclass(frozen=True)
class Schedule:
    """M games to play. Keep a pairing's games together, so that its batches are large."""

    seating: np.ndarray  # [M, P] int64, player ids
    seeds: np.ndarray  # [M] int64; games with one seed have the same deal and opening
    opening: int = 0
    """The number of steps played at random before the players take over."""
    stream: Sequence[int] = (0,)
    """The seed of the random generator that the players draw from."""
    recorded: bool = False
    """Whether the outcome keeps the actions of every game."""
    most_moves: float = math.inf
    """The moves after which the whole schedule is abandoned, as its short games are biased."""

    def part(self, rows: slice) -> Self:
        """Return the schedule of these `rows`, with a random stream of its own."""
        stream = (*self.stream, rows.start)
        seating, seeds = self.seating[rows], self.seeds[rows]
        max_moves = self.most_moves * (len(seeds) / len(self.seeds) if len(seeds) else 1)
        return replace(self, seating=seating, seeds=seeds, stream=stream, most_moves=max_moves)


class Outcome(NamedTuple):
    """The results of the M games of a schedule."""

    returns: np.ndarray  # [M, P] float64
    resigned: np.ndarray  # [M, P] bool
    histories: list[np.ndarray]  # each [T, P, ...], the actions; none unless recorded
    acted: list[np.ndarray]  # each [T, P] bool, which of those are moves; none unless recorded
    faults: dict[tuple[int, int], Fault]
    """The fault of each player that resigned, keyed by row and seat."""
    moves: int
    cut_at: int | None = None
    """The longest game's steps if `most_moves` ran out. Only `moves` is then valid."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Join the outcomes of a schedule that was played in parts."""
        returns, resigned, histories, acted, faults, moves, cuts = zip(*parts, strict=True)
        tables = np.concatenate(returns), np.concatenate(resigned)
        renumbered = {
            (first + row, seat): fault
            for first, own in zip(accumulate(map(len, returns), initial=0), faults, strict=False)
            for (row, seat), fault in own.items()
        }
        cut_at = max((cut for cut in cuts if cut is not None), default=None)
        return cls(*tables, [*chain(*histories)], [*chain(*acted)], renumbered, sum(moves), cut_at)


def play_in_steps(
    games: GameBatch, players: Callable[[int], Player], schedule: Schedule
) -> Iterator[Outcome | None]:
    """Yield None after every step, and the outcome once all games end or the moves run out."""
    loop = PlayLoop(games, players, np.random.default_rng(schedule.stream))
    returns, resigned = np.zeros(schedule.seating.shape), np.zeros(schedule.seating.shape, np.bool_)
    acting = np.zeros((games.size, 16, games.acting.shape[1]), np.bool_)  # [B, T, P] bool
    kept = len(returns) * schedule.recorded
    outcome = Outcome(
        returns, resigned, [loop.history[0, :0]] * kept, [acting[0, :0]] * kept, {}, 0
    )
    row_in = np.zeros(games.size, np.int64)  # [B] int64, each game's row of the schedule
    started = 0
    free = everyone = np.arange(games.size)
    while started < len(returns) or loop.live.any():
        if loop.moves >= schedule.most_moves:
            yield outcome._replace(moves=loop.moves, cut_at=int(loop.steps.max()))
            return
        if len(free := free[: len(returns) - started]):
            row_in[free] = rows = started + np.arange(len(free))
            started += len(free)
            loop.start(free, schedule.seating[rows], schedule.seeds[rows], schedule.opening)
        loop.decide()
        if schedule.recorded:
            if acting.shape[1] <= loop.history.shape[1]:
                acting = np.concatenate([acting, np.zeros_like(acting)], axis=1)
            acting[everyone, loop.steps] = games.acting
        if len(free := loop.advance()):
            _settle(outcome, loop, free, row_in[free], acting if schedule.recorded else None)
        yield None
    yield outcome._replace(moves=loop.moves)


def _settle(
    outcome: Outcome, loop: PlayLoop, ended: np.ndarray, rows: np.ndarray, acting: np.ndarray | None
) -> None:
    """Enter the games that have `ended` ([N]) at their `rows` ([N]) of the outcome."""
    outcome.returns[rows], outcome.resigned[rows] = loop.returns[ended], loop.resigned[ended]
    for index, seat in np.argwhere(loop.resigned[ended]).tolist() if loop.faults else ():
        slot = int(ended[index]) * loop.resigned.shape[1] + seat
        outcome.faults[int(rows[index]), seat] = loop.faults.pop(slot)
    if acting is not None:
        for game, row, steps in np.column_stack([ended, rows, loop.steps[ended]]).tolist():
            outcome.histories[row] = loop.history[game, :steps].copy()
            outcome.acted[row] = acting[game, :steps].copy()


def play_out(games: GameBatch, players: Callable[[int], Player], schedule: Schedule) -> Outcome:
    """Play all the games of a schedule, and return their outcome."""
    return next(filter(None, play_in_steps(games, players, schedule)))
