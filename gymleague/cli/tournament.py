"""`gymleague tournament`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from gymleague.cli import options
from gymleague.cli.progress import progress_bar
from gymleague.cli.standings import Anchor, show_standings
from gymleague.errors import InputError
from gymleague.rating.anchor import parse_anchor

Players = Annotated[
    list[str],
    typer.Argument(
        metavar="PLAYER...",
        help="random, alphabeta:4, mcts:1000, a run folder, RUN@SNAPSHOT, a saved player, "
        "search:200:RUN, search:0.1s:RUN, bot.py or file.py:factory. NAME=PLAYER sets its name.",
    ),
]
SETTINGS_HELP = "game.max_steps, game.action_bins, game.teams or game.timeout."
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help=SETTINGS_HELP)
]


def tournament(
    game: options.GameArgument,
    players: Players,
    games: Annotated[
        int | None,
        typer.Option(help="Games per pair (default 100); with --sprt, the most (default 10,000)."),
    ] = None,
    seed: options.Seed = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Keep the games here. Run again to resume, or to add players or games.",
        ),
    ] = None,
    gauntlet: Annotated[
        bool, typer.Option("--gauntlet", help="Only the first player meets each of the others.")
    ] = False,
    sprt: Annotated[
        str | None,
        typer.Option(
            metavar="ELO0,ELO1",
            help="Stop once the first of two players is shown to lead by ELO0 or by ELO1. "
            "Two error rates may follow: 0,20,0.05,0.05.",
        ),
    ] = None,
    tables: Annotated[
        bool, typer.Option("--tables", help="With three or more sides, seat one player at each.")
    ] = False,
    move_time: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Limit each bot's move.")
    ] = None,
    renew: Annotated[
        bool, typer.Option("--renew", help="Replace the games in --out of any changed player.")
    ] = False,
    snapshots: Annotated[
        bool, typer.Option("--snapshots", help="Enter each run's snapshots too.")
    ] = False,
    opening: Annotated[
        int | None,
        typer.Option(help="Random steps that start each game; by default, enough to vary them."),
    ] = None,
    anchor: Anchor = None,
    workers: options.Workers = 0,
    ray: options.Ray = None,
    game_arg: options.GameArgs = None,
    settings: Settings = None,
    no_compiled: options.NoCompiled = False,
    network: options.Networks = None,
    sensor: options.SensorOption = None,
    algorithm: options.OwnAlgorithm = None,
    json: options.Json = False,
) -> None:
    """Play a tournament among the players, and rate them with 95% intervals.

    Example: gymleague tournament connect_four_v3 runs/c4 alphabeta:4 random --games 200
    """
    from gymleague.arena.tournament.api import tournament as play

    try:
        with progress_bar("Playing") as on_progress:
            standings = play(
                game,
                players,
                games,
                seed=seed,
                out=out,
                gauntlet=gauntlet,
                sprt=_parse_sprt(sprt),
                tables=tables,
                move_time=move_time,
                renew=renew,
                snapshots=snapshots,
                opening=opening,
                anchor=parse_anchor(anchor),
                workers=workers or 0,
                ray=ray,
                network=network,
                algorithm=algorithm,
                on_progress=on_progress,
                **options.game_keywords(game_arg, settings, no_compiled, sensor, ("game.timeout",)),
            )
    except KeyboardInterrupt:
        kept = f"run the same command to go on from {out}" if out else "--out keeps the results"
        print(f"Interrupted; {kept}.", file=sys.stderr)
        raise typer.Exit(130) from None
    show_standings(standings, json)
    if standings.failed or any(player.forfeits for player in standings.players):
        raise typer.Exit(1)


def _parse_sprt(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(number) for number in text.split(",")]
    except ValueError:
        raise InputError(f"--sprt is {text!r}; give two Elo bounds, as in --sprt 0,20") from None
