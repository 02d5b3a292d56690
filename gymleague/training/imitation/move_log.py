"""Gathers the moves that a run is to copy, and sorts them into demonstrations."""

import zlib

import numpy as np

from gymleague.algorithms.trajectories import Demonstrations
from gymleague.games.spec import GameSpec

MOST_MOVES, MOST_BYTES = 200_000, 2**29
HOLD_OUT_EVERY = 10


class MoveLog:
    """The moves of games that are numbered from 0. N counts moves, and P seats."""

    def __init__(self, spec: GameSpec) -> None:
        self._spec, self._parts = spec, [list[tuple[np.ndarray, ...]]() for _ in spec.groups]
        self.returns: dict[int, np.ndarray] = {}  # each [P] float64
        """The final returns of the games that are known to have ended."""
        self.moves = 0
        row = max(group.blank.nbytes + group.actions.mask_width for group in spec.groups)
        self.capacity = min(MOST_MOVES, MOST_BYTES // row)

    def add(self, group: int, *columns: np.ndarray) -> None:
        """Append one group's moves, as their games, seats, steps, observations, masks and actions,
        and the returns that all seats had before them ([N, P])."""
        self._parts[group].append(columns)
        self.moves += len(columns[0])

    def split(self, group: int, gamma: float, by_step: bool) -> list[Demonstrations]:
        """Return a group's moves for training and those held out, or nothing if it has none.

        Rewards are discounted by `gamma` for each move of the seat, or `by_step` of the game.
        """
        if not self._parts[group]:
            return []
        columns = [*map(np.concatenate, zip(*self._parts[group], strict=True))]
        order = np.lexsort(columns[2::-1])
        game, seat, step, *seen, earned = (column[order] for column in columns)
        firsts = np.flatnonzero(np.diff(game * len(self._spec.agents) + seat, prepend=-1))
        lengths, unknown = np.diff(firsts, append=len(game)), np.full(earned.shape[1], np.nan)
        returns = np.diff(earned, axis=0, append=0)
        lasts = firsts + lengths - 1
        returns[lasts] = [self.returns.get(one, unknown) for one in game[lasts]] - earned[lasts]
        discounts = gamma ** (np.diff(step) if by_step else np.ones(len(step)))
        for back in range(1, lengths.max()):
            rows = lasts[lengths > back] - back
            returns[rows] += discounts[rows, None] * returns[rows + 1]
        place = np.arange(len(game)) - firsts.repeat(lengths)
        moves = Demonstrations._make([*seen, seat, place, returns.astype(np.float32)])
        held_out = _held_out(game, moves)
        return [moves.take(~held_out), moves.take(held_out)]


def _held_out(game: np.ndarray, moves: Demonstrations) -> np.ndarray:
    """Return which moves are held out ([N] bool). A game that repeats stays with its twins."""
    edges = [*np.flatnonzero(np.diff(game, prepend=-1)), len(game)]
    numbers, held_out = dict[int, int](), np.zeros(len(game), np.bool_)
    for rows in map(slice, edges, edges[1:]):
        key = zlib.crc32(moves.observation[rows].tobytes() + moves.action[rows].tobytes())
        held_out[rows] = (
            numbers.setdefault(key, len(numbers)) % HOLD_OUT_EVERY == HOLD_OUT_EVERY - 1
        )
    return held_out
