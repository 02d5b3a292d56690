"""Gives each game of a batch its own state of the global generators, `random` and `numpy.random`.

A game that draws from them then depends on its seed alone. Swapping states is slow, so a batch is
only watched until its game is seen to draw.
"""
# ruff: noqa: NPY002

import ctypes
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

_SALT = 0x9E3779B9
"""A mask for seeds, so that a game that seeds a global generator itself is seen to change it."""


@dataclass
class DiceUse:
    """What is known of a game's use of the global generators. All its batches share one."""

    seen: bool = False
    trial: int = 256
    """The number of further resets and steps that get their own states, even if none draws."""


class GlobalDice:
    """The states of the global generators for each of `size` games."""

    def __init__(self, use: DiceUse, size: int) -> None:
        self._use = use
        self._seeds = np.zeros(size, np.int64)  # [B] int64
        self._states: dict[int, tuple[Any, Any]] = {}

    def reset(self, games: np.ndarray, seeds: np.ndarray) -> None:
        """Give these `games` ([N] int64) new states, from `seeds` ([N] int64) of 32 bits."""
        self._seeds[games] = seeds
        for game in games.tolist() if self._states else ():
            self._states.pop(game, None)

    def run(self, games: np.ndarray, call: Callable[[np.ndarray], None]) -> None:
        """Pass `games` ([N] int64) to `call`: one at a time if they may draw, else all at once."""
        if not (self._use.seen or self._use.trial > 0):
            before = _raw_states()
            call(games)
            self._use.seen |= _raw_states() != before
            return
        callers = _get_states()
        try:
            for row, game in enumerate(games.tolist()):
                if game in self._states:
                    _set_states(*self._states[game])
                else:
                    random.seed(seed := int(self._seeds[game]) ^ _SALT)
                    np.random.seed(seed)
                before = _raw_states()
                call(games[row : row + 1])
                if game in self._states or _raw_states() != before:
                    self._states[game], self._use.seen = _get_states(), True
                self._use.trial -= 1
        finally:
            _set_states(*callers)


def _get_states() -> tuple[Any, Any]:
    numpy = np.random.get_state(legacy=False)
    if "key" in (words := numpy["state"]):
        words["key"] = words["key"].tolist()  # NumPy sets a list 20 times faster than an array.
    return random.getstate(), numpy


def _set_states(python: Any, numpy: Any) -> None:
    random.setstate(python)
    np.random.set_state(numpy)


def _raw_states() -> tuple[bytes, Any]:
    """Return values that differ after any draw, in a thirtieth of the time of `_get_states`."""
    header, size = object.__basicsize__, random.Random.__mro__[1].__basicsize__
    python = ctypes.string_at(id(random.random.__self__) + header, size - header)  # type: ignore[attr-defined]
    bits = np.random.get_bit_generator()  # type: ignore[attr-defined]
    if type(bits) is not np.random.MT19937:
        return python, repr(bits.state)
    return python, ctypes.string_at(bits.ctypes.state_address, 625 * 4)  # 624 words and a position
