"""Prints standings in the terminal."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import typer
from rich.table import Table

from gymleague.cli.options import print_json
from gymleague.cli.tables import plain
from gymleague.cli.terminal import Console
from gymleague.rating.display import Cell, cross_table, ranking_tables
from gymleague.rating.headline import headline
from gymleague.rating.standings import Standings

Anchor = Annotated[
    str | None,
    typer.Option(metavar="NAME=ELO", help="Fix one player's rating; otherwise the mean is 0."),
]

NAME_WIDTH = 16
MOST_ROWS = 200


def show_standings(standings: Standings, as_json: bool) -> None:
    """Print the tables and notes. With `as_json`, print JSON and send the notes to stderr."""
    console = Console(stderr=as_json, markup=False, emoji=False, highlight=False)
    if as_json:
        print_json(standings.to_json())
    else:
        played = f"{standings.games:,} games" + (f" of {standings.game}" if standings.game else "")
        seed = "" if standings.seed is None else f", seed {standings.seed}"
        console.print(plain(played + seed), style="bold")
        if standings.teams and (len(standings.teams) > 2 or max(map(len, standings.teams)) > 1):
            from gymleague.games.teams import describe_teams

            teams = f"Teams: {describe_teams(standings.teams)}; --set game.teams sets others."
            console.print(plain(teams), soft_wrap=True)
        console.print()
        if standings.cross_play or (standings.players and not standings.solo):
            _print_cross_table(console, standings)
        for table in ranking_tables(standings):
            caption, rows = f"{table.title}. {table.note}", len(table.estimates)
            if rows > MOST_ROWS:
                caption += f" These are the first {MOST_ROWS} of {rows:,}; --json has all."
            _print_players(console, caption, table.columns)
    claim, detail, _ = headline(standings)
    for sentence in filter(None, [claim, detail]):
        console.print(plain(sentence))
    for note in standings.notes:  # Unbroken, since one may hold a command to copy.
        console.print(plain(note), soft_wrap=True)


def _print_cross_table(console: Console, standings: Standings) -> None:
    """Print the results among as many of the best players as fit, with counts if those fit too."""
    room = console.width - NAME_WIDTH - 4
    table = cross_table(standings, most=max(room // 5, 2))
    widest = max((len(cell.text) for cell in table.cells.values()), default=1)
    if (most := max(room // (widest + 1), 2)) < len(table.names):
        table = cross_table(standings, most)
    caption, ranks = f"{table.title}. {table.note}", range(len(table.names))
    texts = {at: f"{cell.text} ({cell.counts})" for at, cell in table.cells.items() if cell.counts}
    if texts and len(ranks) * (max(map(len, texts.values())) + 2) <= room:
        caption += " Brackets hold wins-draws-losses."
    else:
        texts = {at: cell.text for at, cell in table.cells.items()}
    columns = {"#": [str(rank + 1) for rank in ranks], "Player": table.names}
    columns |= {str(other + 1): [texts.get((row, other), "-") for row in ranks] for other in ranks}
    _print_players(console, caption, columns)


def _print_players(
    console: Console, caption: str, columns: Mapping[str, Sequence[str | Cell]]
) -> None:
    """Print a table of players, in which names are wrapped so that no number is cut short."""
    texts = {heading: list(map(plain, cells[:MOST_ROWS])) for heading, cells in columns.items()}
    widths = [max(len(h), *map(len, cells), 0) for h, cells in texts.items() if h != "Player"]
    gap = 2 if sum(widths) + 2 * len(widths) + NAME_WIDTH <= console.width else 1
    table = Table(box=None, padding=(0, gap, 0, 0), pad_edge=False)
    for heading in columns:
        if heading == "Player":
            table.add_column(heading, overflow="fold")
        else:
            table.add_column(heading, justify="right", no_wrap=True)
    for row in zip(*texts.values(), strict=True):
        table.add_row(*row)
    console.print(plain(caption), table, "", sep="\n")
