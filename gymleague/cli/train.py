"""`gymleague train` and `gymleague resume`."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from gymleague.cli import options
from gymleague.cli.display import follow
from gymleague.shell import quoted

COMPILING = "Compiling on first use; this is not taken from the budget."

Device = Annotated[str, typer.Option(metavar="auto|cpu|cuda", help="Where the networks run.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="SECTION.KEY=VALUE", help="Override one setting; repeatable."),
]


def train(
    game: options.GameArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run's folder; by default under runs/.")
    ] = None,
    time: options.Time = None,
    moves: options.Moves = None,
    seed: options.Seed = None,
    league: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="pfsp (default), self-play, uniform, alphastar or psro."),
    ] = None,
    algorithm: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="auto (default), dqn, ppo, or your own as FILE.py:NAME."),
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="PLAYER",
            help="Warm start from this trained player. Weights that do not fit start afresh.",
        ),
    ] = None,
    imitate: Annotated[
        str | None,
        typer.Option(
            metavar="SOURCE",
            help="First copy this PLAYER, or the games in a tournament's or a match's folder.",
        ),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="A file of settings.")
    ] = None,
    settings: Settings = None,
    game_args: options.GameArgs = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    device: Device = "auto",
    no_compiled: options.NoCompiled = False,
    network: options.Network = None,
    sensor: options.SensorOption = None,
    as_json: options.Json = False,
) -> None:
    """Train a self-play league on a game; for two minutes, unless you give a budget.

    Example: gymleague train connect_four_v3 --time 2m --out runs/c4
    """
    from gymleague.training.api import Training

    start = partial(
        Training,
        game,
        out,
        time=time,
        moves=moves,
        seed=seed,
        league=league,
        algorithm=algorithm,
        start_from=start_from,
        imitate=imitate,
        config=config,
        settings=options.parse_pairs(settings),
        workers=workers,
        ray=ray,
        device=device,
        network=network,
        **options.game_keywords(game_args, no_compiled=no_compiled, sensor=sensor),
    )
    flags = [("--game-arg", pair) for pair in game_args or []]
    flags += [("--set", pair) for pair in settings or [] if pair.startswith("game.")]
    flags += [(flag, code) for flag, code in [("--network", network), ("--sensor", sensor)] if code]
    flags += [("--algorithm", algorithm)] if algorithm and ":" in algorithm else []
    _run(start, as_json, "".join(f" {' '.join(map(quoted, flag))}" for flag in flags))


def resume(
    run: Annotated[Path, typer.Argument(metavar="DIR", help="A folder made by train.")],
    time: options.Time = None,
    moves: options.Moves = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    device: Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Continue a run, for the rest of its budget or for a new budget.

    Example: gymleague resume runs/c4 --time 10m
    """
    from gymleague.training.api import Training

    start = partial(
        Training.resume, run, time=time, moves=moves, workers=workers, ray=ray, device=device
    )
    _run(start, as_json)


def _run(start: Callable[[], Any], as_json: bool, game_flags: str = "") -> None:
    """Start a run and show its progress, with a notice if anything has to be compiled."""
    from gymleague.training.monitoring.compiling import on_compiling

    # Away from a terminal the line waits for the start, so that a refusal stands alone.
    may_tell, compiled, told = sys.stderr.isatty(), False, False

    def tell(compiling: bool = True) -> None:
        nonlocal compiled, told
        compiled |= compiling
        if compiled and may_tell and not told:
            told = True
            print(COMPILING, file=sys.stderr if as_json else sys.stdout, flush=True)

    with on_compiling(tell):
        training, may_tell = start(), True
        tell(compiling=False)
        follow(training, as_json, game_flags)
