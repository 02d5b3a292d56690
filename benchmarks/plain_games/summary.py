"""The suite's table, its summary figures and its plot."""

import math
from typing import NamedTuple

import numpy as np
from games import GAMES
from matplotlib.figure import Figure

RESAMPLES = 2000


class Comparison(NamedTuple):
    """The runs of one game. Each curve has (seconds, moves, score) at each mark."""

    peer: str
    random: float
    ours: np.ndarray  # [seeds, marks, 3] float64
    theirs: np.ndarray  # the same
    brief: np.ndarray  # the same, of our runs that have a quarter of the time

    def finals(self):
        """The scores at the end, ours and then the peer's: [2, seeds]."""
        return np.array([self.ours[:, -1, 2], self.theirs[:, -1, 2]])

    def scaled(self):
        """The same, where random play has 0 and the best run of either tool has 1."""
        return (self.finals() - self.random) / (self.finals().max() - self.random)

    def time_share(self):
        """When a mean curve of ours has the peer's mean final score, as a share of its time."""
        time, _, wanted = self.theirs[:, -1].mean(axis=0)
        return min(_reaches(curves, wanted) for curves in (self.brief, self.ours)) / time


def _reaches(curves, wanted):
    seconds, _, scores = curves.mean(axis=0).T
    if not len(reached := np.flatnonzero(scores >= wanted)):
        return math.inf
    between = slice(max(reached[0] - 1, 0), reached[0] + 1)
    return float(np.interp(wanted, scores[between], seconds[between]))


def table(comparisons):
    """In Markdown. A score is the mean of the seeds, with half their range."""
    lines = ["| Game | Kind | Random | Peer | Its score | Ours | Ours, a quarter | Time share |"]
    lines.append("|---" * 8 + "|")
    for name, found in comparisons.items():
        scores = (curves[:, -1, 2] for curves in (found.theirs, found.ours, found.brief))
        spans = (
            f"{_figure(own.mean())} ± {_figure(np.ptp(own) / 2, own.mean())}" for own in scores
        )
        cells = GAMES[name].kind, _figure(found.random), found.peer, *spans
        lines.append(f"| {name} | {' | '.join(cells)} | {_share(found.time_share())} |")
    return "\n".join(lines)


def summary(comparisons):
    """Mean scaled scores, with 95% intervals from resampling the seeds within each game."""
    scaled = np.array([found.scaled() for found in comparisons.values()])  # [games, 2, seeds]
    picks = np.random.default_rng(0).integers(scaled.shape[2], size=(RESAMPLES, *scaled.shape))
    means = np.take_along_axis(scaled[None], picks, axis=3).mean(axis=(1, 3))
    ours, theirs = (
        f"{mean:.2f} ({low:.2f} to {high:.2f})"
        for mean, (low, high) in zip(
            scaled.mean(axis=(0, 2)), np.percentile(means, [2.5, 97.5], axis=0).T, strict=True
        )
    )
    ahead = int((np.diff(scaled.mean(axis=2)) <= 0).sum())
    time = np.median([found.time_share() for found in comparisons.values()])
    return (
        f"gymleague {ours}, the peers {theirs}; level or ahead on {ahead} of {len(scaled)}; "
        f"median time to the peer's score {_share(time)}"
    )


def plot(comparisons, file):
    rows = math.ceil(len(comparisons) / 4)
    figure = Figure((11, 2.3 * rows + 0.4), dpi=100, layout="constrained")
    for place, (name, found) in enumerate(comparisons.items(), 1):
        axes = figure.add_subplot(rows, 4, place)
        tools = {"gymleague": found.ours, "Best peer": found.theirs}
        for label, curves in (
            tools | {"gymleague, given a quarter of the time": found.brief}
        ).items():
            seconds, scores = curves[:, :, 0].mean(axis=0), curves[:, :, 2]
            axes.plot(seconds, scores.mean(axis=0), "o-", markersize=3, label=label)
            axes.fill_between(seconds, scores.min(axis=0), scores.max(axis=0), alpha=0.2)
        axes.axhline(found.random, color="grey", linestyle=":", label="Random play")
        axes.set_title(name + " (held out)" * GAMES[name].held_out, fontsize=10)
        axes.set(xlim=(0, None), xlabel="Seconds" * (place > len(comparisons) - 4))
        axes.grid(alpha=0.3)
    figure.supylabel("Score", fontsize=10)
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    figure.savefig(file)


def _figure(value, like=None):
    size = abs(value if like is None else like)
    return f"{value:z,.{0 if size >= 50 else 1 if size >= 10 else 2}f}"


def _share(share):
    return "Not reached" if math.isinf(share) else f"{share:.2f}"
