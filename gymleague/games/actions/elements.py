"""An action space, however nested, as a flat list of elements that are each one number."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.errors import InputError
from gymleague.games.fields import build_value, field_value, fields, is_nested
from gymleague.observation.sensors import Misfit

_SUPPORTED = (spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary, spaces.Box)


def leaves(space: spaces.Space) -> list[Any]:
    """Return the space of each field of an action, or raise `InputError` for an unsupported one."""
    found = [leaf for _, leaf in fields(space)]
    for leaf in found:
        if not isinstance(leaf, _SUPPORTED):
            raise InputError(
                f"{type(leaf).__name__} actions are not supported; use Discrete, MultiDiscrete, "
                "MultiBinary or Box, or a Dict or Tuple of those"
            )
    return found


def options(leaf: Any) -> list[range]:
    """Return the range of values that each element of a discrete space can take."""
    if isinstance(leaf, spaces.MultiBinary):
        return [range(2)] * math.prod(leaf.shape)
    counts = leaf.n if isinstance(leaf, spaces.Discrete) else leaf.nvec
    pairs = zip(np.ravel(leaf.start).tolist(), np.ravel(counts).tolist(), strict=True)
    return [range(first, first + count) for first, count in pairs]


def assemble(space: Any, values: np.ndarray) -> Any:
    """Build an action of `space` from its flat elements `values` ([E])."""

    def take(leaf: Any) -> Any:
        nonlocal values
        size = math.prod(leaf.shape)
        own, values = values[:size], values[size:]
        if isinstance(leaf, spaces.Discrete):
            return int(own[0])
        return own.astype(leaf.dtype).reshape(leaf.shape)

    return build_value(space, take)


def elements_of(space: spaces.Space, action: Any) -> np.ndarray:
    """Flatten an action to its elements ([E] float64); `ValueError` if it has another form."""
    found = []
    try:
        for keys, leaf in fields(space):
            values = np.asarray(field_value(action, keys))
            if values.dtype.kind not in "biuf" or values.size != math.prod(leaf.shape):
                raise ValueError
            # In the space's own precision, so that 0.1 is inside a float32 bound of 0.1.
            found.append((values.astype(leaf.dtype) if leaf.dtype.kind == "f" else values).ravel())
    except (LookupError, TypeError, ValueError):
        raise outside(space, action) from None
    return np.concatenate(found, dtype=np.float64)


def outside(space: spaces.Space, action: Any) -> ValueError:
    """Return the error to raise for an action that is not in a space."""
    return ValueError(f"{action!r} is not an action of {space}")


def end_to_end(space: spaces.Space, given: Any, widths: list[int]) -> np.ndarray:
    """Flatten an action mask that is nested as `space.sample` takes it, or is flat already.

    A field without a mask allows all its options. `widths` has each field's number of options.
    """
    if is_nested(space) and (isinstance(given, np.ndarray) or is_flat(given)):
        return flat_mask(given)
    try:
        masks = [(leaf, field_value(given, keys)) for keys, leaf in fields(space)]
    except (LookupError, TypeError):
        raise Misfit(f"the action mask does not have the parts of {space}") from None
    return np.concatenate(
        [
            np.ones(width) if mask is None else _leaf_mask(leaf, mask)
            for (leaf, mask), width in zip(masks, widths, strict=True)
        ]
    )


def unpadded(given: Any, choices: list[int]) -> Any:
    """Return a mask with one padded row for each choice as a flat one, and any other as it is."""
    longest = max(choices)
    if (
        min(choices) == longest
        or is_flat(given)
        or not isinstance(given, tuple | list | np.ndarray)
    ):
        return given
    rows = (row for row in given if is_flat(row) and len(row) == longest)
    if not sum(1 for _ in rows) == len(given) == len(choices):
        return given
    table, real = np.asarray(given), np.arange(longest) < np.array(choices)[:, None]
    if table.shape != tuple(choices):
        return table[real]
    if table[~real].any() or not table.any(axis=1).all():
        return given
    raise Misfit(
        f"a mask of the shape {table.shape} could have an entry for each combination (give it "
        "flat) or a padded row for each element (give a tuple of arrays without padding)"
    )


def flat_mask(given: Any) -> np.ndarray:
    """Concatenate a mask's numbers into one flat array; raise `Misfit` if it holds other things."""
    if type(given) is np.ndarray and given.ndim == 1:
        return given
    if isinstance(given, tuple | list) and not is_flat(given):
        return np.concatenate([flat_mask(part) for part in given])
    try:
        return np.asarray(given, np.float32).ravel()
    except (TypeError, ValueError):
        raise Misfit(f"the action mask, a {type(given).__name__}, is not numbers") from None


def _leaf_mask(leaf: Any, given: Any) -> np.ndarray:
    mask = flat_mask(given)
    if isinstance(leaf, spaces.MultiBinary) and len(mask) == math.prod(leaf.shape):
        # As in `MultiBinary.sample`: 0 and 1 force the bit, and 2 leaves it free.
        return np.stack([mask != 1, mask != 0], axis=1).ravel()
    return mask


def is_flat(given: Any) -> bool:
    """Return whether a mask is one sequence of numbers."""
    sequence = isinstance(given, tuple | list | np.ndarray)
    return sequence and (not len(given) or np.isscalar(given[0]))
