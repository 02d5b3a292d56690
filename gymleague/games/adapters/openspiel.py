"""OpenSpiel's games as batches. Chance nodes are played here, from each game's seed."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gymleague.errors import import_extra
from gymleague.games.adapters.base import AdaptedGame, Adapter
from gymleague.games.contract import Allocator

_CHANCE, _SIMULTANEOUS, _TERMINAL = -1, -2, -4  # OpenSpiel's ids in place of a player
_BITS = 2**64 - 1


def observer_of(game: Any) -> Any:
    """Return OpenSpiel's observer of a game. It fills one array in place, which is fastest."""
    observation = import_extra("open_spiel.python.observation", "openspiel")
    recalls = game.get_type().provides_information_state_tensor
    made = observation.make_observation(game, observation.INFO_STATE_OBS_TYPE if recalls else None)
    return _PythonObserver(made) if hasattr(game, "make_py_observer") else made


class _PythonObserver:
    """Keeps a Python observer's tensor whole, where it replaces a part that it should fill."""

    def __init__(self, observer: Any) -> None:
        self._observer, self.tensor, self.dict = observer, observer.tensor, dict(observer.dict)

    def set_from(self, state: Any, seat: int) -> None:
        self._observer.set_from(state, seat)
        for name, part in self.dict.items():
            if (given := self._observer.dict[name]) is not part:
                part[...], self._observer.dict[name] = given, part
        self.tensor = self._observer.tensor


class OpenSpielAdapter(Adapter):
    """A batch of `pyspiel.State`s. A step is one decision and the chance nodes that follow it."""

    def __init__(self, game: AdaptedGame, size: int, allocate: Allocator) -> None:
        super().__init__(game, size, allocate)
        self._rules = rules = game.make()
        kind = rules.get_type()
        self._observer = observer_of(rules)
        self._dense_rewards = kind.reward_model != kind.RewardModel.TERMINAL
        self._returns = np.zeros((size, self._seats))  # [B, P] float64
        self._rng_states = [0] * size
        # A few games draw their own chance, from a seed that is a parameter of the game.
        self._takes_seed = kind.chance_mode == kind.ChanceMode.SAMPLED_STOCHASTIC
        self._encoder = self._encoders[0]
        self._encoder.masked = True
        # The tensor is already a row, so only a user's sensor has anything to do.
        self._write: Callable[..., None] = self._encoder.writer.write_row
        if self.spec.groups[0].custom_sensor:
            self._write = partial(self._encoder.write, info=None)
        # The acting slots and their concatenated legal actions, held for `_post_masks`.
        self._asked: list[int] = []
        self._counts: list[int] = []
        self._legal: list[int] = []

    def reset(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self._returns[which] = 0
        super().reset(which, seeds)

    def view(self, game: int, seat: int) -> tuple[Any, dict[str, Any]]:
        self._observer.set_from(self._envs[game], seat)
        mask = np.zeros(self.spec.groups[0].actions.count, np.int8)
        mask[self._envs[game].legal_actions(seat)] = 1
        return {"observation": self._observer.tensor.copy(), "action_mask": mask}, {}

    def positions(self, which: np.ndarray) -> list[Any]:
        return [self._envs[game].clone() for game in which.tolist()]

    def render(self, game: int) -> str | None:
        return None if self._envs[game] is None else str(self._envs[game])

    def close(self) -> None:
        self._envs = [None] * self.size

    def _make(self) -> Any:
        return self._rules.new_initial_state()

    def _start(self, game: int, seed: int) -> None:
        self._rng_states[game], rules = seed, self._rules
        if self._takes_seed:
            rules = self._game.make(seed)
        for _ in range(1000):  # Deal again if chance alone ends the game.
            state = self._envs[game] = rules.new_initial_state()
            player = state.current_player()
            if player == _CHANCE:
                player = self._play_chance(game, state)
            if player >= 0:
                return self._show(game * self._seats + player, state, player, state.legal_actions())
            if player == _SIMULTANEOUS:
                return self._show_all(game, state)
        raise self._fault(game * self._seats, "it ends before any move", "check its arguments")

    def _move(self, games: list[int], actions: np.ndarray) -> None:
        states, seats, show = self._envs, self._seats, self._show
        over, rewarded, returns = [], [], []
        for game, row in zip(games, actions.tolist(), strict=True):
            state = states[game]
            if (player := state.current_player()) >= 0:
                state.apply_action(row[player])
            else:
                state.apply_actions([a if state.legal_actions(s) else 0 for s, a in enumerate(row)])
            if (player := state.current_player()) == _CHANCE:
                player = self._play_chance(game, state)
            if player >= 0:
                show(game * seats + player, state, player, state.legal_actions())
            elif player == _SIMULTANEOUS:
                self._show_all(game, state)
            else:
                over.append(game)
            if player == _TERMINAL or self._dense_rewards:
                rewarded.append(game)
                returns.extend(state.returns())
        self.terminated[over] = True
        # From `returns`, since `rewards` forgets a move's reward once chance has followed it.
        which, totals = np.array(rewarded, np.int64), np.array(returns).reshape(-1, seats)
        self.reward[which] = totals - self._returns[which]
        self._returns[which] = totals

    def _play_chance(self, game: int, state: Any) -> int:
        """Play chance nodes, and return the next player. SplitMix64 is quick to seed."""
        player = _CHANCE
        while player == _CHANCE:
            bits = self._rng_states[game] = (self._rng_states[game] + 0x9E3779B97F4A7C15) & _BITS
            bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & _BITS
            draw = ((bits ^ bits >> 27) * 0x94D049BB133111EB & _BITS) / 2**64
            for outcome, probability in state.chance_outcomes():  # noqa: B007
                if (draw := draw - probability) < 0:
                    break
            state.apply_action(outcome)
            player = state.current_player()
        return player

    def _show_all(self, game: int, state: Any) -> None:
        for seat in range(self._seats):
            if legal := state.legal_actions(seat):
                self._show(game * self._seats + seat, state, seat, legal)

    def _show(self, slot: int, state: Any, seat: int, legal: list[int]) -> None:
        observer = self._observer
        observer.set_from(state, seat)
        self._write(slot, observer.tensor)
        self._asked.append(slot)
        self._counts.append(len(legal))
        self._legal.extend(legal)

    def _enforce_limit(self) -> None:
        self._post_masks()
        super()._enforce_limit()

    def _truncate(self, game: int) -> None:
        for seat in range(self._seats):
            self._end(game * self._seats + seat, False, *self.view(game, seat))

    def _finish_batch(self) -> None:
        self._post_masks()
        if self.spec.groups[0].custom_sensor:  # OpenSpiel's own tests cover its tensors and masks.
            super()._finish_batch()

    def _post_masks(self) -> None:
        slots, masks = np.array(self._asked, np.int64), self._encoder.masks
        self._acting[slots] = True
        masks[slots] = False
        masks[slots.repeat(self._counts), np.fromiter(self._legal, np.int64, len(self._legal))] = (
            True
        )
        self._asked, self._counts, self._legal = [], [], []
