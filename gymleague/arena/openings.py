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

DEEPEST_SHARE = 0.4
"""Openings are not deepened beyond this share of a random game's length."""

USUAL_STARTS = 50

_BATCH = 64
_SEED_LIMIT = 2**31


@dataclass(frozen=True)
class Openings:
    """R starts of a game, each a seed and the random steps that follow from it."""

    steps: int
    seeds: np.ndarray  # [R] int64
    ids: np.ndarray  # [R] int64, equal where two starts lead to the same position


@dataclass(frozen=True)
class Variety:
    """What a game's profile says about varying its starts."""

    shortest: int
    deepest: int
    chance: bool

    @classmethod
    def of(cls, profile: Profile) -> Self:
        """The bounds on an opening's steps, and whether seeds alone make games differ."""
        deepest = max(profile.opening, int(DEEPEST_SHARE * profile.mean_steps))
        return cls(profile.opening, deepest, profile.chance)


def choose_openings(
    game: Game,
    variety: Variety,
    count: int,
    seed: int,
    steps: int | None = None,
    sized_for: int = USUAL_STARTS,
) -> Openings:
    """`count` starts that leave the game open, and are distinct as far as their length allows.

    They are `steps` long; by default as short as `variety` allows and `sized_for` distinct starts
    need. A higher `count` only adds starts, so more games never change the question.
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
            if depth < deepest:  # One that is running dry is left early.
                found = _explore(games, depth, sized_for, _BATCH // 8, variety.chance, rng)
                if len({position for _, position in found}) >= sized_for:
                    break
        found = _explore(games, depth, count, 1, variety.chance, at_depth)
    if not found:
        raise InputError(f"{game.spec.name} is over after {depth} random steps; shorten --opening")
    return _spread(depth, found, count)


def _explore(
    games: GameBatch, depth: int, count: int, least_new: int, chance: bool, rng: np.random.Generator
) -> list[tuple[int, int]]:
    """Seeds that leave the game open, each with the number of the position that it leads to."""
    loop = PlayLoop(games, lambda _: RandomPlayer(games.spec), rng)
    positions: dict[bytes | int, int] = {}
    found = []
    dry_batches = 0
    while len(positions) < count and dry_batches < 2:
        seeds = rng.integers(_SEED_LIMIT, size=games.size)
        loop.start(np.arange(games.size), np.zeros_like(loop.seating), seeds, depth)
        while loop.live.any() and loop.steps.max() < depth:
            loop.decide()
            loop.advance()
        before = len(positions)
        for game in np.flatnonzero(loop.live).tolist():
            key = int(seeds[game]) if chance else _position(games, game)
            found.append((int(seeds[game]), positions.setdefault(key, len(positions))))
        dry_batches = dry_batches + 1 if len(positions) - before < least_new else 0
    return found


def _position(games: GameBatch, game: int) -> bytes:
    digest = blake2b(games.acting[game].tobytes(), digest_size=16)
    for seat in np.flatnonzero(games.acting[game]):
        digest.update(games.observations[games.spec.group_of[seat]][game, seat].tobytes())
    return digest.digest()


def _spread(steps: int, found: list[tuple[int, int]], count: int) -> Openings:
    """Use every position once before any twice, and so on."""
    seeds_of: dict[int, list[int]] = {}
    for seed, position in found:
        seeds_of.setdefault(position, []).append(seed)
    laps, ids = np.divmod(np.arange(count), len(seeds_of))
    # Seeds that look alike to the mover may differ in what is hidden, so they take turns.
    seeds = [seeds_of[i][lap % len(seeds_of[i])] for lap, i in zip(laps, ids, strict=True)]
    return Openings(steps, np.array(seeds, np.int64), ids)
