"""Whole games of seeded random play, recorded move by move, from which a board is read."""

from typing import NamedTuple

import numpy as np

from gymleague.games.contract import GameBatch
from gymleague.games.inspection.survey import random_actions
from gymleague.games.inspection.time_limit import TimeLimit
from gymleague.games.spec import Encoder

MOVES, MOST_BYTES = 4_000, 32 << 20
"""No round of games starts after so many moves, or so many bytes of observations and masks."""
MOST_STEPS = 1_000


class Step(NamedTuple):
    """One move in each of the N games of a batch that were under way."""

    games: np.ndarray  # [N] int64
    seats: np.ndarray  # [N] int64
    observations: np.ndarray  # [N, D]
    masks: np.ndarray  # [N, A] bool
    actions: np.ndarray  # [N] int32
    rewards: np.ndarray  # [N, P] float32
    ended: np.ndarray  # [N] bool
    next_seats: np.ndarray  # [N] int64; after the last move, the seat that follows the mover
    next_observations: np.ndarray  # [N, D], as `next_seats` see the position


class Round(NamedTuple):
    """A batch of games from their start."""

    seeds: np.ndarray  # [B] int64
    steps: list[Step]


def play_rounds(games: GameBatch, limit: TimeLimit) -> list[Round]:
    """Play random games in turns, a batch at a time, until there are enough moves."""
    rng = np.random.default_rng(0)
    rounds: list[Round] = []
    move_bytes, moves = 2 * games.observations[0][0, 0].nbytes + games.masks[0].shape[2], 0
    while moves < min(MOVES, MOST_BYTES / move_bytes) and not (rounds and limit.is_up(0.5)):
        rounds.append(played := Round(rng.integers(2**31, size=games.size), []))
        games.reset(np.arange(games.size), played.seeds)
        while games.acting.any() and len(played.steps) < MOST_STEPS:
            played.steps.append(
                make_step(games, random_actions(games, rng.random(games.acting.shape)))
            )
            moves += len(played.steps[-1].games)
            if limit.is_up(0.5):
                break
    return rounds


def joined(rounds: list[Round]) -> Step:
    """Return all the moves of some rounds as the rows of one `Step`."""
    steps = (step for played in rounds for step in played.steps)
    return Step._make(map(np.concatenate, zip(*steps, strict=True)))


def make_step(games: GameBatch, actions: np.ndarray) -> Step:
    """Play a table of legal `actions` ([B, P] int32), and return what happened."""
    which, seats = games.acting.nonzero()
    before = games.observations[0][which, seats], games.masks[0][which, seats]
    games.step(actions)
    acting = games.acting[which]
    ended = acting.sum(axis=1) == 0
    next_seats = np.where(ended, (seats + 1) % acting.shape[1], acting.argmax(axis=1))
    after = games.observations[0][which, next_seats]
    for row in np.flatnonzero(ended).tolist():  # A batch writes no row for a finished game.
        encoder = Encoder(games.spec.groups[0], after, np.empty_like(before[1]))
        encoder.write(row, *games.view(int(which[row]), int(next_seats[row])))
    played = actions[which, seats], games.reward[which]
    return Step(which, seats, *before, *played, ended, next_seats, after)
