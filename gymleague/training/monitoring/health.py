"""Turns the series of a run into alarms that say what moved and what to try."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from gymleague.stateful import Stateful
from gymleague.training.monitoring.detectors import REDUCERS, Anomaly, Detector, MetricFunction

Series = Literal["loss", "q_value", "game_length", "score", "reward", "speed"]

CALM_EPOCHS = 20
"""The number of epochs for which a condition must be absent before it can alarm again."""

_SUBJECTS = {
    "loss": "loss",
    "q_value": "Q-value",
    "action": "action",
    "game_length": "game length",
    "score": "score against the pool",
    "reward": "size of rewards",
    "speed": "speed in moves/s",
}
_ADVICE = {
    "loss": "Try a lower learner.learning_rate or a larger learner.batch_size.",
    "q_value": "Try a lower learner.learning_rate or a lower learner.gamma.",
    "action": "Try a lower learner.learning_rate.",
    "game_length": "Watch a game with `gymleague play`: the agent may have found a flaw in the "
    "rules, or forgotten how to play.",
    "score": "The agent may be forgetting. Try a lower learner.learning_rate or, with DQN, "
    "a higher replay.replay_ratio.",
    "reward": "Run `gymleague check` on the game, and see that it still pays after many resets.",
    "speed": "See whether other programs have taken the cores or the memory, or the game slows "
    "down as it runs.",
}


class Watch(BaseModel):
    """A detector that a user adds to a run."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    series: Series = Field(description="The series to watch, with one time bucket per epoch.")
    function: MetricFunction = Field(
        description="The bucket's statistic, and the alarm's direction."
    )
    action: Literal["warn", "stop"] = Field("warn", description="Whether an alarm ends the run.")
    sensitivity: float = Field(
        1.0, gt=0, le=100, description="A divisor of the threshold: 2 alarms on half the change."
    )


@dataclass(frozen=True)
class Alarm:
    """A problem that the health checks found in an epoch."""

    epoch: int
    series: str
    message: str
    stop: bool = False


@dataclass
class _Shift(Stateful):
    """Alarms on an anomaly that lasts for `epochs` and is a change by at least `factor`."""

    saved = ("_detector", "suspect", "lasted")

    watch: Watch
    factor: float = 1.0
    epochs: int = 1
    floor: float = 0.0
    """Magnitudes are raised to this floor, since a ratio of two tiny values means nothing."""
    suspect: dict[str, Any] | None = None
    lasted: int = 0

    def __post_init__(self) -> None:
        self.series, self.stop = self.watch.series, self.watch.action == "stop"
        self.key = f"{self.series} {self.watch.function} {self.watch.action} {self.factor:g}"
        self.key += f" {self.watch.sensitivity:g}"
        self._detector = Detector(self.watch.function, self.watch.sensitivity)

    def check(self, values: np.ndarray) -> str | None:
        found = self._detector.update(values)
        if self.suspect and self._is_large(held := self._again(Anomaly(**self.suspect), values)):
            found = held
        elif found and self._is_large(found):
            self.suspect, self.lasted = asdict(found), 0
        else:
            self.suspect = None
            return None
        self.lasted += 1
        if self.lasted < self.epochs:
            return None
        self.suspect = None
        return f"The {_SUBJECTS[self.series]} changed suddenly: its {found}."

    def _again(self, suspect: Anomaly, values: np.ndarray) -> Anomaly:
        return replace(suspect, value=float(REDUCERS[suspect.statistic](values)))

    def _is_large(self, found: Anomaly) -> bool:
        small, large = sorted(max(abs(x), self.floor) for x in (found.value, found.expected))
        return large >= self.factor * small


@dataclass
class _Ceiling(Stateful):
    """Alarms when values jump above `limit`. It needs no history, so it works from epoch 1.

    An agent can earn far more than random play does, so steady growth lifts the limit up to
    100-fold.
    """

    saved = ("usual",)

    series: str
    limit: float
    usual: float = 0.0
    stop = False
    key = "divergence"  # shared: the loss and the Q-values explode together, and that is one alarm

    def check(self, values: np.ndarray) -> str | None:
        sizes = np.abs(values)
        if (peak := sizes.max()) <= min(max(self.limit, 30 * self.usual), 100 * self.limit):
            self.usual += (float(np.median(sizes)) - self.usual) / 10
            return None
        return (
            f"Training is diverging: the {_SUBJECTS[self.series]} reached {peak:.3g}, on a scale "
            "where the returns of random play are about 1."
        )


@dataclass
class _Drought(Stateful):
    """Alarms on a streak of epochs without reward that is improbable, given the earlier ones."""

    saved = ("epochs", "paid", "dry", "longest")

    series = "reward"
    stop = False
    key = "drought"
    epochs: int = 0
    paid: int = 0  # Epochs with a reward.
    dry: int = 0  # Epochs since the last reward.
    longest: int = 0  # The most such epochs that a reward has ended.
    games: int = 0  # Finished in the whole run.

    def check(self, values: np.ndarray) -> str | None:
        self.epochs += 1
        if values.any():
            self.longest, self.paid, self.dry = max(self.longest, self.dry), self.paid + 1, 0
            return None
        self.dry = dry = self.dry + 1
        if not self.paid:
            unpaid = f"The game has given no reward in {self.games:,} finished games."
            return unpaid if min(dry, self.games) >= 30 else None
        dry_probability = 1 - (self.paid + 1) / (self.epochs - dry + 2)
        if dry > 2 * max(self.longest, 1) and dry * math.log10(dry_probability) < -4:
            return f"The game's rewards have stopped: there were none in the last {dry} epochs."
        return None


def _default_checks() -> list[_Shift | _Ceiling | _Drought]:
    def shift(series: Series, function: str, **size: Any) -> _Shift:
        return _Shift(Watch.model_validate({"series": series, "function": function}), **size)

    # Healthy training moves a lot, so a default needs a change that is sudden, large and lasting.
    return [
        _Ceiling("q_value", 200),
        _Ceiling("loss", 200),
        _Drought(),
        shift("loss", "high_median", factor=20, epochs=3, floor=0.01),
        shift("q_value", "mean", factor=10, epochs=3, floor=1),
        shift("game_length", "low_mean", factor=15, epochs=3),
        shift("score", "low_mean", factor=4, epochs=5, floor=0.05),
        shift("speed", "low_median", factor=5, epochs=5),
    ]


class Monitor:
    """Applies the default health checks and a user's watches to the series of one run."""

    def __init__(self, extra_watches: Iterable[Watch] = (), defaults: bool = True) -> None:
        self._checks = _default_checks() if defaults else []
        self._checks += [_Shift(watch) for watch in extra_watches]
        self._last_seen: dict[str, int] = {}

    def update(self, epoch: int, series: Mapping[str, np.ndarray], games: int = 0) -> list[Alarm]:
        """Return the alarms of an epoch, by the end of which `games` games have finished.

        An ongoing condition alarms once, and a NaN loss stops the run.
        """
        findings, usable = [], {}
        for name, values in series.items():
            values = np.asarray(values, np.float64).ravel()
            usable[name] = values[finite := np.isfinite(values)]
            if name in ("loss", "q_value", "action") and not finite.all():
                what = f"Training has diverged: the {_SUBJECTS[name]} is {values[~finite][0]}."
                findings.append(("not finite", name, what, True))
        for check in self._checks:
            if isinstance(check, _Drought):
                check.games = games
            if len(usable.get(check.series, ())) and (seen := check.check(usable[check.series])):
                findings.append((check.key, check.series, seen, check.stop))
        alarms = []
        for key, name, what, stop in findings:
            last, self._last_seen[key] = self._last_seen.get(key, -math.inf), epoch
            if epoch - last > (0 if stop else CALM_EPOCHS):
                alarms.append(Alarm(epoch, name, f"{what} {_ADVICE[name]}", stop))
        return alarms

    def state(self) -> dict[str, Any]:
        """Return the state of every check as plain lists and numbers."""
        checks = {f"{check.series}: {check.key}": check.state() for check in self._checks}
        return {"checks": checks, "last_seen": dict(self._last_seen)}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Restore what `state` returned. Watches that were added since then start afresh."""
        self._last_seen = dict(state["last_seen"])
        for check in self._checks:
            if saved := state["checks"].get(f"{check.series}: {check.key}"):
                check.restore(saved)
