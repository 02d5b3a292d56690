"""The conformance suite: every adapter passes it, and `gymleague check` runs it on a game."""

import math
import traceback
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.errors import GameError, InputError
from gymleague.games.adapters.base import AdaptedGame
from gymleague.games.adapters.pettingzoo import AECAdapter, MoveRewards
from gymleague.games.contract import Game, GameBatch
from gymleague.games.exits import exits_as_errors
from gymleague.games.fields import field_value, fields
from gymleague.games.inspection.survey import games_differ, random_actions
from gymleague.games.inspection.time_limit import TimeLimit
from gymleague.games.inspection.wrappers import REMEDY, running_wrappers
from gymleague.games.words.api import checked_names
from gymleague.parallel.pickling import dumps_with_sources

BATCH = 4
MAX_ROUNDS = 25
MAX_MOVES = 1_000
"""No further round of games starts after this many moves."""
REPLAYED_STEPS = 200
MAX_SECONDS = 6.0

_PLAIN = Path(__file__).parents[1] / "plain"
_OUR_FAULT = "this is a fault of gymleague's adapter, so please report it"


@dataclass
class CheckReport:
    """The findings of `check_game`. Each fault is one line: what is wrong, then the fix."""

    faults: list[str] = field(default_factory=list)
    mask: str | None = None
    """Where the game gave its action mask: "observation", "info", or None for nowhere."""
    playable: bool = True
    """Whether random play ran without a fault that stopped it."""
    sendable: bool = True
    """Whether the game can be pickled for a worker."""
    not_seen: list[str] = field(default_factory=list)
    """The checks that time ran out for, each as a phrase."""


def check_game(game: Game, seconds: float = MAX_SECONDS) -> CheckReport:
    """Play seeded random games, and check every step against the batch contract and the spaces."""
    checked = CheckReport(checked_names(game)[1])
    limit = TimeLimit(math.inf if game.compiled else seconds, f"Checking {game.spec.name}")
    try:
        dumps_with_sources(game)
    except Exception as error:
        checked.sendable = False
        checked.faults.append(
            f"it cannot be sent to a worker ({error}); open files and connections inside the "
            "factory, not outside it"
        )
    try:
        with exits_as_errors(game.spec.name), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* was truncated after")
            _play(game, checked, limit)
    except Exception as error:
        checked.faults.append(describe_failure(error, "a reset or a legal action"))
        checked.playable = False
    return checked


def _play(game: Game, checked: CheckReport, limit: TimeLimit) -> None:
    with game.open(BATCH) as games:
        _StepChecker(games, checked, limit).watch(getattr(game, "max_steps", None))
        wrappers = running_wrappers(game)
        checked.faults += [f"{fault}; {REMEDY}" for fault in wrappers]
        if not wrappers:  # Such wrappers would be reported again as an ignored seed.
            checked.faults += _unseeded(game, games, checked, limit)
    if isinstance(game, AdaptedGame) and game.adapter is AECAdapter and not checked.faults:
        checked.faults += _reward_faults(game, limit)


def describe_failure(
    error: Exception, doing: str, fix: str = "fix that line, or mask actions that may not be played"
) -> str:
    """Return an exception as a one-line fault, with the file and line that raised it."""
    if isinstance(error, GameError | InputError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((f for f in frames[::-1] if "site-packages" not in f.filename), frames[-1])
    cause = " ".join(f"{type(error).__name__}: {error}".split())
    for caller, called in pairwise(frames):
        if (
            Path(caller.filename).parent == _PLAIN
            and _PLAIN.parent not in Path(called.filename).parents
        ):
            doing, fix = f"`{called.name}`", "fix that line, or the method that made its arguments"
    if isinstance(error, ModuleNotFoundError):
        fix = f"install the package that has {error.name}, or run this from its folder"
    elif isinstance(error, ImportError):
        fix = "install the version of that package that the game was written for"
    return f"{doing} raised {cause} ({frame.filename}, line {frame.lineno}); {fix}"


class _StepChecker:
    """Checks rounds of random games. A broken contract stops play; other faults are noted once."""

    def __init__(self, games: GameBatch, checked: CheckReport, limit: TimeLimit) -> None:
        self.games, self.checked, self.limit = games, checked, limit
        self.rng = np.random.default_rng(0)
        self.moves = 0
        self._outside: set[int] = set()

    def watch(self, max_steps: int | None) -> None:
        _require(not self.games.acting.any(), "a game acts before its reset")
        lengths: list[int] = []
        while (
            len(lengths) < MAX_ROUNDS * BATCH and self.moves < MAX_MOVES and not self.limit.reached
        ):
            lengths += self._round()
        if not lengths:
            self.checked.not_seen.append("whether a game's last step keeps to the interface")
        elif min(lengths) == max_steps:
            self.checked.faults.append(
                f"no game ended within {max_steps:,} steps of random play; terminate or truncate "
                "it, or raise the limit with --set game.max_steps=N"
            )

    def _round(self) -> list[int]:
        """Play and check one batch of games, and return the lengths of those that end in time."""
        games = self.games
        games.reset(np.arange(BATCH), self.rng.integers(2**63, size=BATCH))
        _require(games.acting.any(axis=1).all(), "no seat acts after a reset")
        _require(not self._reward_or_flag().any(), "a reset leaves a reward or a flag")
        acted, ended = np.zeros_like(games.acting), np.zeros_like(games.acting)
        steps = np.zeros(BATCH, np.int64)
        while games.acting.any() and not (self.moves and self.limit.is_up(0.6)):
            acting = games.acting.copy()
            self._check_observations(acting)
            actions = random_actions(games, self.rng.random(acting.shape))
            waits = self.rng.random(BATCH) < 0.1
            games.step(actions, ~waits)
            still = waits | ~acting.any(axis=1)
            _require(
                not self._reward_or_flag()[still].any(),
                "a game that did not move has a reward or a flag",
            )
            _require((games.acting == acting)[still].all(), "a game moved that should not")
            _require(not (games.terminated & games.truncated).any(), "a seat has both flags")
            _require(
                not (self._reward_or_flag() & ended).any(),
                "a seat has a reward or a flag after its end",
            )
            ended |= games.terminated | games.truncated
            _require(not (games.acting & ended).any(), "a seat acts after its end")
            self._check_observations(games.truncated)
            for game, seat in np.argwhere(games.terminated).tolist():
                games.view(game, seat)
            acted |= acting
            steps += ~still
            self.moves += int(acting.sum())
        over = np.flatnonzero(~games.acting.any(axis=1))
        _require((ended | ~acted)[over].all(), "a seat that took part got no flag")
        return steps[over].tolist()

    def _reward_or_flag(self) -> np.ndarray:
        return (self.games.reward != 0) | self.games.terminated | self.games.truncated

    def _check_observations(self, seats: np.ndarray) -> None:
        """Check these seats' rows against their observations, and those against their spaces."""
        games, spec = self.games, self.games.spec
        for game, seat in np.argwhere(seats).tolist():
            group = spec.group_of[seat]
            observation, info = games.view(game, seat)
            if games.acting[game, seat]:
                row, mask = spec.encode(seat, observation, info)
                if (row != games.observations[group][game, seat]).any() or (
                    mask != games.masks[group][game, seat]
                ).any():
                    raise GameError(
                        f"the observation of {spec.agents[seat]} changed before it moved; return "
                        "a new array each time, and keep no state in a class, a module or a sensor"
                    )
            if isinstance(observation, dict) and "action_mask" in observation:
                self.checked.mask = "observation"
                if observation.keys() == {"observation", "action_mask"}:
                    observation = observation["observation"]
            elif "action_mask" in info:
                self.checked.mask = "info"
            space = spec.groups[group].observation_space
            if group not in self._outside and (
                where := next(_out_of_bounds(space, observation), None)
            ):
                self._outside.add(group)
                self.checked.faults.append(
                    f"an observation of {spec.agents[seat]} is outside its space: {where}; "
                    "widen the space or clip the values"
                )


def _require(holds: Any, fault: str) -> None:
    if not holds:
        raise GameError(f"{fault}; {_OUR_FAULT}")


def _out_of_bounds(space: spaces.Space, value: Any) -> Iterator[str]:
    """Describe each element of an observation that is out of bounds. Its dtype is not checked."""
    for keys, part in fields(space):
        if isinstance(part, spaces.Box | spaces.MultiBinary):
            values = np.asarray(field_value(value, keys), np.float32).ravel()
            low, high = (
                np.broadcast_to(getattr(part, end, bit), part.shape).astype(np.float32).ravel()
                for end, bit in (("low", 0), ("high", 1))
            )
            for at in np.flatnonzero((values < low) | (values > high)):
                yield f"element {at} is {values[at]:g}, not from {low[at]:g} to {high[at]:g}"


def _unseeded(game: Game, used: GameBatch, checked: CheckReport, limit: TimeLimit) -> list[str]:
    """Return the faults of seeding. State left over from an earlier game is only a warning."""
    if not list(_seed_faults(used, checked, limit)):
        return []
    with game.open(BATCH) as fresh:
        faults = list(_seed_faults(fresh, checked, limit))
    if not faults:
        warnings.warn(
            f"{game.spec.name}: reset leaves something of the game before, so a seed may not "
            "replay a game exactly; let reset restore all state",
            stacklevel=1,
        )
    return faults


def _seed_faults(games: GameBatch, checked: CheckReport, limit: TimeLimit) -> Iterator[str]:
    """Yield a fault if games with the same seed and the same moves come to differ."""
    rng = np.random.default_rng(1)
    seats, steps = len(games.spec.agents), 0
    while steps < REPLAYED_STEPS:
        games.reset(np.arange(BATCH), np.full(BATCH, rng.integers(2**31)))
        for step in range(REPLAYED_STEPS):
            if games_differ(games):
                yield (
                    f"the seed is ignored: games with one seed and the same moves differ at step "
                    f"{step}; draw all chance from a generator of the environment's own, seeded "
                    "in reset, and let reset restore all state"
                )
                return
            if not games.acting.any():
                break
            if steps and limit.is_up(0.85):
                checked.not_seen.append(f"whether the seed fixes more than {steps:,} steps")
                return
            games.step(random_actions(games, np.tile(rng.random(seats), (BATCH, 1))))
            steps += 1


def _reward_faults(game: AdaptedGame, limit: TimeLimit) -> Iterator[str]:
    """Yield a fault if an AEC game's `rewards`, which training reads, disagree with `last()`."""
    env, rng = game.make(), np.random.default_rng(2)
    moves = 0
    try:
        while moves < MAX_MOVES:
            env.reset(seed=moves)
            pending: dict[Any, float] = {}
            rewards = MoveRewards()
            for agent in env.agent_iter(MAX_MOVES):
                observation, last, terminated, truncated, info = env.last()
                if not np.allclose(last, due := pending.pop(agent, 0.0), 1e-4, 1e-6):
                    yield (
                        f"last() gives {agent} a reward of {last}, but its entries in `rewards` "
                        f"add up to {due}; in each step, set `rewards` to that move's alone, zero "
                        "the mover's _cumulative_rewards and call _accumulate_rewards()"
                    )
                    return
                moves += 1
                if moves > 2 * len(game.agents) and limit.is_up():
                    return
                if terminated or truncated:
                    env.step(None)
                    continue
                seat = game.spec.seat_of(agent)
                actions = game.spec.groups[game.spec.group_of[seat]].actions
                mask = game.spec.encode(seat, observation, info)[1]
                action = actions.decode(actions.sample(mask[None], rng.random(1))[0])
                for rewarded, reward in rewards.step(env, action).items():
                    pending[rewarded] = pending.get(rewarded, 0.0) + reward
    finally:
        env.close()
