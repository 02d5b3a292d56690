"""The log file that receives what one bot prints."""

import io
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

MAX_BYTES = 10 * 2**20


class _Output(io.FileIO):
    """A file that drops what it cannot write, since a full disk is no fault of the bot."""

    def write(self, data: Any) -> int:
        with suppress(OSError):
            super().write(data)
        return len(data)


def print_to(path: Path | None) -> None:
    """Send all of this process's output to a file for good, even from compiled code.

    With no `path`, or one that cannot be opened, it goes where it went before.
    """
    if path:
        with suppress(OSError), path.open("ab") as file:
            for descriptor in (1, 2):
                os.dup2(file.fileno(), descriptor)
    for descriptor, name in enumerate(["stdout", "stderr"], start=1):
        output = _Output(descriptor, "w", closefd=False)
        text = io.TextIOWrapper(output, "utf-8", "backslashreplace", write_through=True)
        vars(sys).update({name: text, f"__{name}__": text})


def drop_output_if_full() -> None:
    """Discard all further output once the log exceeds `MAX_BYTES`, to spare the disk."""
    if os.fstat(1).st_size > MAX_BYTES:
        print_to(Path(os.devnull))
