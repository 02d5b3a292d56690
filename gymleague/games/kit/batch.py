"""Compiled rules as a batch of games, stepped in one native call."""

import warnings
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from gymleague.errors import InputError
from gymleague.games.contract import Allocator, Game, GameBatch
from gymleague.games.kit.basics import OVER
from gymleague.games.kit.env import observation_space, observe
from gymleague.games.kit.native import (
    LEGAL,
    OBSERVE,
    PLAY,
    START,
    BrokenRule,
    address,
    call,
    entry_of,
    new_positions,
    reporting,
)
from gymleague.games.kit.render import as_picture, as_text
from gymleague.games.kit.rules import Rules
from gymleague.games.kit.words import declared_by_rules
from gymleague.games.spec import GameSpec
from gymleague.jit import njit


class CompiledGame(Game):
    """A game whose batches run compiled rules, and are truncated after `max_steps` moves."""

    rules: Rules
    compiled = True

    def __init__(self, rules: Rules, max_steps: int = 10_000) -> None:
        if max_steps < 1:
            raise InputError(f"game.max_steps is {max_steps}; set it to 1 or more")
        self.rules, self.declared = rules, declared_by_rules(rules)
        self.max_steps = max_steps
        seats = len(rules.agents)
        self.spec = GameSpec.build(
            rules.name,
            tuple(rules.agents),
            [observation_space(rules)] * seats,
            [Discrete(rules.actions)] * seats,
            symmetric=rules.symmetric,
        )

    def open(self, size: int, allocate: Allocator = np.zeros) -> GameBatch:
        return CompiledBatch(self, size, allocate)


class CompiledBatch(GameBatch):
    """A batch of compiled games. It also writes every seat's observation when a game ends."""

    def __init__(self, game: CompiledGame, size: int, allocate: Allocator) -> None:
        super().__init__(game.spec, size, allocate)
        self._rules = game.rules
        self._max_steps = game.max_steps
        self._entry = entry_of(game.rules)
        self._warned = False
        self._positions = new_positions(game.rules, size)  # [B, S] int64
        self._movers = np.full(size, OVER, np.int64)  # [B] int64
        self._steps = np.zeros(size, np.int64)  # [B] int64
        slots = size * len(game.spec.agents)
        self._tables = (
            self._positions,
            self._movers,
            self._steps,
            # As bytes, so that one compiled driver serves every dtype.
            self.observations[0].reshape(slots, -1).view(np.uint8),
            self.masks[0].reshape(slots, -1),
            self.acting,
            self.reward,
            self.terminated,
            self.truncated,
        )

    def reset(self, which: np.ndarray, seeds: np.ndarray) -> None:
        which, seeds = np.ascontiguousarray(which, np.int64), np.ascontiguousarray(seeds, np.int64)
        if which.shape != seeds.shape or not np.all((which >= 0) & (which < self.size)):
            raise ValueError(f"reset takes games from 0 to {self.size - 1}, and a seed for each")
        with reporting(self._rules):
            _reset(self._entry, which, seeds, *self._tables)

    def step(self, actions: np.ndarray, moving: np.ndarray | None = None) -> None:
        actions = np.ascontiguousarray(actions, np.int32)
        moving = np.ones(self.size, np.bool_) if moving is None else moving
        if actions.shape != self.acting.shape or moving.shape != (self.size,):
            raise ValueError(f"step takes actions of shape {self.acting.shape}")
        with reporting(self._rules):
            any_truncated = _step(self._entry, actions, moving, self._max_steps, *self._tables)
        if any_truncated and not self._warned:
            self._warned = True
            warnings.warn(
                f"{self.spec.name} was truncated after {self._max_steps:,} steps; "
                "raise game.max_steps if its games really last longer, "
                "or lower it if careful players never end a game",
                stacklevel=2,
            )

    def view(self, game: int, seat: int) -> tuple[Any, dict[str, Any]]:
        return observe(self._rules, self._positions[game], seat, self.acting[game, seat]), {}

    def positions(self, which: np.ndarray) -> np.ndarray:
        return self._positions.take(which, axis=0)

    def live(self, game: int) -> np.ndarray:
        return self._positions[game, : self._rules.state_size].copy()

    def render(self, game: int) -> np.ndarray | str | None:
        state = self.live(game)
        if self._rules.board:
            return as_picture(self._rules.board, state)
        return as_text(self._rules, state)


@njit(cache=True, nogil=True)
def _reset(
    entry: int,
    which: np.ndarray,
    seeds: np.ndarray,
    positions: np.ndarray,
    movers: np.ndarray,
    steps: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
    acting: np.ndarray,
    reward: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
) -> None:
    seats = acting.shape[1]
    for row, game in enumerate(which):
        position = address(positions, game)
        mover = movers[game] = call(entry, START, position, seeds[row], 0)
        steps[game] = 0
        for seat in range(seats):
            acting[game, seat] = seat == mover
            reward[game, seat] = 0
            terminated[game, seat] = truncated[game, seat] = False
        call(entry, OBSERVE, position, mover, address(observations, game * seats + mover))
        call(entry, LEGAL, position, 0, address(masks, game * seats + mover))


@njit(cache=True, nogil=True)
def _step(
    entry: int,
    actions: np.ndarray,
    moving: np.ndarray,
    max_steps: int,
    positions: np.ndarray,
    movers: np.ndarray,
    steps: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
    acting: np.ndarray,
    reward: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
) -> bool:
    """Play one move in each moving game that is not over, and return whether any was truncated."""
    seats = acting.shape[1]
    reward.fill(0)
    terminated.fill(False)
    truncated.fill(False)
    any_truncated = False
    for game in range(len(movers)):
        mover = movers[game]
        if mover == OVER or not moving[game]:
            continue
        action, slots = actions[game, mover], game * seats
        if not (0 <= action < masks.shape[1] and masks[slots + mover, action]):
            raise BrokenRule("a player chose an illegal action; choose one that the mask allows")
        position = address(positions, game)
        acting[game, mover] = False
        mover = movers[game] = call(entry, PLAY, position, action, address(reward, game))
        steps[game] += 1
        if mover != OVER:
            call(entry, LEGAL, position, 0, address(masks, slots + mover))
            if steps[game] < max_steps:
                acting[game, mover] = True
                call(entry, OBSERVE, position, mover, address(observations, slots + mover))
                continue
            any_truncated = True
            movers[game] = OVER
        for seat in range(seats):
            terminated[game, seat], truncated[game, seat] = mover == OVER, mover != OVER
            call(entry, OBSERVE, position, seat, address(observations, slots + seat))
            # The rules cannot say what a waiting seat might do once its turn came.
            if mover != OVER and seat != mover:
                for action in range(masks.shape[1]):
                    masks[slots + seat, action] = True
    return any_truncated
