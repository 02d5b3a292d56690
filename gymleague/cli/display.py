"""Shows a training run: live on a terminal, and as plain lines anywhere else."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Iterator
from dataclasses import asdict
from datetime import timedelta
from typing import TYPE_CHECKING

import typer
from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from gymleague.cli.options import print_json
from gymleague.cli.teams import teams_lines
from gymleague.cli.terminal import Console
from gymleague.shell import quoted

if TYPE_CHECKING:
    from gymleague.training.api import Training
    from gymleague.training.monitoring.status import TrainingResult, TrainingStatus

SECONDS_BETWEEN_LINES = 5


def follow(training: Training, as_json: bool, game_flags: str = "") -> None:
    """Train to the end, and say where the run is and what to try next."""
    console = Console(stderr=as_json, markup=False, highlight=False, emoji=False, soft_wrap=True)
    league = f"{training.config.league.preset} league, " if training.sides > 1 else ""
    console.print(
        f"Training {training.result.game} in {training.run}: "
        f"{'' if training.config.league.roles else league}"
        f"{training.config.training.games_at_once:,} games at once{_who_plays(training)}"
    )
    why = f", since {training.reason}; --algorithm chooses another" if training.reason else ""
    console.print(f"Learning by {training.result.algorithm}{why}.")
    for line in _assumptions(training):
        console.print(line)
    try:
        _watch(training, console)
    except (KeyboardInterrupt, SystemExit):
        console.print(f"Stopped. Go on with: gymleague resume {quoted(training.run)}")
        raise
    result = training.result
    _conclude(result, training, console, game_flags)
    if as_json:
        print_json({**asdict(result), "run": str(result.run)})
    if result.stopped:
        raise typer.Exit(1)


def _who_plays(training: Training) -> str:
    count, sampling = training.workers, training.sampling
    if sampling.actors > 1 or sampling.ray:
        return f" on each of {sampling.actors} {'Ray actors' if sampling.ray else 'processes'}"
    return f", {count} worker{'s' * (count != 1)}"


def _assumptions(training: Training) -> Iterator[str]:
    """Yield a line for each thing that the run assumes or guesses about its game."""
    profile, resumed = training.profile, training.result.moves > 0
    yield from filter(None, [training.device_note, *training.warm_start_notes])
    if training.imitates:
        yield "Imitating first, for up to about a third of the budget."
    if sum(map(len, training.teams)) > 1:
        who, *how = teams_lines(training.teams, "stored" if resumed else profile.basis)
        yield f"Teams: {who} ({how[0]})."
    if not profile.ended and not resumed:
        yield (
            f"The end of a game was not seen in {profile.min_steps:,} steps of random play, so "
            "its length and rewards are guesses; --set game.max_steps=N ends games sooner."
        )
    if profile.hurried and not resumed:
        yield "The game is slow, so the clock cut random play short; a seed may not fix this run."


def _watch(training: Training, console: Console) -> None:
    first: tuple[float, float] | None = None
    printed, untold, told = -math.inf, training.imitates, len(training.result.trials)
    with Live(console=console, auto_refresh=False, redirect_stdout=False) as live:
        for status in training:
            if untold and (imitation := training.result.imitation):
                console.print(imitation.sentence())
                untold = False
            for trial in training.result.trials[told:]:
                console.print(trial.sentence())
                told += 1
            if status.notice:
                console.print(status.notice)
            for alarm in status.alarms:
                console.print(f"Alarm in epoch {alarm.epoch}: {alarm.message}", style="yellow")
            now = time.monotonic()
            # The pace is taken from the first report on, since compiling comes before that.
            began, start = first = first or (now, status.progress)
            head = f"{status.progress:4.0%}"
            if status.progress > start:
                left = (now - began) * (1 - status.progress) / (status.progress - start)
                head += f"  {timedelta(seconds=round(left))} left"
            facts = _facts(status, training)
            if console.is_terminal:
                live.update(_panel(status, head, facts), refresh=True)
            elif now - printed >= SECONDS_BETWEEN_LINES or status.progress == 1:
                console.print(head, *(f"{name} {value}" for name, value in facts.items()), sep="  ")
                printed = now


def _facts(status: TrainingStatus, training: Training) -> dict[str, str]:
    def number(value: float, form: str) -> str:
        return "-" if math.isnan(value) else format(value, form)

    facts = {
        "moves": f"{status.moves:,}",
        "moves/s": f"{status.moves_per_second:,.0f}",
        "loss": number(status.loss, ".4f"),
    }
    if training.sampling.ray:
        facts["updates behind"] = f"{status.staleness:,.0f}"
    if training.sides > 1:
        facts["league"] = str(status.snapshots)
    if status.metric_name:
        facts[status.metric_name] = number(status.metric, ",.2f")
    return facts | {f"score vs guest {name}": f"{x:.2f}" for name, x in status.guests.items()}


def _panel(status: TrainingStatus, head: str, facts: dict[str, str]) -> Group:
    bar = Table.grid(padding=(0, 2))
    bar.add_row(ProgressBar(1, status.progress, width=44), head)
    table = Table(*facts, box=None, header_style="dim", padding=(0, 3, 0, 0))
    table.add_row(*facts.values(), style="bold")
    return Group(bar, table)


def _conclude(result: TrainingResult, training: Training, console: Console, flags: str) -> None:
    declared = training.config.game.teams
    if declared is not None and "game.teams" not in flags:  # From a file, or from the stored run.
        text = declared if isinstance(declared, str) else json.dumps(declared, default=list)
        flags += f" --set {quoted(f'game.teams={text}')}"
    run, game = quoted(result.run), quoted(result.game) + flags
    names = list(result.delivered)
    player = f"a mixture of {len(names)} snapshots" if len(names) > 1 else "".join(names)
    baseline = training.config.league.baseline
    rivals = " ".join(dict.fromkeys(map(quoted, [baseline or "random", "random"])))
    if result.stopped:
        console.print("An alarm stopped the run; its last good weights are kept.", style="red")
    exam = result.evaluation.sentences("It", training.sides == 1) if result.evaluation else ()
    best = quoted(f"search:0.1s:{result.run}") if training.can_search else run
    console.print(
        f"{result.moves:,} moves in {result.games:,} games. "
        f"The run is in {result.run}, and its player is {player or 'the learner as it stands'}.",
        *exam,
        "Try next:\n"
        f"  gymleague play {game} {best}\n"
        f"  gymleague tournament {game} {run} {rivals}\n"
        f"  gymleague report {run}\n"
        f"  gymleague resume {run} --time 5m",
        sep="\n",
    )
