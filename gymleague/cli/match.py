"""The `gymleague match` command."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gymleague.cli import options
from gymleague.cli.progress import progress_bar
from gymleague.cli.tables import print_table, printable
from gymleague.rating.formatting import percent

if TYPE_CHECKING:
    from gymleague.arena.match.balance import Balance

MOST_ACTIONS, MOST_SEATS = 40, 6


def match(
    game: options.GameArgument,
    players: Annotated[
        list[str],
        typer.Argument(
            metavar="PLAYER...",
            help="One player for all seats, or one per side or per seat, in the game's order.",
        ),
    ],
    games: Annotated[int, typer.Option(help="The number of games to play.")] = 1_000,
    seed: options.Seed = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new folder for the games, to replay and to report on."),
    ] = None,
    opening: Annotated[
        int | None,
        typer.Option(
            help="Also play games that start with this many random steps, and judge them apart. "
            "By default only if the players always play the same game."
        ),
    ] = None,
    game_arg: options.GameArgs = None,
    settings: options.GameSettings = None,
    no_compiled: options.NoCompiled = False,
    network: options.Networks = None,
    sensor: options.SensorOption = None,
    algorithm: options.OwnAlgorithm = None,
    json: options.Json = False,
) -> None:
    """See whether a game is fair: each seat's results, and how often each action is chosen.

    Example: gymleague match tictactoe_v3 random --games 2000
    """
    from gymleague.arena.match.api import match as play

    with progress_bar("Playing") as on_progress:
        balance = play(
            game,
            players,
            games,
            seed=seed,
            out=out,
            opening=opening,
            network=network,
            algorithm=algorithm,
            on_progress=on_progress,
            **options.game_keywords(game_arg, settings, no_compiled, sensor),
        )
    if json:
        options.print_json(balance.to_json())
    else:
        _show_seats(balance)
        _show_actions(balance)
    for sentence in balance.sentences():
        print(printable(sentence))


def _show_seats(balance: "Balance") -> None:
    from gymleague.arena.game_log import title_of
    from gymleague.arena.match.tables import seat_table
    from gymleague.games.teams import describe_teams

    title = title_of(balance.game, balance.game_args)
    print(printable(f"{balance.games:,} games of {title}, seed {balance.seed}"))
    if len(balance.seats) > 2 or len(balance.teams) < len(balance.seats):
        print(printable(f"Teams: {describe_teams(balance.teams)}; --set game.teams sets others."))
    drawn = f"; {percent(balance.draws / balance.games)} are drawn" * bool(balance.fair_share)
    (shortest, _), (longest, _) = balance.lengths[0], balance.lengths[-1]
    steps = f"{balance.mean_steps:,.1f} steps ({shortest:,} to {longest:,})"
    print(f"Games last {steps}{drawn}.\n")
    print_table(seat_table(balance, balance.seats).columns, words=2)


def _show_actions(balance: "Balance") -> None:
    """Print the most chosen actions, with the first few seats side by side."""
    agents = [seat.agent for seat in balance.seats][:MOST_SEATS]
    uses = [use for use in balance.actions if use.legal and use.agent in agents]
    if not uses:
        return
    chosen = Counter[tuple[int, str]]()
    for use in uses:
        chosen[use.action, use.name] += use.chosen
    shown = sorted(action for action, _ in chosen.most_common(MOST_ACTIONS))
    shares = {(use.agent, use.action, use.name): use.chosen / use.legal for use in uses}
    columns = {agent: [percent(shares.get((agent, *key))) for key in shown] for agent in agents}
    print_table({"Chosen where legal": [name for _, name in shown]} | columns)
    if len(shown) < len(chosen) or len(agents) < len(balance.seats):
        print(f"These are {len(shown)} actions of {len(agents)} seats; --json has them all.")
