"""`gymleague levels`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gymleague.cli import options
from gymleague.cli.progress import progress_bar
from gymleague.cli.tables import print_table
from gymleague.rating.formatting import interval, number, whole

if TYPE_CHECKING:
    from gymleague.arena.levels.folder import Levels


def levels(
    game: options.GameArgument,
    player: Annotated[
        str,
        typer.Argument(
            metavar="PLAYER",
            help="A run folder, RUN@SNAPSHOT or a saved player; with search:0.1s: before it, "
            "the last level searches. Or mcts:N or alphabeta:N.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the levels.")],
    count: Annotated[int, typer.Option(help="The number of levels, from 2 to 20.")] = 5,
    seed: options.Seed = None,
    games: Annotated[
        int | None,
        typer.Option(help="Games per pair in each measurement; by default fewer if they are long."),
    ] = None,
    game_arg: options.GameArgs = None,
    settings: options.GameSettings = None,
    no_compiled: options.NoCompiled = False,
    network: options.Network = None,
    sensor: options.SensorOption = None,
    algorithm: options.OneAlgorithm = None,
    json: options.Json = False,
) -> None:
    """Make easier opponents from a trained player or a search, evenly spaced in strength.

    Example: gymleague levels connect_four_v3 runs/c4 --out levels/c4 --count 3
    """
    from gymleague.arena.levels.api import levels as make

    with progress_bar("Measuring") as on_progress:
        made = make(
            game,
            player,
            out,
            count,
            seed=seed,
            games=games,
            network=network,
            algorithm=algorithm,
            on_progress=on_progress,
            **options.game_keywords(game_arg, settings, no_compiled, sensor),
        )
    if json:
        options.print_json(made.to_json())
    else:
        _show(made)
    for note in made.notes:
        print(note)


def _show(made: "Levels") -> None:
    print(f"{len(made.levels)} levels of {made.player} in {made.game}, seed {made.seed}\n")
    columns = {"Player": [level.file for level in made.levels]}
    if made.spaced_by == "return":
        columns["Mean return"] = [number(level.mean_return) for level in made.levels]
        spans = [interval(level.return_low, level.return_high) for level in made.levels]
    else:
        columns["Elo above random"] = [whole(level.elo) for level in made.levels]
        spans = [interval(level.low, level.high, whole) for level in made.levels]
    columns["95% interval"] = spans
    if made.levels[0].temperature:
        columns["Temperature"] = [f"{level.temperature:g}" for level in made.levels]
    print_table(columns)
    print(f"Measured in a tournament of {made.games:,} games among the levels and random play.")
    print("Give `gymleague play` the folder to choose among them.")
