"""Keeps random play of a slow game within a time, and shows that it is going on."""

import sys
import time

SECONDS_BETWEEN_LINES = 4.0


class TimeLimit:
    """Runs from the first question, so that making and compiling a game are not counted."""

    def __init__(self, seconds: float, doing: str) -> None:
        self.seconds = seconds
        self.reached = False
        """Whether the clock has cut anything short."""
        self._doing = doing
        self._began: float | None = None
        self._next_line = SECONDS_BETWEEN_LINES

    def is_up(self, share: float = 1.0) -> bool:
        """Whether this share of the time has gone. The caller is then to stop."""
        now = time.monotonic()
        self._began = now if self._began is None else self._began
        elapsed = now - self._began
        if self._next_line <= elapsed < self.seconds:
            self._next_line = elapsed + SECONDS_BETWEEN_LINES
            most = f" of at most {self.seconds:g}" if self.seconds < float("inf") else ""
            print(f"{self._doing}: {elapsed:.0f} s{most}", file=sys.stderr, flush=True)
        up = elapsed >= share * self.seconds
        self.reached |= up
        return up
