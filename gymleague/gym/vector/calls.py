"""Reads the arguments that Gymnasium's vector environments have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_differing_spaces, batch_space

from gymleague.errors import InputError, unknown


def autoreset_mode_of(mode: str | AutoresetMode) -> AutoresetMode:
    """Return the `AutoresetMode` that is given as itself or by its value, such as "SameStep"."""
    try:
        return AutoresetMode(mode)
    except ValueError:
        raise unknown("autoreset mode", str(mode), [one.value for one in AutoresetMode]) from None


def reset_request(
    count: int, seed: Any, options: dict[str, Any] | None
) -> tuple[list[int | None], np.ndarray, dict[str, Any] | None]:
    """Return each environment's seed, which ones to reset ([N] bool), and the other options."""
    if seed is None:
        seeds: list[int | None] = [None] * count
    elif isinstance(seed, int | np.integer):
        seeds = list(range(seed, seed + count))
    elif len(seeds := list(seed)) != count:
        raise InputError(f"got {len(seeds)} seeds; give one, or one for each of {count}")
    if options is None or "reset_mask" not in options:
        return seeds, np.ones(count, np.bool_), options
    options = dict(options)
    chosen = np.asarray(options.pop("reset_mask"))
    if chosen.shape != (count,) or chosen.dtype != np.bool_ or not chosen.any():
        raise InputError(f"reset_mask must be a bool array of shape ({count},) with a True in it")
    return seeds, chosen, options


def one_each(count: int, values: Any) -> Sequence[Any]:
    """Return a `set_attr` value for each environment, repeating it if only one is given."""
    if not isinstance(values, list | tuple):
        return [values] * count
    if len(values) != count:
        raise InputError(f"got {len(values)} values; give one, or all {count}")
    return values


def require_callable(name: str) -> None:
    """Raise if `call` names a method that would bypass the vector environment's own state."""
    if name in {"reset", "step", "close"}:
        raise InputError(f"use the vector environment's own {name}(), not call({name!r})")


def observation_spaces(
    each: Sequence[Space], mode: str | tuple[Space, Space]
) -> tuple[Space, Space]:
    """Return the batched and the single observation space under an `observation_mode`."""
    if isinstance(mode, tuple):
        return mode
    if mode == "different":
        return batch_differing_spaces(each), each[0]
    if mode != "same":
        raise InputError(f"observation_mode is {mode!r}; give 'same', 'different' or two spaces")
    if any(space != each[0] for space in each):
        raise InputError("the observation spaces differ; pass observation_mode='different'")
    return batch_space(each[0], len(each)), each[0]


def as_numpy(actions: Any) -> Any:
    """Return the actions with every tensor in them converted to a NumPy array."""
    if isinstance(actions, dict):
        return {key: as_numpy(part) for key, part in actions.items()}
    if isinstance(actions, tuple):
        return tuple(map(as_numpy, actions))
    return actions.numpy(force=True) if hasattr(actions, "detach") else actions
