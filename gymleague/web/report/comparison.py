"""The report on several runs: their curves together, and what differs in their settings."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from gymleague.rating.formatting import counted, interval, listed, number, percent
from gymleague.web.report import charts, epochs, own_numbers, tables
from gymleague.web.report.answer import saved_at
from gymleague.web.report.document import Document, Section, duration, fact
from gymleague.web.report.saved_run import SavedRun
from gymleague.web.report.seeds import (
    LearningCurve,
    SeedEstimate,
    clearly_apart,
    over_seeds,
    pooled,
)
from gymleague.web.report.variants import Variant, differing_defaults, run_names, variants_of


@dataclass(frozen=True)
class _Measure:
    """The measure by which all the runs are compared: mean return or score."""

    by_return: bool
    conditions: str
    """A phrase that names the opponent and the opening, such as " against random"."""
    incomparable: list[str]
    """The settings that differ in a way that makes the runs' results incomparable."""
    horizon: float = math.inf
    """The length at which the runs are compared, if resuming made some longer than others."""
    timed: bool = False
    """Whether `horizon` is in seconds, and not in moves."""
    own: own_numbers.RankBy | None = None
    """The user's own number, if that is the measure."""

    def rank(self, estimate: SeedEstimate) -> float:
        """Return a key that sorts the best first."""
        return estimate.mean if self.own and self.own.lowest else -estimate.mean

    @property
    def name(self) -> str:
        if self.own:
            return self.own.name
        return "mean return" if self.by_return else "score"

    @property
    def heading(self) -> str:
        return self.name if self.own else self.name.capitalize()

    @property
    def subject(self) -> str:
        """The start of a sentence that says what is compared."""
        if self.own:
            best = "lowest" if self.own.lowest else "highest"
            return f"The mean {self.name} in the last tenth of each run, where the {best} is best"
        if self.horizon == math.inf:
            return f"The delivered players' {self.name}{self.conditions}"
        length = duration(self.horizon) if self.timed else f"{self.horizon:,.0f} moves"
        return f"The {self.name}{self.conditions} of each run's last snapshot by {length}"

    def text(self, value: float) -> str:
        return number(value) if self.by_return else percent(min(max(value, 0), 1))

    def delivered(self, run: SavedRun) -> tuple[float, float, float] | None:
        if self.own:
            ages = run.column("elapsed" if self.timed else "moves")
            return self.own.at_the_end(run, ages <= 1.02 * self.horizon)
        record, exam, league = None, run.evaluation, run.league
        if self.horizon < math.inf:
            ids = [i for i in league.ids("snapshot") if league.members[i].parent == 0]
            moves = np.array([league.members[i].moves for i in ids], np.float64)
            ages = _in_seconds(run, LearningCurve(moves, moves)).x if self.timed else moves
            early = [i for i, age in zip(ids, ages, strict=True) if age <= 1.02 * self.horizon]
            record = next(reversed(run.baseline_records(early).values()), None)
        elif run.solo and exam and exam.games:
            return cast(tuple[float, float, float], (exam.mean_return, exam.low, exam.high))
        elif run.solo:
            record = run.baseline_record(run.strategy)
        elif run.strategy and (baselines := league.ids("baseline")):
            record = run.delivered_against(baselines[0])
        return record.measure(self.by_return) if record else None

    def snapshots(self, run: SavedRun) -> LearningCurve:
        members = run.league.members
        records = run.baseline_records(
            [i for i in run.league.ids("snapshot") if members[i].parent == 0]
        )
        values = [record.measure(self.by_return)[0] for record in records.values()]
        return LearningCurve(
            np.array([members[i].moves for i in records], np.float64), np.array(values)
        )


def comparison_report(runs: Sequence[SavedRun], rank_by: str | None = None) -> Document:
    """Build the report: the best variant, the curves, the differing settings, and each run."""
    variants = variants_of(runs)
    measure = strength = _measure_of(runs, variants)
    if rank_by:  # Whoever names a number takes it to be comparable, even between games.
        own = own_numbers.RankBy.parse(rank_by, runs)
        measure = replace(measure, by_return=True, conditions="", incomparable=[], own=own)
    estimates = [
        over_seeds([found for run in variant.seeds if (found := measure.delivered(run))])
        for variant in variants
    ]
    sections = [
        _results(variants, estimates, measure),
        *_strength(variants, strength),
        *_differences(variants),
        _runs(runs, variants, measure),
        *_training(variants),
    ]
    games = list(dict.fromkeys(run.game for run in runs))
    newest = max(runs, key=lambda run: run.moment.date)
    return Document(
        listed(games, 3),
        f"{len(runs):,} runs compared · last saved {saved_at(newest)}",
        *_answer(variants, estimates, measure),
        [
            fact(len(runs), "run"),
            fact(len(variants), "variant"),
            (duration(sum(run.moment.seconds for run in runs)), "of training in all"),
        ],
        [section for section in sections if section],
        _caution(runs, variants, measure),
    )


def _measure_of(runs: Sequence[SavedRun], variants: list[Variant]) -> _Measure:
    record, choices = runs[0].record, variants[0].choices
    incomparable = [
        key
        for key in choices
        if key in ("game", "rules", "game.max_steps") or key.startswith("--game-arg")
    ]
    aspects: dict[str, Callable[[SavedRun], object]] = {
        "league.baseline": lambda run: run.record.config.league.baseline,
        "the opening": lambda run: run.record.opening,
        "the teams": lambda run: str(run.record.sides),
    }
    incomparable += [name for name, aspect in aspects.items() if len(set(map(aspect, runs))) > 1]
    conditions = "" if runs[0].solo else f" against {record.config.league.baseline}"
    if record.opening and record.config.league.baseline != "random":
        conditions += f", after an opening of {counted(record.opening, 'random step')}"
    if incomparable:
        conditions = " in each run's own evaluation"
    timed = all(run.record.budget.seconds for run in runs)
    lengths = [run.moment.seconds if timed else run.moment.moves for run in runs]
    uneven = any(run.resumed for run in runs) and max(lengths) > 1.05 * min(lengths)
    by_return = any(run.solo or run.by_return for run in runs)
    return _Measure(
        by_return, conditions, incomparable, min(lengths) if uneven else math.inf, timed
    )


def _answer(
    variants: list[Variant], estimates: list[SeedEstimate | None], measure: _Measure
) -> tuple[str, str]:
    measured = [(v.label, e) for v, e in zip(variants, estimates, strict=True) if e]
    tournament = "gymleague tournament plays the delivered players against each other."
    if not measured:
        return "No delivered player has been measured against a baseline.", tournament
    if measure.incomparable:
        return (
            "These runs were measured differently, so their results do not rank them.",
            f"They differ in {', '.join(measure.incomparable)}. In one game, {tournament}",
        )
    (label, best), *rest = sorted(measured, key=lambda item: measure.rank(item[1]))
    result = f"a {measure.name} of {measure.text(best.mean)}"
    basis = measure.subject
    if not rest:
        who = "These settings give" if len(variants) == 1 else f"Only {label} is measured, with"
        ends = f"95% interval {interval(best.low, best.high, measure.text)}"
        return f"{who} {result}.", f"{basis}; {ends}, from {counted(best.seeds, 'seed')}."
    figures = f"{result} against {measure.text(rest[0][1].mean)} for {rest[0][0]}"
    if min(estimate.seeds for _, estimate in measured) < 2:
        top = "best" if measure.own else "highest"
        return (
            f"{label} came out {top}, with {figures}, but that may be luck.",
            f"{basis}. One seed cannot tell a setting from luck: train each with a few seeds.",
        )
    close = [name for name, other in rest if not clearly_apart(best, other, len(measured))]
    if close:
        return (
            f"Too close to call: {label} has {figures}.",
            f"{basis}. Seeds vary too much to put it above {listed(close, 4)}; "
            "more seeds would tell.",
        )
    return (
        f"{label} does best, with {figures}.",
        f"{basis}. It leads every other variant by more than seeds vary (Welch's test at 5%).",
    )


def _caution(runs: Sequence[SavedRun], variants: list[Variant], measure: _Measure) -> str:
    states = Counter(run.status for run in runs if run.status not in ("finished", "unknown"))
    texts, names = [], run_names(runs)
    if states:
        counts = ", ".join(f"{count:,} {state}" for state, count in states.items())
        texts.append(f"Not every run has finished ({counts}); each counts as it was last saved.")
    if resumed := [names[run.path] for run in runs if run.resumed]:
        equal = ", so all are compared at the length of the shortest" * (measure.horizon < math.inf)
        texts.append(f"Some runs were resumed with more budget ({listed(resumed, 4)}){equal}.")
    if any(len(variant.seeds) < len(variant.runs) for variant in variants):
        texts.append("Of runs with the same settings and the same seed, only the longest counts.")
    return " ".join(texts)


def _results(
    variants: list[Variant], estimates: list[SeedEstimate | None], measure: _Measure
) -> Section | None:
    found = [(v, e) for v, e in zip(variants, estimates, strict=True) if e]
    if not measure.incomparable:
        found.sort(key=lambda item: measure.rank(item[1]))
    ends = np.array([(e.mean, e.low, e.high) for _, e in found])
    bars = tables.bars(ends) if measure.by_return else tables.bars(ends.clip(0, 1), 0.5, (0, 1))
    rows = [
        (
            variant.label,
            measure.text(e.mean),
            interval(e.low, e.high, measure.text),
            bar,
            f"{e.seeds:,}",
            f"{np.mean([run.moment.moves for run in variant.seeds]):,.0f}",
            duration(float(np.mean([run.moment.seconds for run in variant.seeds]))),
        )
        for (variant, e), bar in zip(found, bars, strict=True)
    ]
    note = (
        f"{measure.subject}. The interval is that of the "
        "mean over seeds; with one seed it covers only the luck of "
        + ("those epochs." if measure.own else "the evaluation games.")
    )
    header = ("Variant", measure.heading, "95% interval", "", "Seeds", "Moves", "Time")
    return Section("Results", note, header=header, rows=rows) if rows else None


def _strength(variants: list[Variant], measure: _Measure) -> Iterator[Section]:
    curve: Callable[[SavedRun], LearningCurve] = measure.snapshots
    what = f"Each snapshot's {measure.name}{measure.conditions}."
    if all(run.solo for variant in variants for run in variant.runs):
        curve, what = (
            _series(partial(SavedRun.column, key="mean_return")),
            "The mean return of the training games.",
        )
    if any(len(variant.seeds) > 1 for variant in variants):
        what += " A band spans the seeds, and its line is their mean."
    axis = {} if measure.by_return else {"tickformat": ".0%"}
    if traces := _traces(variants, curve):
        yield Section("Over moves", what, charts.over_moves(traces, measure.name, **axis))
        traces = _traces(variants, lambda run: _in_seconds(run, curve(run)))
        note = "The same, by the clock of each run's own machine. Evaluation counts as time."
        yield Section("Over time", note, charts.over_seconds(traces, measure.name, **axis))


def _training(variants: list[Variant]) -> Iterator[Section]:
    loss: Callable[[SavedRun], np.ndarray] = partial(SavedRun.column, key="loss")
    first = "Loss", "It compares only within one algorithm.", loss
    runs = [run for variant in variants for run in variant.runs]
    for title, note, column in [first, *epochs.series_of(runs)]:
        if traces := _traces(variants, _series(column)):
            axis = charts.loss_axis(traces) if column is loss else {}
            yield Section(title, note, charts.over_moves(traces, "", **axis), half=True)


def _differences(variants: list[Variant]) -> Iterator[Section]:
    header = ("Setting", *(variant.label for variant in variants))
    rows = [(key, *(v.choices[key] for v in variants)) for key in variants[0].choices]
    note = "" if rows else "None: the runs differ only in their seeds."
    if "rules" in variants[0].choices:
        note = "Random play went differently in these runs, so the game was edited between them."
    yield Section("Settings that differ", note, header=header, rows=rows, layout="text")
    if rows := [(key, *values) for key, values in differing_defaults(variants).items()]:
        note = "Defaults follow from the game, the budget, the machine and the other settings."
        title = "Other values that differ"
        yield Section(title, note, header=header, rows=rows, layout="text", folded=True)


def _runs(runs: Sequence[SavedRun], variants: list[Variant], measure: _Measure) -> Section:
    names = run_names(runs)
    rows = [
        (
            names[run.path],
            variant.label,
            str(run.record.seed),
            run.status,
            f"{run.moment.moves:,}",
            duration(run.moment.seconds),
            measure.text(found[0]) if (found := measure.delivered(run)) else "not measured",
        )
        for variant in variants
        for run in variant.runs
    ]
    header = ("Run", "Variant", "Seed", "State", "Moves", "Time", measure.heading)
    return Section("Runs", header=header, rows=rows)


def _series(column: Callable[[SavedRun], np.ndarray]) -> Callable[[SavedRun], LearningCurve]:
    return lambda run: LearningCurve(*charts.downsampled(run.column("moves"), column(run), 100))


def _in_seconds(run: SavedRun, curve: LearningCurve) -> LearningCurve:
    moves = np.r_[0, run.column("moves"), run.moment.moves]
    seconds = np.r_[0, run.column("elapsed"), run.moment.seconds]
    return LearningCurve(np.interp(curve.x, moves, seconds), curve.y)


def _traces(
    variants: list[Variant], curve_of: Callable[[SavedRun], LearningCurve]
) -> list[charts.Figure]:
    labels = charts.short_labels([variant.label for variant in variants], 48)
    traces = []
    for index, (variant, label) in enumerate(zip(variants, labels, strict=True)):
        if curves := [curve for run in variant.seeds if len((curve := curve_of(run)).x)]:
            name = label + f" ({len(curves)} seeds)" * (len(curves) > 1)
            traces += charts.seed_band(name, *pooled(curves), index)
    return traces
