"""Numbers every action of a space from 0, which is how networks and masks see them."""

import math
from abc import ABC, abstractmethod
from functools import reduce
from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.errors import InputError
from gymleague.observation.sensors import Misfit

MAX_JOINT_ACTIONS = 65_536


class Actions(ABC):
    """The A actions of one space."""

    count: int

    @abstractmethod
    def decode(self, index: int) -> Any:
        """The action as the environment takes it."""

    def decode_all(self, indices: np.ndarray) -> list[Any]:
        """`decode` for each of `indices` ([N] int)."""
        return [self.decode(index) for index in indices.tolist()]

    @abstractmethod
    def encode(self, action: Any) -> int:
        """The index of an action, or `ValueError` if it is outside the space."""

    def mask(self, given: Any) -> np.ndarray:
        """The environment's mask as [A] numbers, which are not zero for legal actions."""
        mask = _flat(given)
        if len(mask) != self.count:
            raise Misfit(f"the action mask has {len(mask)} entries for {self.count} actions")
        return mask


class DiscreteActions(Actions):
    """The actions of a `Discrete`, wherever it starts."""

    def __init__(self, space: spaces.Discrete) -> None:
        self.count, self._first = int(space.n), int(space.start)

    def decode(self, index: int) -> int:
        return self._first + int(index)

    def decode_all(self, indices: np.ndarray) -> list[Any]:
        return (indices.astype(np.int64) + self._first).tolist()

    def encode(self, action: Any) -> int:
        value = np.asarray(action)
        if value.size == 1 and value.dtype.kind in "iuf":
            index = float(value.item()) - self._first
            if index.is_integer() and 0 <= index < self.count:
                return int(index)
        last = self._first + self.count - 1
        raise ValueError(f"{action!r} is not an action from {self._first} to {last}")


class JointActions(Actions):
    """Every combination of the levels of an array's elements, the last changing fastest."""

    def __init__(self, space: spaces.Space, levels: list[np.ndarray]) -> None:
        self._space, self._levels = space, levels
        self._sizes = [len(level) for level in levels]
        self.count = math.prod(self._sizes)
        grid = np.stack(np.meshgrid(*levels, indexing="ij"), axis=-1)
        self._table = grid.reshape(self.count, *space.shape or ()).astype(space.dtype)

    def decode(self, index: int) -> np.ndarray:
        return np.array(self._table[index])

    def encode(self, action: Any) -> int:
        values = np.asarray(action)
        if values.dtype.kind in "biuf" and values.size == len(self._levels):
            binned = self._table.dtype.kind == "f"
            flat = values.ravel().astype(self._table.dtype if binned else np.float64)
            pairs = list(zip(flat, self._levels, strict=True))
            if all(level[0] <= v <= level[-1] and (binned or v % 1 == 0) for v, level in pairs):
                nearest = [np.abs(level - value).argmin() for value, level in pairs]
                return int(np.ravel_multi_index(nearest, self._sizes))
        raise ValueError(f"{action!r} is not an action of {self._space}")

    def mask(self, given: Any) -> np.ndarray:
        """Takes a mask per element (nested, or end to end), or one entry per combination."""
        mask = np.concatenate(_leaves(given))
        if isinstance(self._space, spaces.MultiBinary) and len(mask) == len(self._sizes):
            # As in `MultiBinary.sample`: 0 and 1 force the bit, and 2 leaves it free.
            mask = np.stack([mask != 1, mask != 0], axis=1).ravel()
        if len(mask) != sum(self._sizes):
            return super().mask(mask)
        parts = np.split(mask != 0, np.cumsum(self._sizes[:-1], dtype=np.int64))
        return reduce(np.logical_and.outer, parts).ravel()


def actions_for(space: spaces.Space, bins: int | None = None) -> Actions:
    """The actions of a space. `bins` is the number of levels for each element of a `Box`."""
    match space:
        case spaces.Discrete():
            return DiscreteActions(space)
        case spaces.MultiDiscrete():
            _require_few(space, space.nvec.ravel().tolist(), "use fewer or smaller parts")
            ranges = zip(space.start.flat, space.nvec.flat, strict=True)
            return JointActions(space, [int(first) + np.arange(n) for first, n in ranges])
        case spaces.MultiBinary():
            _require_few(space, [2] * math.prod(space.shape), "use fewer bits")
            return JointActions(space, [np.arange(2)] * math.prod(space.shape))
        case spaces.Box():
            return JointActions(space, _bin_levels(space, bins))
    raise InputError(
        f"{type(space).__name__} actions are not supported; "
        "use Discrete, MultiDiscrete, MultiBinary or Box"
    )


def _bin_levels(space: spaces.Box, bins: int | None) -> list[np.ndarray]:
    if bins is None or bins < 2:
        raise InputError(
            f"the actions are continuous, a Box of shape {space.shape}; discretise them with "
            "--set game.action_bins=N, for N levels (at least 2) in each dimension"
        )
    if not space.is_bounded():
        raise InputError("an unbounded Box cannot be discretised; give the actions finite bounds")
    _require_few(space, [bins] * space.low.size, "lower game.action_bins")
    levels = np.linspace(space.low.ravel(), space.high.ravel(), bins, axis=1, dtype=np.float64)
    if not np.issubdtype(space.low.dtype, np.floating):
        return [np.unique(level.round()) for level in levels]
    return [np.unique(level.astype(space.dtype)) for level in levels]


def _require_few(space: spaces.Space, sizes: list[int], fix: str) -> None:
    if len(sizes) > 32 or math.prod(sizes) > MAX_JOINT_ACTIONS:
        raise InputError(
            f"{type(space).__name__} actions of shape {space.shape} have more than the limit of "
            f"{MAX_JOINT_ACTIONS:,} combinations; {fix}"
        )


def _leaves(given: Any) -> list[np.ndarray]:
    if isinstance(given, tuple | list) and given and not np.isscalar(given[0]):
        return [leaf for part in given for leaf in _leaves(part)]
    return [_flat(given)]


def _flat(given: Any) -> np.ndarray:
    if type(given) is np.ndarray and given.ndim == 1:
        return given
    try:
        return np.asarray(given, np.float32).ravel()
    except (TypeError, ValueError):
        raise Misfit(f"the action mask, a {type(given).__name__}, is not numbers") from None
