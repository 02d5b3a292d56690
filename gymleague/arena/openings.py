"""Chooses the seeds of a tournament, so that its games begin differently."""

import copy
from dataclasses import dataclass
from hashlib import blake2b
from typing import Self

import numpy as np

from gymleague.arena.loop import PlayLoop
from gymleague.errors import InputError
from gymleague.games.contract import Game, GameBatch
from gymleague.games.inspection.profile import Profile
from gymleague.players.random import RandomPlayer

MAX_OPENING_FRACTION = 0.4
"""The longest opening, as a fraction of the mean length of a random game."""

USUAL_STARTS = 50

_BATCH = 64
_SEED_LIMIT = 2**31


@dataclass(frozen=True)
class Openings:
    """R starts of a game, each a seed that fixes the first `steps` random steps."""

    steps: int
    seeds: np.ndarray  # [R] int64
    ids: np.ndarray  # [R] int64, equal where two starts lead to the same position


@dataclass(frozen=True)
class Variety:
    """The bounds on an opening's length in steps, and whether seeds alone make games differ."""

    shortest: int
    deepest: int
    chance: bool

    @classmethod
    def of(cls, profile: Profile) -> Self:
        """Derive the variety of a game's starts from its profile."""
        deepest = max(profile.opening, int(MAX_OPENING_FRACTION * profile.mean_steps))
        return cls(profile.opening, deepest, profile.chance)


def choose_openings(
    game: Game,
    variety: Variety,
    count: int,
    seed: int,
    steps: int | None = None,
    sized_for: int = USUAL_STARTS,
) -> Openings:
    """Return `count` starts that do not end the game, as distinct as their length allows.

    They are `steps` long; by default as short as `variety` allows and `sized_for` distinct starts
    need. A higher `count` only adds starts, and never changes the earlier ones.
    """
    rng = np.random.default_rng(seed)
    shortest, deepest = (variety.shortest, variety.deepest) if steps is None else (steps, steps)
    if not shortest:
        ids = np.arange(count) if variety.chance else np.zeros(count, np.int64)
        seeds = rng.choice(_SEED_LIMIT, sized_for, replace=False)
        further = rng.integers(_SEED_LIMIT, size=max(count - sized_for, 0))
        return Openings(0, np.append(seeds, further)[:count], ids)
    with game.open(_BATCH) as games:
        for depth in range(shortest, deepest + 1):
            at_depth = copy.deepcopy(rng)
            if depth < deepest:  # Skip a depth as soon as it yields few new positions.
                found = _explore(games, depth, sized_for, _BATCH // 8, variety.chance, rng)
                if len({position for _, position in found}) >= sized_for:
                    break
        found = _explore(games, depth, count, 1, variety.chance, at_depth)
    if not found:
        raise InputError(f"{game.spec.name} is over after {depth} random steps; shorten --opening")
    return _round_robin(depth, found, count)


def _explore(
    games: GameBatch, depth: int, count: int, min_new: int, chance: bool, rng: np.random.Generator
) -> list[tuple[int, int]]:
    """Return seeds whose openings do not end the game, each with the id of its position."""
    loop = PlayLoop(games, lambda _: RandomPlayer(games.spec), rng)
    positions: dict[bytes | int, int] = {}
    found = []
    stale_batches = 0
    while len(positions) < count and stale_batches < 2:
        seeds = rng.integers(_SEED_LIMIT, size=games.size)
        loop.start(np.arange(games.size), np.zeros_like(loop.seating), seeds, depth)
        while loop.live.any() and loop.steps.max() < depth:
            loop.decide()
            loop.advance()
        before = len(positions)
        for game in np.flatnonzero(loop.live).tolist():
            key = int(seeds[game]) if chance else _position(games, game)
            found.append((int(seeds[game]), positions.setdefault(key, len(positions))))
        stale_batches = stale_batches + 1 if len(positions) - before < min_new else 0
    return found


def _position(games: GameBatch, game: int) -> bytes:
    digest = blake2b(games.acting[game].tobytes(), digest_size=16)
    for seat in np.flatnonzero(games.acting[game]):
        digest.update(games.observations[games.spec.group_of[seat]][game, seat].tobytes())
    return digest.digest()


def _round_robin(steps: int, found: list[tuple[int, int]], count: int) -> Openings:
    """Choose `count` starts, using every position once before any is used twice."""
    seeds_of: dict[int, list[int]] = {}
    for seed, position in found:
        seeds_of.setdefault(position, []).append(seed)
    laps, ids = np.divmod(np.arange(count), len(seeds_of))
    # Seeds that look alike to the mover may differ in what is hidden, so they take turns.
    seeds = [seeds_of[i][lap % len(seeds_of[i])] for lap, i in zip(laps, ids, strict=True)]
    return Openings(steps, np.array(seeds, np.int64), ids)
