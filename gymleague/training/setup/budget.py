"""A run's budget in time or moves, and the fraction of it that has been used."""

import math
import re
from dataclasses import dataclass

from gymleague.errors import InputError

DEFAULT_SECONDS = 120.0
SECONDS_PER_EPOCH = 5
"""The length of an epoch in a long run. A short run has a hundred epochs instead."""
_UNITS = {"": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
_PART = r"(\d+\.?\d*|\.\d+)\s*(sec|min|s|m|h|d|$)\s*"


@dataclass(frozen=True)
class Budget:
    """The total seconds and moves at which a run ends, whichever it reaches first."""

    seconds: float | None = None
    moves: int | None = None

    @classmethod
    def parse(cls, time: str | float | None, moves: int | None) -> "Budget":
        """Build a budget from a duration such as "90s", "10m" or "1h30m", and a count of moves."""
        if moves is not None and not (1 <= moves < math.inf and moves == int(moves)):
            raise InputError(f"moves must be a whole number of at least 1, not {moves}")
        return cls(None if time is None else _seconds(time), None if moves is None else int(moves))

    def after(self, seconds: float, moves: int) -> "Budget":
        """Return this budget added to the `seconds` and `moves` that a run has already used."""
        return Budget(self.seconds and self.seconds + seconds, self.moves and self.moves + moves)

    def progress(self, seconds: float, moves: int, reserve: float = 0.0) -> float:
        """Return the fraction of the budget used, with the time limit `reserve` seconds earlier."""
        by_time = seconds / max(self.seconds - reserve, 1e-9) if self.seconds else 0.0
        return min(max(by_time, moves / self.moves if self.moves else 0.0), 1.0)


def _seconds(time: str | float) -> float:
    seconds = time
    if isinstance(seconds, str):
        text = seconds.strip().lower()
        well_formed = len(text) < 40 and re.fullmatch(f"({_PART})+", text)
        parts = re.findall(_PART, text) if well_formed else []
        seconds = sum(float(number) * _UNITS[unit] for number, unit in parts)
    if not 0 < seconds < math.inf:
        raise InputError(f"{time!r} is not a length of time; write it as 90s, 10m or 2h")
    return float(seconds)
