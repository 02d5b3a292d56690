"""The time limits and the log file with which a bot competes."""

from pathlib import Path
from typing import NamedTuple

from gymleague.players.bots.log import BotLog


class Terms(NamedTuple):
    """A bot's time limits, in seconds, and the path of its log."""

    move_time: float | None
    """The limit for one move. A bot that has one runs in a process of its own."""
    timeout: float
    """The limit for starting up, and for a move if there is no `move_time`."""
    log: Path | None = None

    def open_log(self) -> BotLog | None:
        """Open the bot's log, or return None if it has none or this machine lacks the folder."""
        return BotLog(self.log) if self.log and self.log.parent.is_dir() else None
