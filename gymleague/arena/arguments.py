"""Checks the arguments of `tournament`, `match` and `levels`."""

import math
from numbers import Integral
from pathlib import Path
from typing import Any

from gymleague.errors import InputError
from gymleague.storage import LOCK_FILE, writing


def whole(name: str, value: Any, least: int = 0, most: float = math.inf) -> int | None:
    """Return `value` as an int, or None for None. Refuse anything else, or an int out of range."""
    if value is not None and not (isinstance(value, Integral) and least <= int(value) <= most):
        span = f"of {least} or more" if most == math.inf else f"from {least} to {most:,}"
        raise InputError(f"{name} is {value!r}; give a whole number {span}")
    return None if value is None else int(value)


def require_vacant(folder: Path) -> None:
    """Refuse, before any game is played, a folder that has contents or cannot be made."""
    with writing(folder):
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file; give a folder for --out")
        if nearest == folder and {path.name for path in folder.iterdir()} - {LOCK_FILE}:
            raise InputError(f"{folder} is not empty; choose another --out")
