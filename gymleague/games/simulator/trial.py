"""Tests in random play that copies of a Python environment are true, and hold no secret."""

import copy
import random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gymnasium import Space

from gymleague.games.adapters.base import AdaptedGame, Adapter
from gymleague.games.plain.survey import PlainSimulator
from gymleague.games.simulator.contract import Simulator, Unsearchable
from gymleague.games.simulator.environments import EnvironmentSimulator, state_of
from gymleague.games.simulator.frozen import Frozen

MOVES, GAMES = 150, 8
"""The fewest moves and games that the test for secrets plays, if it has copies left."""
FEWEST_COPIES, MOST_COPIES, COPIED_BYTES = 400, 5_000, 20_000_000
"""The trial's budget. It is a count and not a time, so that the verdict is always the same."""
MOST_DRAWS = 300
"""The most pairs of outcomes that are drawn to find two that look alike."""
_FIRST = np.zeros(1, np.int64)


def tried_simulator(game: AdaptedGame) -> EnvironmentSimulator:
    """Return the simulator of an environment, or raise `Unsearchable` if it fails the trial."""
    simulator = EnvironmentSimulator(game)
    with simulator.searching(), simulator.open() as real:
        try:
            trial = _Trial(simulator, real, bool(game.declared.perfect_information))
            trial.require_true_copies()
            trial.require_no_secret()
        except Unsearchable:
            raise
        except Exception as error:  # The game itself has been through its profile by now.
            cause = " ".join(f"{type(error).__name__}: {error}".split())[:120]
            raise Unsearchable(f"a copy of it fails ({cause})") from error
    simulator.chance = trial.chance
    simulator.most_states = min(simulator.most_states, 2**26 // trial.size)
    return simulator


def tried_plain(game: AdaptedGame) -> Simulator:
    """Return the simulator of plain rules, or raise `Unsearchable` if luck leaves a secret."""
    simulator = game.plain
    assert isinstance(simulator, PlainSimulator)
    if simulator.deals or simulator.chance:
        with game.adapter(game, 1, np.zeros) as real:
            _Trial(simulator, real, bool(game.declared.perfect_information)).require_no_secret()
    return simulator


class _Trial:
    def __init__(
        self, simulator: EnvironmentSimulator | PlainSimulator, real: Adapter, declared: bool
    ) -> None:
        self.chance, self._copies = False, 0
        self._simulator, self._real, self._declared = simulator, real, declared
        self._rng, self._draws = random.Random(0), MOST_DRAWS
        self._start(0)
        held = real.positions(_FIRST)[0]
        self.size = len((held if isinstance(held, Frozen) else Frozen(held)).data)
        """The bytes of a frozen position."""
        self._copies = min(max(COPIED_BYTES // self.size, FEWEST_COPIES), MOST_COPIES)

    def require_true_copies(self) -> None:
        """Play each move on a new copy, with the same dice, and then on the game itself."""
        simulator, real = self._simulator, self._real
        for _ in range(min(MOVES, self._copies // 8)):
            if not real.acting.any():
                self._start(self._seed())
            state, seed = self._load(_with_same_dice), self._seed()
            action = self._rng.choice(simulator.legal(state))
            expected = self._seen(self._child(state, action, seed))
            simulator.reseed(seed)
            real.step(np.full(real.acting.shape, action, np.int32))
            if self._seen(state_of(real)) != expected:
                raise Unsearchable(
                    "a copy of it plays differently from the original (a copy has only the "
                    "environment's attributes, so keep all state and generators there, and none in "
                    "a module, a closure or a view of another array)"
                )

    def require_no_secret(self) -> None:
        """Follow two games that had other luck but look alike, and try each move with equal dice.

        If the outcomes then differ, the games held something unseen, such as a shuffled deck.
        """
        moves = games = 0
        while self._copies > 0 and (moves < MOVES or games < GAMES):
            pair, _ = self._alike(self._start, self._start)
            games += 1
            while pair[0].seat >= 0 and (self._copies > 0 or moves < MOVES // 3):
                action, seed = self._rng.choice(self._simulator.legal(pair[0])), self._seed()
                first, second = (partial(self._child, state, action) for state in pair)
                if self._seen(first(seed)) != self._seen(second(seed)):
                    raise Unsearchable(
                        "it holds something that the seat to move cannot see, such as a shuffled "
                        "deck, at which a search would peek (draw each card or roll only when it "
                        "is shown)"
                    )
                pair, varied = self._alike(first, second)
                self.chance |= varied
                moves += 1

    def _alike(self, *makers: Callable[[int], Any]) -> tuple[list[Any], bool]:
        """Return an outcome of each of two makers, which look alike, and whether others do not."""
        found: tuple[dict[Any, Any], ...] = {}, {}
        for draw in range(self._draws):
            for own, make in zip(found, makers, strict=True):
                state = make(self._seed())
                own[seen := self._seen(state)] = state
                if all(seen in each for each in found):
                    return [each[seen] for each in found], draw > 0
        if not self._declared:
            raise Unsearchable(
                "its chance is too varied to tell whether a search would peek at something unseen "
                '(if nothing is, declare metadata["perfect_information"] = True)'
            )
        self._draws = max(self._draws // 2, 1)
        return [state, state], True

    def _start(self, seed: int) -> Any:
        self._copies -= 1
        self._simulator.reseed(seed)
        self._real.reset(_FIRST, _FIRST + seed)
        return self._load(None)

    def _load(self, stand_in: Callable[[Any], Any] | None) -> Any:
        real, now = self._real, state_of(self._real)
        mask = real.masks[real.spec.group_of[now.seat]][0, now.seat]
        return self._simulator.load(real.positions(_FIRST)[0], now.observation, mask, stand_in)

    def _child(self, state: Any, action: int, seed: int) -> Any:
        self._copies -= 1
        self._simulator.reseed(seed)
        return self._simulator.child(state, action)

    def _seen(self, state: Any) -> tuple[Any, ...]:
        simulator = self._simulator
        observation = simulator.observe(state).tobytes()
        return state.seat, observation, *state.returns, *simulator.legal(state)

    def _seed(self) -> int:
        return self._rng.getrandbits(31)


def _with_same_dice(shared: Any) -> Any:
    if isinstance(shared, Space):
        shared.np_random  # noqa: B018  A space makes its generator when first asked.
    dice = Space | random.Random | np.random.Generator | np.random.RandomState
    return copy.deepcopy(shared) if isinstance(shared, dice) else shared
