"""The contract by which games, players and learners hold any space's actions in arrays."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np


class Actions(ABC):
    """The actions of one space, in the form that arrays hold them.

    Numbered actions are one index, and their mask has an entry for each of the A actions. The
    others are a row of K numbers: an index for each choice, then the continuous values. Their
    mask has the choices' entries end to end.
    """

    count: int = 0
    """The number of actions, A, or 0 if they are not numbered."""
    shape: tuple[int, ...] = ()
    """The shape of one action in an array: () if it is numbered, and otherwise (K,)."""
    dtype: Any = np.int32
    mask_width: int
    choices: list[int]
    """The number of options in each discrete choice of an action."""
    low = high = np.zeros(0, np.float32)  # [C] float32, the bounds of the continuous values

    @abstractmethod
    def decode(self, action: Any) -> Any:
        """Convert an action from its array form to the environment's, always inside its space."""

    def decode_all(self, actions: np.ndarray) -> list[Any]:
        """Decode each of `actions` ([N, *shape]) to the environment's form."""
        return [self.decode(action) for action in actions.tolist()]

    @abstractmethod
    def encode(self, action: Any) -> Any:
        """Convert an environment's action to array form; `ValueError` if it is not in the space."""

    @abstractmethod
    def mask(self, given: Any) -> np.ndarray:
        """Flatten an environment's action mask to [M] numbers, which are zero where illegal."""

    @abstractmethod
    def sample(self, masks: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """Sample legal actions ([N, *shape]) uniformly, from `draws` ([N] float64 in [0, 1))."""

    @abstractmethod
    def legal(self, masks: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Return whether each of `masks` ([N, M] bool) allows its action: [N] bool."""

    def extent(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the centre and half-width of each continuous value's range: each [C] float32.

        A value that lacks a bound gets a width of 2, from the bound that it has or around 0.
        """
        low, high = self.low.astype(np.float64), self.high.astype(np.float64)
        # Games write "no bound" as the largest float too.
        has_low, has_high = np.abs(low) < 1e30, np.abs(high) < 1e30
        low = np.where(has_low, low, np.where(has_high, high - 2, -1))
        high = np.where(has_high, high, low + 2)
        return ((low + high) / 2).astype(np.float32), ((high - low) / 2).astype(np.float32)

    def from_table(self, cells: np.ndarray) -> np.ndarray:
        """Return actions ([N, *shape]) from N cells of an `action_table`, without their padding."""
        rows = cells.reshape(len(cells), math.prod(cells.shape[1:]))
        return (rows[:, : self.shape[0]] if self.shape else rows[:, 0]).astype(self.dtype)
