"""Prints small tables in the terminal."""

from collections.abc import Mapping, Sequence

from rich.table import Column, Table
from rich.text import Text

from gymleague.cli.terminal import Console
from gymleague.rating.display import Cell


def print_table(columns: Mapping[str, Sequence[str | Cell]], words: int = 1) -> None:
    """Print a table and an empty line. The first `words` columns align left, the rest right."""
    headings = [
        Column(plain(heading), justify="left" if index < words else "right", overflow="fold")
        for index, heading in enumerate(columns)
    ]
    table = Table(*headings, box=None, pad_edge=False)
    for row in zip(*columns.values(), strict=True):
        table.add_row(*map(plain, row))
    console = Console()
    console.print(table, "", width=None if console.is_terminal else 200)


def plain(cell: str | Cell) -> Text:
    """Return a cell's text in a form in which rich reads no markup."""
    return Text(printable(cell if isinstance(cell, str) else cell.text))


def printable(text: str) -> str:
    """Return the text with its control characters escaped, so that no terminal obeys them."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
