"""The `gymleague rate` command."""

from pathlib import Path
from typing import Annotated

import typer

from gymleague.cli.options import Json
from gymleague.cli.standings import Anchor, show_standings

Columns = Annotated[
    str | None,
    typer.Option(
        metavar="ROLE=NAME,...",
        help="Give the roles of columns with unusual headings. The roles are a, b, score, "
        "points_a, points_b, winner, loser, partner_a and partner_b; with a row for each player, "
        "game, player, and place or points.",
    ),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The encoding of files that are not UTF-8.")
]
WithAdvantage = Annotated[
    bool,
    typer.Option("--advantage", help="Allow for playing at home or moving first in the ratings."),
]
MinGames = Annotated[
    int | None,
    typer.Option(
        min=0, help="Players with fewer games are provisional. Default: 10, less in short events."
    ),
]


def rate(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Results in CSV, JSON, PGN or .xlsx; or a tournament's folder."
        ),
    ],
    columns: Columns = None,
    encoding: Encoding = None,
    anchor: Anchor = None,
    advantage: WithAdvantage = False,
    min_games: MinGames = None,
    json: Json = False,
) -> None:
    """Rate players from files of results, with 95% intervals.

    Example: gymleague rate results.csv --anchor random=0
    """
    from gymleague.arena import ratings

    standings = ratings.rate(
        files,
        columns=columns,
        encoding=encoding,
        anchor=anchor,
        advantage=advantage,
        min_games=min_games,
    )
    show_standings(standings, json)
