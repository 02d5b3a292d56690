"""The plan in which players meet in pairs, or play alone. Letters: K pairings."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from gymleague.arena.openings import Openings
from gymleague.arena.schedule import Schedule
from gymleague.arena.tournament.plan import PLAYERS_IN_MEMORY, Block, Stage, TournamentPlan
from gymleague.errors import InputError
from gymleague.games.teams import Sides, side_of_seats
from gymleague.rating.results import ALONE, GAME, MAX_GAMES


class Pairings(TournamentPlan):
    """Games 2k and 2k + 1 of a pairing share opening k, with the sides swapped.

    In a game of one side each player plays alone, and for cross-play each two share the team.
    `largest` ([players] int64) is the most games in a block with each player.
    """

    dtype = GAME

    def __init__(
        self,
        stages: Sequence[Stage],
        sides: Sides,
        openings: Callable[[int], Openings],
        seed: int,
        largest: np.ndarray,
        gauntlet: bool,
        sequential: bool,
    ) -> None:
        self._stages, self._sides, self._seed = stages, sides, seed
        self._gauntlet, self._sequential = gauntlet, sequential
        self._largest = np.append(largest, MAX_GAMES)
        self._solo, self._side_of = len(sides) == 1, side_of_seats(sides)
        players, games, *_ = stages[-1]
        self.total = len(self._pairings(stages[-1])) * games
        if self.total > MAX_GAMES:
            raise InputError(
                f"{games:,} games for each pair of {players:,} players are over {MAX_GAMES:,} in "
                "all; lower --games, or play a --gauntlet"
            )
        self._openings = openings(games if self._solo else (games + 1) // 2)
        self.opening = self._openings.steps

    def blocks(self) -> Iterator[Block]:
        """Yield the blocks stage by stage, taking the pairings of a stage in turn."""
        before = Stage(0, 0, False)
        for stage in self._stages:
            pairings = self._pairings(stage)
            begun = pairings.max(axis=1) < before.players
            begun &= before.cross_play | (not self._solo) | (pairings[:, 1] == ALONE)
            starts = begun * before.games
            # Several blocks a pairing, for workers to share and for an SPRT to be checked after.
            share = stage.games // (256 if self._sequential else 4)
            size = 2 ** int(math.log2(min(max(share, 16), 1024)))
            sizes = self._largest[pairings].min(axis=1).clip(max=size)
            for offset in range(0, stage.games, int(np.gcd.reduce(sizes))):
                firsts = starts + offset
                for pair in np.flatnonzero((offset % sizes == 0) & (firsts < stage.games)):
                    end = min(firsts[pair] + sizes[pair], stage.games)
                    a, b = pairings[pair].tolist()
                    yield self._block(a, b, np.arange(firsts[pair], end))
            before = stage

    def _pairings(self, stage: Stage) -> np.ndarray:
        """Return the two players of each pairing, [K, 2] int64. The second may be `ALONE`."""
        pairs = np.column_stack(np.triu_indices(stage.players, 1))
        if self._gauntlet:
            pairs = pairs[: stage.players - 1]
        # In tiles, so that the players that are needed are mostly those in memory.
        pairs = pairs[np.lexsort(pairs.T[::-1] // (PLAYERS_IN_MEMORY // 2))]
        if not self._solo:
            return pairs
        alone = np.column_stack([np.arange(stage.players), np.full(stage.players, ALONE)])
        return np.concatenate([alone, *[pairs, pairs[:, ::-1]] * stage.cross_play])

    def _block(self, a: int, b: int, numbers: np.ndarray) -> Block:
        count = len(self._sides)
        opening = numbers if self._solo else numbers // 2
        layout = numbers % (2 * count if count > 2 else count)
        # Player `a` takes half of the sides, rounded up, and then the others. That half rotates.
        turn, swapped = np.divmod(layout[:, None], 2)
        seats_of_a = (((np.arange(count) - turn) % count < count / 2) != swapped)[:, self._side_of]
        if self._solo and b != ALONE:
            seats_of_a[:, 1:] = False
        rows = np.zeros(len(numbers), GAME)
        rows["a"], rows["b"], rows["game_number"], rows["a_first"] = a, b, numbers, seats_of_a[:, 0]
        rows["start_id"] = self._openings.ids[opening] * 2 * count + layout
        seeds, stream = self._openings.seeds[opening], (self._seed, a, b + 1, int(numbers[0]))
        seating = np.where(seats_of_a, a, b)
        return Block(rows, Schedule(seating, seeds, self.opening, stream, recorded=True))
