"""The plan in which each of S sides has an entrant of its own. Letters: D deals.

A *deal* is S games on one seed among the same entrants, who move round by one side after each.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from gymleague.arena.openings import Openings
from gymleague.arena.schedule import Schedule
from gymleague.arena.tournament.plan import PLAYERS_IN_MEMORY, Block, Stage, TournamentPlan
from gymleague.errors import InputError
from gymleague.games.teams import Sides, side_of_seats
from gymleague.rating.results import MAX_GAMES, table_dtype

MAX_DEALS_IN_BLOCK = 16
DRAWN_TABLES = 8


class Tables(TournamentPlan):
    """Adds deals until every two entrants have shared a table for the number of games asked for."""

    def __init__(
        self, stages: Sequence[Stage], sides: Sides, openings: Callable[[int], Openings], seed: int
    ) -> None:
        self._side_of, self._seed, size = side_of_seats(sides), seed, len(sides)
        players, games, *_ = stages[-1]
        if math.comb(players, 2) * max(games, size) > MAX_GAMES // 2:
            raise InputError(
                f"{games:,} games for each pair of {players:,} players are over "
                f"{MAX_GAMES // 2:,} meetings at tables; lower --games"
            )
        self._orders, self._ends = seat_deals(stages, size, seed)
        self._openings = openings(len(self._orders))
        self.dtype, self.total = table_dtype(size), self._orders.size
        self.opening = self._openings.steps

    def blocks(self) -> Iterator[Block]:
        step = min(max(PLAYERS_IN_MEMORY // self._orders.shape[1], 1), MAX_DEALS_IN_BLOCK)
        for start, end in pairwise([0, *self._ends]):
            for first in range(start, end, step):
                yield self._block(first, min(first + step, end))

    def _block(self, first: int, end: int) -> Block:
        size = self._orders.shape[1]
        numbers = np.arange(first * size, end * size)
        deals, turns = np.divmod(numbers, size)
        rows = np.zeros(len(numbers), self.dtype)
        rows["players"] = self._orders[deals[:, None], (np.arange(size) + turns[:, None]) % size]
        rows["game_number"], rows["deal"] = numbers, deals
        rows["start_id"] = self._openings.ids[deals]
        seating, seeds = rows["players"][:, self._side_of], self._openings.seeds[deals]
        stream = (self._seed, first)
        return Block(rows, Schedule(seating.astype(np.int64), seeds, self.opening, stream, True))


def seat_deals(stages: Sequence[Stage], size: int, seed: int) -> tuple[np.ndarray, list[int]]:
    """Return each deal's entrants in order ([D, S] int64), and the deal that ends each stage."""
    rng, everyone = np.random.default_rng(seed), stages[-1].players
    met = np.zeros((everyone, everyone), np.int64)
    orders: list[list[int]] = []
    ends: list[int] = []
    mirrored: dict[tuple[int, ...], list[int]] = {}
    sat = Counter[tuple[int, ...]]()
    for players, games, _, mixed in stages:
        # Those who have met least would be the late entrants, who would then sit only together.
        drawn = mixed and players > max(stages[0].players, size)
        pairs = np.column_stack(np.triu_indices(players, 1))
        for level in range(math.ceil(games / size)):
            for a, b in rng.permutation(pairs[met[*pairs.T] <= level]).tolist():
                if met[a, b] <= level:
                    if drawn:
                        table = _draw_table(players, [a, b], size, sat, rng)
                    else:
                        table = _fill_table(met[:players, :players], [a, b], size, rng)
                    met[np.ix_(table, table)] += 1
                    # Each order is followed by its mirror, since it matters who sits before whom.
                    if not (order := mirrored.pop(key := tuple(sorted(table)), None)):
                        order = rng.permutation(table).tolist()
                        mirrored[key] = order[::-1]
                    orders.append(order)
                    sat[key] += 1
        ends.append(len(orders))
    return np.array(orders), ends


def _draw_table(
    players: int,
    pair: list[int],
    size: int,
    sat: Counter[tuple[int, ...]],
    rng: np.random.Generator,
) -> list[int]:
    """Draw a few tables that seat `pair`, and return the one that has `sat` least often."""
    others = np.tile(np.delete(np.arange(players), pair), (DRAWN_TABLES, 1))
    tables = [pair + rest for rest in rng.permuted(others, axis=1)[:, : size - 2].tolist()]
    return min(tables, key=lambda table: sat[tuple(sorted(table))])


def _fill_table(
    met: np.ndarray, table: list[int], size: int, rng: np.random.Generator
) -> list[int]:
    """Fill a table with those who have met its players least. With too few, some sit twice."""
    while len(table) < size:
        cost = met[table].sum(axis=0) + rng.random(len(met))
        seats = np.bincount(table, minlength=len(met))
        if len(met) < size:
            cost = rng.random(len(met))
        table.append(int(np.where(seats == seats.min(), cost, np.inf).argmin()))
    return table
