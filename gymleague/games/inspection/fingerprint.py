"""Tells whether a game's rules have changed, by what it does in seeded random play.

A fingerprint holds a few numbers for each step, not one hash: physics gives slightly different
floats on another CPU, and any rounding has an edge that such noise would cross.
"""

import base64
import itertools
import time
import zlib
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache, partial
from typing import Any

import numpy as np

from gymleague.errors import GameError, InputError
from gymleague.games.actions.sampling import uniform
from gymleague.games.contract import Game, GameBatch
from gymleague.games.spec import put_actions
from gymleague.parallel.global_random import seeded_globals
from gymleague.parallel.worker import Worker

METHOD = 1
"""The version of this method. Raise it whenever the same game would get another fingerprint."""
ENOUGH_GAMES, ENOUGH_STEPS = 32, 256
"""The numbers of games and of steps after either of which no further game starts."""
MAX_STEPS = 1_500
MAX_SECONDS = 2.0
"""The time limit on one pass of random play. A slow game gets a shorter fingerprint."""
REPLAYS = 12
"""How many replays must repeat a difference before it counts as more than unseeded randomness."""
NOISE = 1e-5
"""The relative difference up to which floats may come from the same rules."""

_STEP = np.dtype(
    [
        ("game", "<u2"),
        ("endings", "<u2"),
        ("turns", "<u2"),
        ("masks", "<u2"),
        ("rewards", "<f4"),
        ("observations", "<f4"),
        ("norm", "<f4"),  # The observations' Euclidean norm.
    ]
)


def rules_fingerprint(game: Game) -> dict[str, Any]:
    """Return a game's fingerprint as plain data. "play" is None if seeds do not fix the game."""
    steps = _play(game, MAX_STEPS, MAX_SECONDS)
    repeats = _first_difference(steps, _play(game, len(steps), 2 * MAX_SECONDS)) is None
    packed = base64.b64encode(zlib.compress(steps.tobytes())).decode()
    stored = {"method": METHOD, "sizes": _sizes(game), "play": packed if repeats else None}
    return stored | {"own_dice": _has_own_dice(game)}


def replays_exactly(stored: dict[str, Any], game: Game) -> bool:
    """Return whether a game repeats its fingerprint bit for bit, as its stored games then must."""
    if stored.get("method") != METHOD or stored["play"] is None:
        return False
    old = _unpacked(stored["play"])
    new = _play(game, len(old), 2 * MAX_SECONDS)
    same_dice = stored.get("own_dice", False) == _has_own_dice(game)
    return same_dice and np.array_equal(old[: len(new)], new)


def changed_rules(stored: dict[str, Any], game: Game) -> str | None:
    """Return what has changed since the fingerprint `stored`, such as "its rewards", or None.

    Random play does not reach every rule, so None is no proof.
    """
    if stored.get("method") != METHOD:
        return None
    if stored["sizes"] != _sizes(game):
        return "its seats or their spaces"
    if stored["play"] is None:
        return None
    old = _unpacked(stored["play"])
    new = _play(game, len(old), 2 * MAX_SECONDS)
    if (found := _first_difference(old, new)) is None:
        return None
    if "own_dice" not in stored and _has_own_dice(game):
        return None  # It was taken when all games drew from one state of the global generators.
    step, what = found
    deadline = time.perf_counter() + 5 * MAX_SECONDS
    for _ in range(REPLAYS):
        if _first_difference(new, _play(game, step + 1, 2 * MAX_SECONDS)):
            return None
        if time.perf_counter() > deadline:
            break
    # A game that deals from a set of strings deals otherwise in each process.
    if what != "its rewards" and not game.compiled and _differs_in_a_worker(game, new[: step + 1]):
        return None
    return what


def same_rules(one: dict[str, Any] | None, other: dict[str, Any] | None) -> bool:
    """Return whether two fingerprints may be of one game, which is so if either is missing."""
    if not one or not other or one["method"] != other["method"]:
        return True
    if one["sizes"] != other["sizes"]:
        return False
    if ("own_dice" in one) != ("own_dice" in other) and (one | other)["own_dice"]:
        return True
    plays = [_unpacked(stored["play"]) for stored in (one, other) if stored["play"]]
    return len(plays) < 2 or _first_difference(*plays) is None


def _has_own_dice(game: Game) -> bool:
    return bool(game.dice and game.dice.seen)


def _unpacked(play: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(base64.b64decode(play)), _STEP)


def _differs_in_a_worker(game: Game, steps: np.ndarray) -> bool:
    try:
        with Worker(partial(_play, game, len(steps), 2 * MAX_SECONDS)) as worker:
            return _first_difference(steps, worker.call("copy")) is not None
    except (InputError, GameError):  # Without a worker, this process's result stands.
        return False


def _sizes(game: Game) -> list[list[int]]:
    groups = [game.spec.groups[group] for group in game.spec.group_of]
    return [[group.width, int(group.actions.mask_width)] for group in groups]


def _first_difference(old: np.ndarray, new: np.ndarray) -> tuple[int, str] | None:
    """Return the first step at which two plays differ by more than float noise, and in what."""
    reward_scale = max(np.abs(old["rewards"]).max(), np.abs(new["rewards"]).max())
    for game in np.unique(new["game"]):
        steps, drifted = np.flatnonzero(new["game"] == game), False
        for was, step in zip(old[old["game"] == game], steps.tolist(), strict=False):
            now = new[step]
            gap = abs(was["observations"] - now["observations"])
            reward_gap = abs(was["rewards"] - now["rewards"])
            differs = {
                "when its games end": was["endings"] != now["endings"],
                "whose turn it is": was["turns"] != now["turns"],
                "its legal moves": was["masks"] != now["masks"],
                "what its seats observe": gap > NOISE * max(was["norm"], now["norm"]),
            }
            if drifted and any(differs.values()):
                break  # Noise grows, until the two games have nothing more in common.
            drifted |= gap > 0
            differs["its rewards"] = reward_gap > reward_scale * (0.01 if drifted else NOISE)
            if any(differs.values()):
                return step, " and ".join(what for what, found in differs.items() if found)
    return None


def _play(game: Game, steps: int, seconds: float) -> np.ndarray:
    """Record `steps` steps of random play ([T] `_STEP`), or as many as `seconds` allow."""
    if game.dice:
        game.dice.trial = max(game.dice.trial, steps)
    # A game may draw from the global generators as it is made, or from torch's.
    with seeded_globals(0), closing(game.open(1)) as games:
        played = _steps(games)
        records = list(itertools.islice(played, min(steps, 2)))  # These may compile the game.
        deadline = time.perf_counter() + seconds
        for record in itertools.islice(played, steps - len(records)):
            records.append(record)
            if time.perf_counter() > deadline:
                break
    return np.array(records, _STEP)


def _steps(games: GameBatch) -> Iterator[tuple[float, ...]]:
    spec, total = games.spec, 0
    seats, members = np.arange(len(spec.agents)), [np.array(group.seats) for group in spec.groups]
    for number in range(ENOUGH_GAMES):
        seed = np.array([7919 * (number + 1)])
        games.reset(np.zeros(1, np.int64), seed)
        for step in itertools.count():
            acting = [own[games.acting[0, own]] for own in members]
            yield number, *_record(games, acting)
            if not games.acting.any():
                break
            draws, actions = uniform(seed, step * len(seats) + seats), spec.action_table(1)
            for group, masks, who in zip(spec.groups, games.masks, acting, strict=True):
                if len(who):
                    put_actions(actions, who, group.actions.sample(masks[0, who], draws[who]))
            games.step(actions)
            total += 1
        if total >= ENOUGH_STEPS:
            return


def _record(games: GameBatch, acting: list[np.ndarray]) -> tuple[float, ...]:
    """Return the fields of `_STEP` after "game". `acting` has each group's acting seats."""
    masks = [table[0, who] for table, who in zip(games.masks, acting, strict=True)]
    rows = [table[0, who].ravel() for table, who in zip(games.observations, acting, strict=True)]
    seen = np.concatenate(rows, dtype=np.float64)
    return (
        _digest([games.terminated, games.truncated]),
        _digest([games.acting]),
        _digest(masks),
        _projection(games.reward[0]),
        _projection(seen),
        np.sqrt(np.square(seen).sum()),
    )


def _digest(arrays: list[np.ndarray]) -> int:
    return zlib.crc32(b"".join(array.tobytes() for array in arrays)) & 0xFFFF


def _projection(values: np.ndarray) -> float:
    # Not a dot product, whose order of adding depends on the CPU.
    return float((values * _weights(len(values))).sum())


@lru_cache(maxsize=4)
def _weights(count: int) -> np.ndarray:
    """Return the weights of a fixed random projection, each about 1 in size: [count] float64."""
    draws = 2 * uniform(np.ones(1, np.int64), np.arange(count)) - 1
    return draws + np.copysign(0.5, draws)
