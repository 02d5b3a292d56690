"""The sections of a run's report on its snapshots, baselines and guests."""

from itertools import cycle

import numpy as np

from gymleague.rating.display import CrossTable, return_cell, score_cell
from gymleague.rating.formatting import number, percent, plus_minus
from gymleague.web.report import charts, epochs, tables
from gymleague.web.report.document import Section, pooling_note
from gymleague.web.report.saved_run import SavedRun
from gymleague.web.report.strength import Record, games_among, rate, side_weights

MOST_PAYOFF_BINS = 20


def opponents_table(run: SavedRun, records: dict[int, Record]) -> Section | None:
    """Build the table of the delivered player's results against each opponent it has met."""

    def cells(record: Record) -> tuple[str, str]:
        if run.by_return:
            return plus_minus(record.mean_return, record.return_margin), percent(record.score)
        low, high = percent(record.score_low).rstrip("%"), percent(record.score_high)
        return percent(record.score), f"{low}\N{EN DASH}{high}"

    headings = ("Return (95%)", "Score") if run.by_return else ("Score", "95% interval")
    rows = [(run.league.members[i].name, *cells(r), f"{r.games:,}") for i, r in records.items()]
    note = (
        f"A draw counts half.{run.opening} Most games against snapshots also chose the delivered "
        "player, so they flatter it a little."
    )
    if run.opening and run.evaluation and run.record.config.league.baseline == "random":
        note += " The exam's games against random had no opening."
    header = ("Opponent", *headings, "Games")
    return Section("Against whom", note, header=header, rows=rows, half=True) if rows else None


def mixture_table(run: SavedRun, sides: list[str]) -> Section | None:
    """Build the table of the delivered snapshots and their weights in the mixture."""
    members = run.league.members
    if run.record.config.league.solver == "average" and len(run.strategy) > 1:
        return _average_table(run)
    mixture = sorted(side_weights(run.strategy).items(), key=lambda item: -item[1].sum())
    alike = all(np.allclose(weights, weights[0]) for _, weights in mixture)
    headings = ["Weight"] if alike else [f"As {side}" for side in sides]
    rows = [
        (members[i].name, f"{members[i].moves:,}", *map(percent, weights[: len(headings)].round(9)))
        for i, weights in mixture
    ]
    note = "One champion plays every game: no other contender is clearly better."
    if run.evaluation and run.evaluation.temperature:
        note += f" It samples its actions at a temperature of {run.evaluation.temperature:g}."
    if len(mixture) > 1:
        note = "No one snapshot is best against all, so one of these is drawn for each game."
    header = ("Snapshot", "Taken at move", *headings)
    return Section("What is delivered", note, header=header, rows=rows, half=True) if rows else None


def _average_table(run: SavedRun) -> Section:
    """Build the table of an average of snapshots, with many to a row as there may be hundreds."""
    rows = []
    for part in np.array_split(np.arange(len(run.strategy)), min(len(run.strategy), 4)):
        first, last = (run.league.members[run.strategy[place][1][0]] for place in part[[0, -1]])
        weight = sum(run.strategy[place][0] for place in part)
        rows.append((f"{first.name} to {last.name}", f"{last.moves:,}", percent(weight)))
    note = "Their average is harder to exploit than any one, so one is drawn for each game."
    header = ("Snapshots", "Up to move", "Weight")
    return Section("What is delivered", note, header=header, rows=rows, half=True)


def rating_over_time(run: SavedRun) -> Section | None:
    """Build the chart of snapshots' Elo, for the largest group of players that games connect."""
    frozen = run.league.ids("baseline", "guest", "snapshot")
    if len(frozen) < 2:
        return None
    ratings = rate(run.league, frozen, run.repeats)
    linked = np.flatnonzero(ratings.group == np.bincount(ratings.group).argmax())
    if len(linked) < 2:
        return None
    rated = {frozen[i]: (ratings.elo[i], ratings.margin[i]) for i in linked}
    note = "Elo with 95% intervals, from games between frozen players; 0 is their mean."
    note += run.opening + _left_out(run, rated)
    if len(set(ratings.tier[linked])) > 1:
        note += " Where one side took every point, the gap shown is a cautious guess."
    if run.by_return:
        note += " Elo counts wins and not their size, so in this game trust the returns."
    elif len(side_weights(run.strategy)) > 1:
        note += " Where strategies beat each other in circles, trust the payoffs over one number."
    return Section("Rating over time", note, charts.over_moves(_traces(run, rated), "Elo"))


def return_over_time(run: SavedRun) -> Section | None:
    """Build the chart of snapshots' mean returns, if return is this run's measure of strength."""
    if not (run.solo or run.by_return):
        return None
    ids = run.league.ids
    records = run.baseline_records(ids("snapshot", "guest") if run.solo else ids("snapshot"))
    found = {member: (r.mean_return, r.return_margin) for member, r in records.items()}
    traces = _traces(run, found)
    note = f"Against {run.record.config.league.baseline}, with 95% intervals."
    if run.solo:
        traces = epochs.curves(run, mean_return=("training games", 1)) + traces
        note = "Snapshots play their best, and have 95% intervals; training games explore."
    note += run.opening + _left_out(run, found)
    figure = charts.over_moves(traces, "mean return")
    return Section("Return over time", note, figure) if traces else None


def payoff_table(run: SavedRun) -> Section | None:
    """Build the cross table of scores, or mean returns, among all the frozen players."""
    league = run.league
    frozen = league.ids("baseline", "guest") + league.ids("snapshot")
    pairs, met, played = games_among(league, frozen, run.repeats)
    if not len(pairs):
        return None
    shown, places = np.unique(pairs, return_inverse=True)
    members = [league.members[frozen[i]] for i in shown]
    snapshots = sum(member.kind == "snapshot" for member in members)
    bin_of = charts.bins_of_two_kinds(len(members) - snapshots, snapshots, MOST_PAYOFF_BINS)
    names = charts.bin_names([m.name.removeprefix("baseline ") for m in members], bin_of)
    squares, square = np.unique(bin_of[places], axis=0, return_inverse=True)
    points = met.returns if run.by_return else met.wins + met.draws / 2
    # Rounded, so that float error cannot make a value differ from that in "Against whom".
    means = (np.bincount(square, points) / np.bincount(square, met.games)).round(12)
    cells, ends = {}, [means.min(), means.max()]
    for (row, column), mean, games in zip(
        squares.tolist(), means.tolist(), np.bincount(square, played), strict=True
    ):
        exact = number(mean) if run.by_return else percent(mean)
        hint = f"{names[row]} against {names[column]}: {exact} in {games:,.0f} games"
        cells[row, column] = (
            return_cell(mean, ends, hint) if run.by_return else score_cell(mean, hint)
        )
    note = (
        f"The row's {'mean return' if run.by_return else 'score'} against the column, each side "
        f"counting alike; blank unless they have met on every side.{run.opening}"
    )
    return tables.cross_section(CrossTable("Payoffs", note, names, cells), pooling_note(bin_of))


def _left_out(run: SavedRun, found: dict[int, tuple[float, float]]) -> str:
    snapshots = run.league.ids("snapshot")
    if (drawn := sum(snapshot in found for snapshot in snapshots)) == len(snapshots):
        return ""
    return (
        f" {drawn:,} of the {len(snapshots):,} snapshots {'is' if drawn == 1 else 'are'} drawn: "
        "evaluation could not afford the others, which a higher league.evaluation would."
    )


def _traces(run: SavedRun, found: dict[int, tuple[float, float]]) -> list[charts.Figure]:
    """Return lines for snapshots and other players, from each one's (value, margin) in `found`."""
    members, traces = run.league.members, []

    def columns(ids: list[int]) -> tuple[list[str], list[int], np.ndarray, np.ndarray]:
        values, margins = np.array([found[i] for i in ids]).T
        return [members[i].name for i in ids], [members[i].moves for i in ids], values, margins

    for learner, colour in zip(run.league.learners, cycle(charts.COLOURS)):
        if line := [i for i in found if members[i].parent == learner]:
            traces += charts.estimates(members[learner].name, *columns(line), colour)
    last_move = max(member.moves for member in members)
    others = [i for i in found if members[i].kind != "snapshot"][:4]
    names = charts.short_labels([members[other].name for other in others], 30)
    for index, (other, name) in enumerate(zip(others, names, strict=True)):
        traces.append(charts.level(name, last_move, found[other][0], index))
    if delivered := [i for i in side_weights(run.strategy) if i in found]:
        traces.append(charts.stars(*columns(delivered)[:3]))
    return traces
