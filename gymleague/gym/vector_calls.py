"""Reads the arguments that Gymnasium's vector environments have in common."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from gymleague.errors import InputError, unknown


def autoreset_mode_of(mode: str | AutoresetMode) -> AutoresetMode:
    """The mode itself, or the one with this value, such as "SameStep"."""
    try:
        return AutoresetMode(mode)
    except ValueError:
        raise unknown("autoreset mode", str(mode), [one.value for one in AutoresetMode]) from None


def reset_request(
    count: int, seed: Any, options: dict[str, Any] | None
) -> tuple[list[int | None], np.ndarray, dict[str, Any] | None]:
    """A seed for each environment, which of them to reset ([N] bool), and the other options."""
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
