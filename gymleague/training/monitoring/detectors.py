"""Anomaly detection for a series that arrives in time buckets."""

import math
import statistics
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

RECENT = 5
"""The number of earlier buckets whose median is the forecast for the next one."""
MIN_HISTORY = 8
MEMORY = 60
FALSE_ALARM_RATE = 1e-6
"""The probability of a false alarm per bucket and direction, under Gaussian noise."""


class MetricFunction(StrEnum):
    """How a detector reduces a bucket, and in which direction it alarms."""

    MIN = "min"
    MAX = "max"
    MEAN = "mean"
    HIGH_MEAN = "high_mean"
    LOW_MEAN = "low_mean"
    MEDIAN = "median"
    HIGH_MEDIAN = "high_median"
    LOW_MEDIAN = "low_median"
    VARP = "varp"
    HIGH_VARP = "high_varp"
    LOW_VARP = "low_varp"
    METRIC = "metric"

    @classmethod
    def _missing_(cls, value: object) -> None:
        raise ValueError(f"unknown metric function {value!r}; choose from {', '.join(cls)}")


REDUCERS: dict[str, Callable[[np.ndarray], Any]] = {
    "minimum": np.min,
    "maximum": np.max,
    "mean": np.mean,
    "median": np.median,
    "variance": lambda values: np.var(values - values[0]),  # exactly 0 for equal values
}
_LOW, _EITHER, _HIGH = -1, 0, 1
_TESTS = {
    MetricFunction.MIN: {"minimum": _LOW},
    MetricFunction.MAX: {"maximum": _HIGH},
    MetricFunction.MEAN: {"mean": _EITHER},
    MetricFunction.HIGH_MEAN: {"mean": _HIGH},
    MetricFunction.LOW_MEAN: {"mean": _LOW},
    MetricFunction.MEDIAN: {"median": _EITHER},
    MetricFunction.HIGH_MEDIAN: {"median": _HIGH},
    MetricFunction.LOW_MEDIAN: {"median": _LOW},
    MetricFunction.VARP: {"variance": _EITHER},
    MetricFunction.HIGH_VARP: {"variance": _HIGH},
    MetricFunction.LOW_VARP: {"variance": _LOW},
    MetricFunction.METRIC: {"minimum": _LOW, "maximum": _HIGH, "mean": _EITHER},
}


@dataclass(frozen=True)
class Anomaly:
    """A statistic of the latest bucket, with the value that was forecast for it."""

    statistic: str
    value: float
    expected: float

    def __str__(self) -> str:
        if not math.isfinite(self.value):
            return f"{self.statistic} is {self.value}"
        verb = "rose" if self.value > self.expected else "fell"
        return f"{self.statistic} {verb} from about {self.expected:.4g} to {self.value:.4g}"


@dataclass
class _History:
    """The recent values of one statistic, their standard errors, and the forecast errors."""

    values: list[float] = field(default_factory=list)
    noises: list[float] = field(default_factory=list)
    misses: list[float] = field(default_factory=list)
    streak: int = 0

    def judge(self, value: float, noise: float, sensitivity: float) -> tuple[int, float]:
        """Add a value. Return the direction in which it is anomalous (or 0), and its forecast."""
        expected = statistics.median(self.values or [value])
        miss, limit = value - expected, math.inf
        if len(self.misses) >= MIN_HISTORY - 1:
            usual = max(
                math.hypot(*self.misses) / math.sqrt(len(self.misses)),
                statistics.median(self.noises),
                1e-6 * abs(expected),
            )
            # Student's t widens the limit while the typical error rests on few samples.
            limit = usual * float(stdtrit(len(self.misses), 1 - FALSE_ALARM_RATE)) / sensitivity
        self.streak = self.streak + 1 if abs(miss) > limit else 0
        # A brief spike or step must not raise the limit, but lasting volatility should.
        if self.values and not 0 < self.streak <= RECENT // 2 + 1:
            self.misses = [*self.misses, miss][-MEMORY:]
        self.values = [*self.values, value][-RECENT:]
        self.noises = [*self.noises, noise][-RECENT:]
        return (_HIGH if miss > 0 else _LOW) if self.streak else 0, expected


class Detector:
    """Watches one series with one `MetricFunction`.

    A bucket is anomalous when it differs from the median of the last few by far more than earlier
    buckets did. A `sensitivity` of 2 halves that threshold. The first eight buckets never alarm,
    except that NaN or infinity always does.
    """

    def __init__(self, function: MetricFunction | str, sensitivity: float = 1.0) -> None:
        if not 0 < sensitivity < math.inf:
            raise ValueError(f"sensitivity must be above 0, not {sensitivity}")
        self.function = MetricFunction(function)
        self.sensitivity = sensitivity
        self._histories = {statistic: _History() for statistic in _TESTS[self.function]}

    def update(self, values: ArrayLike) -> Anomaly | None:
        """Add one time bucket, and return its anomaly, if any. An empty bucket is skipped."""
        bucket = np.asarray(values, np.float64).ravel()
        if not len(bucket):
            return None
        if not (finite := np.isfinite(bucket)).all():
            return Anomaly("value", float(bucket[~finite][0]), math.nan)
        found = [self._test(statistic, bucket) for statistic in self._histories]
        return next(filter(None, found), None)

    def state(self) -> dict[str, Any]:
        """Return the detector's history as plain lists and numbers."""
        return {statistic: asdict(history) for statistic, history in self._histories.items()}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Restore the history that `state` returned."""
        self._histories = {name: _History(**state[name]) for name in self._histories}

    def _test(self, statistic: str, bucket: np.ndarray) -> Anomaly | None:
        value = float(REDUCERS[statistic](bucket))
        history = self._histories[statistic]
        if statistic == "variance":
            # On a log scale, a variance can fall as far as it can rise.
            logarithm, noise = math.log(max(value, 1e-300)), math.sqrt(2 / len(bucket))
            direction, expected = history.judge(logarithm, noise, self.sensitivity)
            expected = round(math.exp(expected), 299)
        else:
            noise = float(np.std(bucket)) / math.sqrt(len(bucket))
            direction, expected = history.judge(value, noise, self.sensitivity)
        if direction and _TESTS[self.function][statistic] in (direction, _EITHER):
            return Anomaly(statistic, value, expected)
        return None
