"""The log file that receives what one bot prints."""

import os
import sys
import weakref
from pathlib import Path

from gymleague.storage import writing

MAX_BYTES = 10 * 2**20


class BotLog:
    """A bot's log file. Within a `with` block, all that Python prints goes to it."""

    def __init__(self, path: Path) -> None:
        with writing(path):
            self._file = path.open("a", 1, encoding="utf-8", errors="backslashreplace")
        self._descriptors = [self._file.fileno()]
        weakref.finalize(self, self._file.close)

    def take_over(self) -> None:
        """Redirect all of this process's output to the log for good, even from compiled code."""
        self._descriptors += [1, 2]
        for descriptor in (1, 2):
            os.dup2(self._file.fileno(), descriptor)

    def drop_if_full(self) -> None:
        """Discard all further output once the log exceeds `MAX_BYTES`, to spare the disk."""
        if not self._file.closed and os.fstat(self._file.fileno()).st_size > MAX_BYTES:
            with Path(os.devnull).open("w") as nowhere:
                for descriptor in self._descriptors:
                    os.dup2(nowhere.fileno(), descriptor)

    def __enter__(self) -> None:
        self._outer = sys.stdout, sys.stderr
        sys.stdout = sys.stderr = self._file

    def __exit__(self, *_: object) -> None:
        sys.stdout, sys.stderr = self._outer
