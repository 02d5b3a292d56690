"""Statistics over the seeds of one variant. Letters: R runs, T points."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from gymleague.rating.elo import Z_95

MOST_POINTS = 200


class LearningCurve(NamedTuple):
    """A series of values at ascending move counts or times."""

    x: np.ndarray  # [T] float64
    y: np.ndarray  # [T] float64


@dataclass(frozen=True)
class SeedEstimate:
    """The mean result of some seeds, with its 95% interval."""

    mean: float
    low: float
    high: float
    seeds: int
    variance: float
    """The variance of the mean."""


def over_seeds(results: Sequence[tuple[float, float, float]]) -> SeedEstimate | None:
    """Pool each seed's (value, low, high) into a mean. A single seed keeps its own interval."""
    if not results:
        return None
    values, low, high = np.array(results).T
    seeds, mean = len(values), float(values.mean())
    noise = float(np.mean(((high - low) / (2 * Z_95)) ** 2))
    if seeds == 1:
        return SeedEstimate(mean, float(low[0]), float(high[0]), 1, noise)
    # Seeds that agree by luck are no surer than the games that measured them.
    variance = max(float(values.var(ddof=1)), noise) / seeds
    margin = float(stdtrit(seeds - 1, 0.975)) * math.sqrt(variance)
    return SeedEstimate(mean, mean - margin, mean + margin, seeds, variance)


def clearly_apart(best: SeedEstimate, other: SeedEstimate, variants: int) -> bool:
    """Return whether `best` leads by Welch's test at 5%, corrected for the number of variants."""
    if not (variance := best.variance + other.variance):
        return best.mean != other.mean
    freedom = variance**2 / sum(e.variance**2 / (e.seeds - 1) for e in (best, other))
    return bool(
        stdtr(freedom, -abs(other.mean - best.mean) / math.sqrt(variance)) < 0.05 / variants
    )


def pooled(curves: Sequence[LearningCurve]) -> tuple[np.ndarray, np.ndarray, list[LearningCurve]]:
    """Return the points [T] that all curves span, their values there [R, T], and their ends.

    The ends outside that span are kept apart, since a mean would jump where one curve stops.
    """
    start, end = max(curve.x[0] for curve in curves), min(curve.x[-1] for curve in curves)
    if start > end:
        return np.zeros(0), np.zeros((len(curves), 0)), list(curves)
    x = np.unique(np.concatenate([curve.x for curve in curves]).clip(start, end))
    x = x if len(x) <= MOST_POINTS else np.linspace(start, end, MOST_POINTS)
    ends = [
        LearningCurve(part, np.interp(part, *curve))
        for curve in curves
        for part in (np.r_[curve.x[curve.x < start], start], np.r_[end, curve.x[curve.x > end]])
        if len(part) > 1
    ]
    return x, np.array([np.interp(x, *curve) for curve in curves]), ends
