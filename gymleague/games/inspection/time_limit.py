"""Limits the time that random play of a slow game takes, and prints its progress."""

import sys
import time

SECONDS_BETWEEN_LINES = 4.0


class TimeLimit:
    """A time limit that starts at the first `is_up`, after the game is made and compiled."""

    def __init__(self, seconds: float, doing: str) -> None:
        self.seconds = seconds
        self.reached = False
        """Whether the time limit has cut any play short."""
        self._doing = doing
        self._began: float | None = None
        self._next_line = SECONDS_BETWEEN_LINES

    def is_up(self, share: float = 1.0) -> bool:
        """Return whether this share of the time has passed, in which case the caller must stop."""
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
