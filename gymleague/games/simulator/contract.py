"""The contract between a search and a game of turns that can be copied."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np


class Unsearchable(Exception):
    """The reason why a game has no simulator, as a clause such as "it hides information"."""


class Simulator(ABC):
    """Plays moves on copies of a game's positions, called *states*, with dice of its own.

    A state holds nothing that the seat to move may not know, and no future roll of the real game.
    A search makes all its calls inside `searching`. What a subclass caches as `_tools` is not
    pickled.
    """

    chance: bool
    """Whether a move can have several outcomes."""
    most_states = 100_000
    """The most states that fit in memory."""
    most_moves = 5_000_000
    """The number of moves that takes some seconds to play."""

    @abstractmethod
    def load(self, position: Any, observation: np.ndarray, mask: np.ndarray) -> Any:
        """Return the state of one of `GameBatch.positions`, given the mover's row and mask."""

    @abstractmethod
    def copy(self, state: Any) -> Any:
        """Return a state that `play` may use up."""

    @abstractmethod
    def play(self, state: Any, action: int) -> Any:
        """Return the state after a legal action and any dice that follow it. `state` is used up."""

    def child(self, state: Any, action: int) -> Any:
        """Return the state after a legal action and any dice that follow it. `state` stays."""
        return self.play(self.copy(state), action)

    @abstractmethod
    def reseed(self, seed: int) -> None:
        """Fix the dice of the moves that follow, by a seed from 0 to 2**32 - 1."""

    @abstractmethod
    def seat(self, state: Any) -> int:
        """Return the seat to move, or a negative number if the game is over."""

    @abstractmethod
    def legal(self, state: Any) -> list[int]:
        """Return the mover's legal actions, in ascending order."""

    @abstractmethod
    def observe(self, state: Any) -> np.ndarray:
        """Return the mover's observation as a row ([D]) that no later call changes."""

    @abstractmethod
    def returns(self, state: Any) -> Sequence[float]:
        """Return the sum of each seat's rewards since the game began."""

    def searching(self) -> AbstractContextManager[Any]:
        """Return a context that keeps the moves played in it from touching the real game's dice."""
        return nullcontext()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tools"}
