"""The sections of a run's report that come from metrics.jsonl, which has a line per epoch."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from gymleague.web.report import charts, own_numbers
from gymleague.web.report.document import Section, pooling_note
from gymleague.web.report.saved_run import SavedRun

MOST_PERIODS = 60
MOST_ALARMS = 100
SERIES = {
    "q_value": (
        "Q-value",
        "The mean for the chosen actions, scaled so that random returns are about 1.",
    ),
    "game_length": ("Game length", "The mean over finished training games."),
    "score": (
        "Score against the pool",
        "Includes exploration, and dips when a strong snapshot joins.",
    ),
    "moves_per_second": ("Speed", "Moves per second."),
}


def raised(run: SavedRun) -> list[tuple[int, dict[str, Any]]]:
    """Return each alarm of the run as (the move count at its epoch, the alarm)."""
    return [(line["moves"], alarm) for line in run.epochs for alarm in line["alarms"]]


def alarms(run: SavedRun) -> Section | None:
    """Build the section that lists the latest alarms, if there are any."""
    texts = [
        f"Epoch {alarm['epoch']:,}, at {moves:,} moves: {alarm['message']}"
        + " This stopped the run." * alarm["stop"]
        for moves, alarm in raised(run)
    ]
    if not texts:
        return None
    note = f"The last {MOST_ALARMS}." * (len(texts) > MOST_ALARMS)
    folded = len(texts) > 5 and run.status != "stopped"
    return Section("Alarms", note, warnings=texts[-MOST_ALARMS:], folded=folded)


def opponents(run: SavedRun) -> Section | None:
    """Build the chart of each opponent's share of the first learner's games over time."""
    met = dict.fromkeys(name for line in run.epochs for name in line["opponents"])
    if not met:
        return None
    others = {member.name for member in run.league.members if member.kind != "snapshot"}
    names = sorted(met, key=lambda name: (name not in others, _number_in(name)))
    count = len(others & set(met))
    bin_of = charts.bins_of_two_kinds(count, len(names) - count)
    row_of = dict(zip(names, bin_of.tolist(), strict=True))
    period = charts.bins(len(run.epochs), MOST_PERIODS)
    games, edges = np.zeros((bin_of[-1] + 1, period[-1] + 1)), np.zeros(period[-1] + 2)
    for column, line in zip(period.tolist(), run.epochs, strict=True):
        edges[column + 1] = line["moves"]
        for name, played in line["opponents"].items():
            games[row_of[name], column] += played
    figure = charts.opponent_map(charts.bin_names(names, bin_of), edges, games)
    note = f"Each opponent's share of the games of {run.league.members[0].name}, over time."
    return Section("Whom it chose to play", note + pooling_note(bin_of), figure)


def losses(run: SavedRun) -> Section | None:
    """Build the chart of the loss, with the alarms marked on it."""
    traces = curves(run, loss=("training", 0), valid_loss=("held out", 1))
    if not traces:
        return None
    marks = [(moves, f"{a['series']}, epoch {a['epoch']:,}") for moves, a in raised(run)]
    figure = charts.over_moves(traces[::-1], "loss", **charts.loss_axis(traces))
    note = "Held-out games are those that it had not trained on." * (len(traces) > 1)
    return Section("Loss", note, charts.mark_alarms(figure, marks[-MOST_ALARMS:]))


def other_series(run: SavedRun) -> Iterator[Section]:
    """Yield a small chart for each of the user's own numbers, and of `SERIES`, that the run has."""
    for title, note, column in series_of([run]):
        if np.isfinite(values := column(run)).any():
            trace = charts.curve(title, run.column("moves"), values, charts.COLOURS[0])
            figure = charts.over_moves([trace], "")
            figure["layout"]["height"] = 190
            yield Section(title, note, figure, half=True)


def series_of(runs: list[SavedRun]) -> Iterator[tuple[str, str, Callable[[SavedRun], np.ndarray]]]:
    """Yield each small chart's title and note, and a function from a run to its values."""
    for name in own_numbers.names_in(runs)[: own_numbers.MOST_CHARTS]:
        yield name, own_numbers.NOTE, partial(own_numbers.column, name=name)
    for key, (title, note) in SERIES.items():
        yield title, note, partial(SavedRun.column, key=key)


def curves(run: SavedRun, **wanted: tuple[str, int]) -> list[charts.Figure]:
    """Return a line for each metric that has values; `wanted` gives its name and colour index."""
    return [
        charts.curve(name, run.column("moves"), values, charts.COLOURS[colour])
        for key, (name, colour) in wanted.items()
        if np.isfinite(values := run.column(key)).any()
    ]


def _number_in(name: str) -> int:
    number = name.rpartition("-")[2]
    return int(number) if number.isdecimal() else 0
