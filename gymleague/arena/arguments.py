"""Checks the arguments of `tournament`, `match` and `levels`."""

import math
from numbers import Integral
from typing import Any

from gymleague.errors import InputError


def whole(name: str, value: Any, least: int = 0, most: float = math.inf) -> int | None:
    """Return `value` as an int, or None for None. Refuse anything else, or an int out of range."""
    if value is not None and not (isinstance(value, Integral) and least <= int(value) <= most):
        span = f"of {least} or more" if most == math.inf else f"from {least} to {most:,}"
        raise InputError(f"{name} is {value!r}; give a whole number {span}")
    return None if value is None else int(value)
