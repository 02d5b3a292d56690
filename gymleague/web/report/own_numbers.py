"""A user's own numbers, from `metric=` and from a game's final `info`, as reports show them."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from gymleague.errors import InputError, unknown
from gymleague.web.report.saved_run import SavedRun

MOST_CHARTS = 24
LAST_SHARE = 0.1
"""The share of a run's epochs, at its end, over which a number is averaged to rank the run."""
NOTE = "Your own number: from metric=, or the mean in the final info of the training games."


def names_in(runs: Iterable[SavedRun]) -> list[str]:
    """Return the name of each own number that any of these runs has logged."""
    return [*{name: 0 for run in runs for line in run.epochs for name in line.get("metrics", ())}]


def column(run: SavedRun, name: str) -> np.ndarray:
    """Return an own number for every epoch ([epochs] float64), with NaN where it is missing."""
    return np.array([line.get("metrics", {}).get(name) for line in run.epochs], np.float64)


class RankBy(NamedTuple):
    """The own number by which runs are ranked, and whether less of it is better."""

    name: str
    lowest: bool

    @classmethod
    def parse(cls, text: str, runs: Iterable[SavedRun]) -> Self:
        """Read "NAME" or "min:NAME", which one of the runs must have logged."""
        name, names = text.removeprefix("min:"), names_in(runs)
        if not names:
            raise InputError(
                "--rank-by needs runs that logged numbers of your own; train with metric=, or put "
                "them in the game's final info"
            )
        if name not in names:
            raise unknown("number to rank by", name, names)
        return cls(name, name != text)

    def at_the_end(self, run: SavedRun, within: np.ndarray) -> tuple[float, float, float] | None:
        """Return the mean over the last epochs `within` ([epochs] bool), and its 95% interval."""
        values = column(run, self.name)[within]
        values = values[np.isfinite(values)]
        values = values[-max(math.ceil(LAST_SHARE * len(values)), 2) :]
        if len(values) < 2:
            return None
        mean, error = float(values.mean()), values.std(ddof=1) / math.sqrt(len(values))
        margin = float(stdtrit(len(values) - 1, 0.975) * error)
        return mean, mean - margin, mean + margin
