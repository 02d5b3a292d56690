"""The simulator of a PettingZoo or Gymnasium environment, which steps copies of it."""

import copy
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import Space

from gymleague.games.adapters.base import AdaptedGame, Adapter
from gymleague.games.global_dice import DiceUse
from gymleague.games.kit import OVER
from gymleague.games.simulator.contract import Simulator
from gymleague.games.simulator.frozen import Frozen


@dataclass(slots=True)
class _State:
    seat: int
    returns: list[float]
    observation: np.ndarray  # [D], the sensor's dtype
    legal: list[int]
    game: Any
    """What `Adapter.held` returned. It is frozen only once it is copied, which most never are."""


class _Unswapped(DiceUse):
    """Keeps an adapter from swapping the global generators, which the simulator seeds itself."""

    seen = property(lambda self: False, lambda self, seen: None)


class EnvironmentSimulator(Simulator):
    """Steps copies of an environment through its adapter, so that they follow the same rules.

    The copies draw from this simulator's generators in place of the environment's own.
    """

    chance = True  # Until a trial shows that there is none.
    most_states, most_moves = 20_000, 100_000

    def __init__(self, game: AdaptedGame) -> None:
        # A rollout that is truncated is no cause for a warning.
        self._game = replace(game, warned=True, dice=_Unswapped(trial=0))
        self._random, self._legacy = random.Random(0), np.random.RandomState(0)
        self._generator = np.random.default_rng(0)

    def open(self) -> Adapter:
        """Return a batch of one game, whose draws from the global generators follow `reseed`."""
        return self._game.adapter(self._game, 1, np.zeros)

    @cached_property
    def _tools(self) -> Adapter:
        with self.open() as games:
            games.reset(np.zeros(1, np.int64), np.zeros(1, np.int64))
        return games

    def load(
        self,
        position: Frozen,
        observation: np.ndarray,
        mask: np.ndarray,
        stand_in: Callable[[Any], Any] | None = None,
    ) -> _State:
        held = position.copy(stand_in or self._stand_in)
        return _State(held[0].index(True), held[1], observation, mask.nonzero()[0].tolist(), held)

    def copy(self, state: _State) -> _State:
        if not isinstance(state.game, Frozen):
            state.game = Frozen(state.game)
        return state  # `play` leaves a frozen game as it is.

    def play(self, state: _State, action: int) -> _State:
        games = self._tools
        games.hold(0, state.game.copy() if isinstance(state.game, Frozen) else state.game)
        games.step(np.full(games.acting.shape, action, np.int32))
        return state_of(games)

    def reseed(self, seed: int) -> None:
        self._generator.bit_generator.state = np.random.PCG64(seed).state
        generators: tuple[Any, ...] = self._random, self._legacy, random, np.random
        for offset, generator in enumerate(generators):
            generator.seed(seed ^ offset << 30)

    def seat(self, state: _State) -> int:
        return state.seat

    def legal(self, state: _State) -> list[int]:
        return state.legal

    def observe(self, state: _State) -> np.ndarray:
        return state.observation

    def returns(self, state: _State) -> list[float]:
        return state.returns

    @contextmanager
    def searching(self) -> Iterator[None]:
        """Lend the global generators, which many games use, and give them back as they were."""
        before = random.getstate(), np.random.get_state()  # noqa: NPY002
        try:
            self._tools  # noqa: B018  Making it resets a game, which may draw.
            self.reseed(0)
            yield
        finally:
            random.setstate(before[0])
            np.random.set_state(before[1])  # noqa: NPY002

    def _stand_in(self, shared: Any) -> Any:
        if isinstance(shared, Space):
            shared = copy.copy(shared)
            vars(shared)["_np_random"] = self._generator
        kinds = random.Random, np.random.RandomState, np.random.Generator
        own = zip(kinds, (self._random, self._legacy, self._generator), strict=True)
        return next((generator for kind, generator in own if isinstance(shared, kind)), shared)


def state_of(games: Adapter) -> _State:
    """Return the state of a batch's first game, whose environment is not copied."""
    acting, returns, *_ = held = games.held(0)
    if True not in acting:
        return _State(OVER, returns, np.zeros(0), [], None)
    seat = acting.index(True)
    group = games.spec.group_of[seat]
    legal = games.masks[group][0, seat].nonzero()[0].tolist()
    return _State(seat, returns, games.observations[group][0, seat].copy(), legal, held)
