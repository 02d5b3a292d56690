"""Actions that are numbered from 0, with one entry of the mask for each."""

import math
from functools import reduce
from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.games.actions import elements
from gymleague.games.actions.contract import Actions
from gymleague.games.actions.sampling import pick_legal
from gymleague.observation.sensors import Misfit


class NumberedActions(Actions):
    """A finite list of A actions, each held as its index."""

    def mask(self, given: Any) -> np.ndarray:
        mask = elements.flat_mask(given)
        if len(mask) != self.count:
            raise Misfit(f"the action mask has {len(mask)} entries for {self.count} actions")
        return mask

    def sample(self, masks: np.ndarray, draws: np.ndarray) -> np.ndarray:
        return pick_legal(masks, draws)

    def legal(self, masks: np.ndarray, actions: np.ndarray) -> np.ndarray:
        inside = (actions >= 0) & (actions < self.count)
        return inside & masks[np.arange(len(masks)), np.where(inside, actions, 0)]


class DiscreteActions(NumberedActions):
    """The actions of a `Discrete` space, indexed from 0 whatever its `start`."""

    def __init__(self, space: spaces.Discrete) -> None:
        self.count = self.mask_width = int(space.n)
        self.choices, self._first = [self.count], int(space.start)

    def decode(self, action: Any) -> int:
        return self._first + int(action)

    def decode_all(self, actions: np.ndarray) -> list[Any]:
        return (actions.astype(np.int64) + self._first).tolist()

    def encode(self, action: Any) -> int:
        value = np.asarray(action)
        if value.size == 1 and value.dtype.kind in "iuf":
            index = float(value.item()) - self._first
            if index.is_integer() and 0 <= index < self.count:
                return int(index)
        last = self._first + self.count - 1
        raise ValueError(f"{action!r} is not an action from {self._first} to {last}")


class JointActions(NumberedActions):
    """One action for each combination of the elements' `levels`, the last changing fastest."""

    def __init__(self, space: spaces.Space, levels: list[list[np.ndarray]]) -> None:
        self._space = space
        self.levels = [level for leaf in levels for level in leaf]
        """The values that each element of an action can take."""
        self._leaf_widths = [sum(map(len, leaf)) for leaf in levels]
        kinds = zip(elements.leaves(space), levels, strict=True)
        self._binned = [leaf.dtype.kind == "f" for leaf, own in kinds for _ in own]
        self.choices = [len(level) for level in self.levels]
        self.count = self.mask_width = math.prod(self.choices)
        grid = np.stack(np.meshgrid(*self.levels, indexing="ij"), axis=-1)
        self._table = grid.reshape(self.count, -1)  # [A, E]

    def decode(self, action: Any) -> Any:
        return elements.assemble(self._space, self._table[int(action)])

    def encode(self, action: Any) -> int:
        values, nearest = elements.elements_of(self._space, action), []
        for value, level, binned in zip(values, self.levels, self._binned, strict=True):
            if not (level[0] <= value <= level[-1] and (binned or value % 1 == 0)):
                raise elements.outside(self._space, action)
            nearest.append(np.abs(level - value).argmin())
        return int(np.ravel_multi_index(nearest, self.choices))

    def mask(self, given: Any) -> np.ndarray:
        """Return a mask of the combinations, given one of those or one for each element."""
        several, given = len(self.choices) > 1, elements.unpadded(given, self.choices)
        if several and isinstance(given, np.ndarray) and given.shape == tuple(self.choices):
            return given.ravel()
        mask = elements.end_to_end(self._space, given, self._leaf_widths)
        if len(mask) != sum(self.choices):
            axes = given.squeeze().shape if isinstance(given, np.ndarray) else ()
            if several and len(axes) > 1 and list(axes) != [n for n in self.choices if n > 1]:
                raise Misfit(f"the action mask has the shape {axes}, not {tuple(self.choices)}")
            return super().mask(mask)
        if self.is_ambiguous(given):
            raise Misfit(
                f"a flat mask of {self.count} entries could be one for each combination (give it "
                f"the shape {tuple(self.choices)}) or for each element (give a tuple of arrays)"
            )
        return self.combined(mask).ravel()

    def is_ambiguous(self, given: Any) -> bool:
        """Return whether a flat mask's length fits both the options and their combinations."""
        alike = len(self.choices) > 1 and sum(self.choices) == self.count
        return alike and elements.is_flat(given) and len(given) == self.count

    def combined(self, mask: np.ndarray) -> np.ndarray:
        """Turn the elements' concatenated masks into a mask of combinations: [*choices] bool."""
        parts = np.split(mask != 0, np.cumsum(self.choices[:-1], dtype=np.int64))
        return reduce(np.logical_and.outer, parts)
