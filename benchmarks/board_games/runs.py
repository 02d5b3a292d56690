"""Training runs, each in a process of its own and kept in a folder."""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from benchmarks.board_games.games import GAMES, HERE, ROOT

RELEASE, ALPHAZERO = "release", "alphazero"


class Run(NamedTuple):
    game: str
    tool: str
    """`RELEASE`, `ALPHAZERO`, or the name given to this checkout."""
    seconds: float
    seed: int = 0

    def __str__(self):
        return f"{self.tool}-{self.seconds:g}s-seed{self.seed}"

    def folder(self, options):
        return options.out / f"{options.cores}-core" / self.game / str(self)

    def file(self, options):
        """The run's measurements. They exist only once it has finished."""
        return self.folder(options) / "measured.json"

    def make(self, options):
        """Train on this process's cores. The folder appears whole or not at all."""
        folder = self.folder(options)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            out, log = Path(scratch, "run"), Path(scratch, "output.txt")
            measured = _watch(*self._command(options, out), log)
            log.rename(out / log.name)
            (out / self.file(options).name).write_text(json.dumps(measured))
            out.rename(folder)

    def _command(self, options, out):
        """Return the command that trains, and the folder from which it imports."""
        entry = GAMES[self.game]
        if self.tool == ALPHAZERO:
            script = [options.alphazero, "-P", HERE / "alphazero.py"]
            return [*script, "train", entry.openspiel, out, self.seconds], ""
        flags = ["--out", out, "--time", f"{self.seconds:g}s", "--seed", self.seed]
        command = [sys.executable, "-P", "-m", "gymleague", "train", entry.game, *flags]
        return command, options.release if self.tool == RELEASE else ROOT


def _watch(command, checkout, log):
    """Return a command's seconds, and the peak of its processes' summed resident memory."""
    environment, peak = os.environ | {"PYTHONPATH": str(checkout)}, 0
    began = time.perf_counter()
    with (
        log.open("w") as file,
        psutil.Popen([*map(str, command)], stdout=file, stderr=file, env=environment) as process,
    ):
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):  # One may end while it is measured.
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.25)
    if process.returncode:
        raise RuntimeError(f"training failed:\n{log.read_text()[-2000:]}")
    return {"seconds": time.perf_counter() - began, "peak_bytes": peak}
