"""The base of the adapters: B environments stepped one by one, and checked a batch at a time."""

from __future__ import annotations

import copy
import warnings
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gymleague.errors import GameError, InputError
from gymleague.games.contract import Allocator, Game, GameBatch
from gymleague.games.global_dice import DiceUse, GlobalDice
from gymleague.games.info_numbers import numbers_in
from gymleague.games.simulator.frozen import Frozen
from gymleague.games.spec import Encoder, GameSpec
from gymleague.observation.sensors import Misfit


@dataclass(eq=False)
class AdaptedGame(Game):
    """A game from another library. `make` returns one environment, and `adapter` batches those."""

    spec: GameSpec
    adapter: type[Adapter]
    make: Callable[..., Any]
    agents: Sequence[Any]
    """The environment's own names for the seats, which need not be text."""
    max_steps: int
    warned: bool = False
    dice: DiceUse = field(default_factory=DiceUse)

    def open(self, size: int, allocate: Allocator = np.zeros) -> GameBatch:
        return self.adapter(self, size, allocate)


class Adapter(GameBatch):
    """A batch of environments, each made when it is first reset.

    A subclass drives the environments, and reports through `_pay`, `_ask` and `_end`.
    """

    def __init__(self, game: AdaptedGame, size: int, allocate: Allocator) -> None:
        super().__init__(game.spec, size, allocate)
        self._game = game
        self._dice = GlobalDice(game.dice, size)
        self._agents = list(game.agents)
        self._seats = seats = len(self._agents)
        self._envs: list[Any] = [None] * size
        self._all_seats = np.ones(seats, np.bool_)
        self._made: set[int] = set()
        self._steps = np.zeros(size, np.int64)  # [B] int64
        self._paid = np.zeros((size, seats))  # [B, P] float64, the returns so far
        self._views: list[Any] = [(None, {})] * (size * seats)
        self._acting, self._reward = self.acting.reshape(-1), self.reward.reshape(-1)  # [B * P]
        self._terminated = self.terminated.reshape(-1)  # [B * P]
        self._truncated = self.truncated.reshape(-1)  # [B * P]
        groups = self.spec.groups
        self._encoders = [
            Encoder(group, rows.reshape(size * seats, -1), masks.reshape(size * seats, -1))
            for group, rows, masks in zip(groups, self.observations, self.masks, strict=True)
        ]
        self._group_of = np.tile(self.spec.group_of, size)  # [B * P] int64
        self._encoder_of = [self._encoders[group] for group in self._group_of]

    @abstractmethod
    def _start(self, game: int, seed: int) -> None:
        """Reset one environment."""

    @abstractmethod
    def _move(self, games: list[int], actions: np.ndarray) -> None:
        """Step these N environments with `actions` ([N, P] or [N, P, K])."""

    @abstractmethod
    def _truncate(self, game: int) -> None:
        """Truncate every seat that is still in the game."""

    def reset(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self.acting[which] = self.terminated[which] = self.truncated[which] = False
        self.reward[which] = self._steps[which] = self._paid[which] = 0
        # Many environments take no seed beyond 31 bits.
        seed_of = dict(zip(which.tolist(), (seeds & 0x7FFFFFFF).tolist(), strict=True))
        for game in seed_of:
            if self._envs[game] is None:
                self._envs[game] = self._make()

        def start(games: np.ndarray) -> None:
            for game in games.tolist():
                self._start(game, seed_of[game])

        self._dice.reset(which, seeds & 0x7FFFFFFF)
        self._dice.run(which, start)
        self._finish_batch()

    def step(self, actions: np.ndarray, moving: np.ndarray | None = None) -> None:
        self.reward.fill(0)
        self.terminated.fill(False)
        self.truncated.fill(False)
        going = self.acting @ self._all_seats  # A product: `any` is slow along a short axis.
        games = (going if moving is None else going & moving).nonzero()[0]
        self.acting[games] = False
        self._steps[games] += 1
        self._dice.run(games, lambda some: self._move(some.tolist(), actions.take(some, 0)))
        if self._steps.max() >= self._game.max_steps:
            self._enforce_limit()
        self._finish_batch()
        self._paid += self.reward

    def view(self, game: int, seat: int) -> tuple[Any, dict[str, Any]]:
        observation, info = self._views[game * self._seats + seat]
        return own_copy(observation), own_copy(info or {})

    def positions(self, which: np.ndarray) -> list[Any]:
        return [Frozen(self.held(game)) for game in which.tolist()]

    def held(self, game: int) -> list[Any]:
        """Return all that `step` needs of a game, uncopied. The acting flags and returns lead."""
        rows = self.acting[game].tolist(), self._paid[game].tolist()
        return [*rows, int(self._steps[game]), self._envs[game]]

    def hold(self, game: int, held: list[Any]) -> None:
        """Make a game go on from what `held` returned."""
        self.acting[game], self._paid[game], self._steps[game], self._envs[game] = held[:4]

    def global_states(self, which: np.ndarray) -> np.ndarray | None:
        envs = [self._envs[game] for game in which.tolist()]
        if not callable(getattr(envs[0], "state", None)):
            return None
        try:
            return np.array([np.ravel(env.state()) for env in envs], np.float32)
        except NotImplementedError:  # How PettingZoo's base classes say that there is none.
            return None

    def info_numbers(self, which: np.ndarray) -> list[list[dict[str, float]]]:
        seats = self._seats
        return [
            [numbers_in(info or {}) for _, info in self._views[first : first + seats]]
            for first in (which * seats).tolist()
        ]

    def live(self, game: int) -> Any:
        return self._envs[game]

    def render(self, game: int) -> np.ndarray | str | None:
        env = self._envs[game]
        if getattr(env, "render_mode", None) not in ("rgb_array", "ansi", "text"):
            return None
        picture = env.render()
        return picture if picture is None or isinstance(picture, str) else np.array(picture)

    def close(self) -> None:
        envs, self._envs = self._envs, [None] * self.size
        self._made.clear()
        for env in envs:
            if env is not None:
                env.close()

    def _make(self) -> Any:
        env = self._game.make()
        if id(env.unwrapped) in self._made:
            raise InputError(
                f"{self.spec.name} returned the same environment twice; "
                "make a new one in each call, since many games are played at once"
            )
        self._made.add(id(env.unwrapped))
        return env

    def _pay(self, slot: int, reward: Any) -> None:
        try:
            self._reward[slot] = reward
        except (TypeError, ValueError):
            if np.shape(reward) != (1,):
                raise self._fault(slot, f"the reward is {reward!r}", "give one number") from None
            self._pay(slot, reward[0])

    def _ask(self, slot: int, observation: Any, info: Any) -> None:
        """Mark the seat as acting, and write its observation and mask."""
        self._acting[slot] = True
        self._views[slot] = observation, info
        try:
            self._encoder_of[slot].write(slot, observation, info)
        except Misfit as misfit:
            raise self._misfit(slot, misfit) from None

    def _end(self, slot: int, terminal: bool, observation: Any, info: Any) -> None:
        """End a seat's episode. If truncated, write its last observation to bootstrap from."""
        if terminal:
            self._views[slot] = observation, info
            self._terminated[slot] = True
        else:
            self._ask(slot, observation, info)
            self._truncated[slot] = True
            encoder = self._encoder_of[slot]
            if encoder.masked and not encoder.masks[slot].any():
                encoder.masks[slot] = True  # The game does not say what the seat could do next.
        self._acting[slot] = False

    def _keep_view(self, slot: int) -> None:
        """Copy a seat's last observation, in case the game goes on changing it in place."""
        self._views[slot] = own_copy(self._views[slot])

    def _enforce_limit(self) -> None:
        limit = self._game.max_steps
        for game in np.flatnonzero((self._steps >= limit) & self.acting.any(axis=1)).tolist():
            self._truncate(game)
            if not self._game.warned:
                self._game.warned = True
                warnings.warn(
                    f"{self.spec.name} was truncated after {limit:,} steps; "
                    "raise game.max_steps if its games really last longer, "
                    "or lower it if careful players never end a game",
                    stacklevel=1,
                )

    def _finish_batch(self) -> None:
        """Check for non-finite values and empty masks, once for the whole batch to save time."""
        if not (finite := np.isfinite(self._reward)).all():
            slot = int(finite.argmin())
            raise self._fault(slot, f"the reward is {self._reward[slot]}", "give a finite number")
        for group, encoder in enumerate(self._encoders):
            if encoder.rows.dtype.kind == "f" and not np.isfinite(encoder.rows).all():
                slot = int(np.isfinite(encoder.rows).all(axis=1).argmin())
                encoder.rows[slot] = 0
                fault = "the observation holds NaN or infinity"
                raise self._fault(slot, fault, "give finite numbers")
            if encoder.masked:
                stuck = self._acting & (self._group_of == group) & ~encoder.masks.any(axis=1)
                if stuck.any():
                    fix = "allow a pass, or end the seat's episode"
                    raise self._fault(int(stuck.argmax()), "the action mask is all zero", fix)

    def _misfit(self, slot: int, misfit: Misfit) -> GameError:
        return self._fault(slot, str(misfit), "make it match the seat's spaces")

    def _fault(self, slot: int, fault: str, fix: str) -> GameError:
        game, seat = divmod(slot, self._seats)
        where = f"{self.spec.name}, seat {self._agents[seat]}, step {self._steps[game]}"
        return GameError(" ".join(f"{where}: {fault}; {fix}".split()))


def own_copy(value: Any) -> Any:
    """Copy arrays and containers, and leave alone other things that an info may point to."""
    if isinstance(value, np.ndarray):
        return value.copy()
    if type(value) in (list, tuple):
        return type(value)(map(own_copy, value))
    if isinstance(value, dict):
        value = copy.copy(value)
        value.update({key: own_copy(part) for key, part in value.items()})
    return value
