"""Converts actions and masks between the game's form and that of the caller's learner."""

import math
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.games.actions.elements import options
from gymleague.games.fields import Keys, field_name, fields, is_nested
from gymleague.games.spec import SeatGroup
from gymleague.gym.vector.calls import as_numpy


def caller_actions(group: SeatGroup) -> "NumberedForm | OwnForm":
    """Return one `Discrete` for bins or a small array of choices, and else the game's own space."""
    space = group.action_space
    has_box = any(isinstance(part, spaces.Box) for _, part in fields(space))
    numbered = group.actions.count and (has_box or not is_nested(space))
    return NumberedForm(group) if numbered else OwnForm(group)


class NumberedForm:
    """Presents a group's actions as a `Discrete` space, with a mask entry for each action."""

    def __init__(self, group: SeatGroup) -> None:
        own, self._count = group.action_space, group.actions.count
        self.space = own if isinstance(own, spaces.Discrete) else spaces.Discrete(self._count)

    def masks(self, masks: np.ndarray) -> np.ndarray:
        """Return the game's `masks` ([N, M] bool) in the form that the caller sees."""
        return masks

    def encode(self, actions: Any, wanted: np.ndarray) -> np.ndarray:
        """Encode N actions, or raise `ValueError` if one that is `wanted` ([N] bool) is invalid."""
        given = np.asarray(as_numpy(actions))
        if given.size != len(wanted) or given.dtype.kind not in "iu":
            raise ValueError(
                f"got {given.dtype} actions of shape {given.shape}; "
                f"give {len(wanted)} from {self.space}"
            )
        indices = np.where(wanted, given.ravel().astype(np.int64) - int(self.space.start), 0)
        if (outside := (indices < 0) | (indices >= self._count)).any():
            raise ValueError(f"the action {given.ravel()[outside][0]} is not in {self.space}")
        return indices

    def decode(self, action: Any) -> Any:
        """Return one encoded action in the caller's form."""
        return int(self.space.start + action)


class OwnForm:
    """Presents the game's own action space, with the masks of its choices concatenated."""

    def __init__(self, group: SeatGroup) -> None:
        self.space, self._actions = group.action_space, group.actions
        self._fields = list(fields(self.space))
        choosing = [part for _, part in self._fields if not isinstance(part, spaces.Box)]
        self._first = np.array([each[0] for part in choosing for each in options(part)], np.int64)

    def masks(self, masks: np.ndarray) -> np.ndarray:
        """Return the game's `masks` ([N, M] bool) in the form that the caller sees."""
        sizes = self._actions.choices
        if not self._actions.count:
            return masks[:, : sum(sizes)]
        grid = masks.reshape(len(masks), *sizes)
        axes = set(range(1, grid.ndim))
        return np.hstack([grid.any(axis=tuple(axes - {axis})) for axis in sorted(axes)])

    def encode(self, actions: Any, wanted: np.ndarray) -> np.ndarray:
        """Encode N actions, or raise `ValueError` if one that is `wanted` ([N] bool) is invalid.

        Continuous values are clipped to their bounds, which a Gaussian policy oversteps.
        """
        count, held = len(wanted), self._actions
        chosen, continuous = [np.zeros((count, 0))], [np.zeros((count, 0))]
        for keys, part in self._fields:
            values = self._field(actions, keys, part, count)
            (continuous if isinstance(part, spaces.Box) else chosen).append(values)
        indices = np.where(wanted[:, None], np.hstack(chosen) - self._first, 0)
        if (outside := ~((indices >= 0) & (indices < held.choices) & (indices % 1 == 0))).any():
            choice = (indices + self._first)[outside][0]
            raise ValueError(f"an action has the choice {choice:g}, which is not in {self.space}")
        if held.count:
            return np.ravel_multi_index(tuple(indices.T.astype(np.int64)), held.choices)
        values = np.where(wanted[:, None], np.hstack(continuous), 0)
        if not (np.abs(values) <= np.finfo(np.float32).max).all():
            raise ValueError("an action holds NaN or infinity; give finite numbers")
        return np.hstack([indices, values.clip(held.low, held.high)]).astype(np.float32)

    def decode(self, action: Any) -> Any:
        """Return one encoded action in the caller's form."""
        return self._actions.decode(action)

    def _field(self, actions: Any, keys: Keys, part: Any, count: int) -> np.ndarray:
        """Return one field of each action: [N, size] float64."""
        name, size = field_name(keys, "action"), math.prod(part.shape)
        try:
            values = np.asarray(as_numpy(reduce(getitem, keys, actions)), np.float64)
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"got no numbers for {name}; give actions of {self.space}") from None
        unambiguous = values.size == count * size and 1 in (count, size)
        if values.shape != (count, *part.shape) and not unambiguous:
            raise ValueError(f"{name} has the shape {values.shape}; give {count} from {part}")
        return values.reshape(count, size)
