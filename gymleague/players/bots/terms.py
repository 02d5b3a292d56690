"""The time limits and the log file with which a bot competes."""

from pathlib import Path
from typing import NamedTuple

MAX_HANGS = 2
"""The moves in a row that may outlast `Terms.timeout` before a bot is no longer asked."""
GIVEN_UP = f". After {MAX_HANGS} such moves in a row, it is no longer asked"


class Terms(NamedTuple):
    """A bot's time limits, in seconds, and the path of its log."""

    move_time: float | None
    """The limit for one move, if there is a clock."""
    timeout: float
    """The limit for starting up, and for a move if there is no `move_time`."""
    log: Path | None = None
