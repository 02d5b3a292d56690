"""Reads the numbers in the `info` with which a seat's episode ends, such as `is_success`."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

_BOOKKEEPING = ("current_player", "to_play", "TimeLimit.truncated")


def numbers_in(info: Mapping[Any, Any]) -> dict[str, float]:
    """Return the entries of an `info` that are one finite number or truth value."""
    return {
        key: float(value)
        for key, value in info.items()
        if isinstance(key, str) and key not in _BOOKKEEPING
        if isinstance(value, int | float | np.bool_ | np.integer | np.floating)
        if math.isfinite(value)
    }
