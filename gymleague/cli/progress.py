"""A progress bar for commands that play games."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout

from rich.progress import MofNCompleteColumn, Progress

from gymleague.cli.terminal import Console


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Show a bar, and yield its `update(done, total)`. Meanwhile, prints go to standard error."""
    console = Console(stderr=True)
    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    task = bar.add_task(label, total=None)
    with redirect_stdout(sys.stderr), bar:
        yield lambda done, total: bar.update(task, completed=done, total=total)
