"""The folder for what the bots of a tournament print."""

import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gymleague.arena.tournament.entrants import Entrants
from gymleague.storage import writing

LOG_FOLDER = "logs"


@contextmanager
def log_folder(entrants: Entrants, folder: Path | None) -> Iterator[Path | None]:
    """Yield a log folder within `folder`, or else a temporary one that is kept if a bot prints."""
    if not any(e.bot and e.bot.has_process(entrants.terms) for e in entrants.entries):
        yield None
    elif folder:
        with writing(folder):
            (folder / LOG_FOLDER).mkdir(exist_ok=True)
        yield (folder / LOG_FOLDER).absolute()
    else:
        logs = Path(tempfile.mkdtemp(prefix="gymleague-logs-"))
        try:
            yield logs
        finally:
            if any(log.stat().st_size for log in logs.iterdir()):
                warnings.warn(f"what the bots printed is in {logs}", stacklevel=1)
            else:
                shutil.rmtree(logs)
