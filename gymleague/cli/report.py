"""The `gymleague report` command."""

from pathlib import Path
from typing import Annotated

import typer

from gymleague.cli.rate import Columns, Encoding, MinGames, WithAdvantage
from gymleague.cli.standings import Anchor


def report(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...",
            help="Runs, or a folder of them; a tournament; a match; or results files.",
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.html",
            help="The file to write. By default report.html, in the one folder named or else here.",
        ),
    ] = None,
    replays: Annotated[
        bool | None,
        typer.Option(
            help="Embed replays. On by default, unless that would run a custom game's code."
        ),
    ] = None,
    rank_by: Annotated[
        str | None,
        typer.Option(metavar="[min:]NAME", help="Rank runs by a number of your own."),
    ] = None,
    anchor: Anchor = None,
    columns: Columns = None,
    encoding: Encoding = None,
    advantage: WithAdvantage = False,
    min_games: MinGames = None,
) -> None:
    """Write an offline HTML report on a run, several runs, a tournament, a match or results files.

    Example: gymleague report runs/c4 --out c4.html
    """
    from gymleague.web.report.api import report as write

    written = write(
        paths,
        out,
        replays=replays,
        rank_by=rank_by,
        anchor=anchor,
        columns=columns,
        encoding=encoding,
        advantage=advantage,
        min_games=min_games,
    )
    print(f"Wrote {written.resolve().as_uri()}")
