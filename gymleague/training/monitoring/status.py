"""The statuses and results that a run reports."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from gymleague.rating.formatting import listed, number
from gymleague.training.monitoring.evaluation import Evaluation
from gymleague.training.monitoring.health import Alarm

RunState = Literal["training", "finished", "interrupted", "stopped", "failed", "unknown"]
"""A run's state: "stopped" by an alarm, "failed" by an error. A killed run stays at "training"."""
Stall = Literal["chance", "plateau"]
"""Where a run's returns have stopped rising: at the level of random play, or above it."""


@dataclass(frozen=True)
class TrainingStatus:
    """One epoch of training. A value that is not known yet is NaN."""

    epoch: int
    loss: float
    """The mean training loss per row over the epoch."""
    valid_loss: float
    """The loss on data that the learner has not been trained on."""
    metric_name: str | None
    metric: float
    elapsed: float
    """Seconds of training in the whole run."""
    progress: float = 0.0
    """The share of this call's budget that is used."""
    moves: int = 0
    games: int = 0
    snapshots: int = 0
    moves_per_second: float = 0.0
    alarms: tuple[Alarm, ...] = ()
    """The alarms raised since the last status."""
    staleness: float = 0.0
    """With rollout workers: the mean number of updates by which the acting weights lagged."""
    guests: dict[str, float] = field(default_factory=dict, hash=False)
    """The latest snapshot's score against each guest that it is scored against, by name."""
    metrics: dict[str, float] = field(default_factory=dict, hash=False)
    """Your own numbers: those of `metric=`, and the means of those in the games' final infos."""
    notice: str = ""
    """What the run is about to try, if it has stalled. It sends no status meanwhile."""


@dataclass(frozen=True)
class Moment:
    """A run's progress when it was saved. Counts and times cover the whole run."""

    moves: int
    games: int
    seconds: float
    progress: float
    """The share of the budget that is used."""
    state: RunState
    reason: str | None = None
    """The reason why the run stopped or failed."""
    date: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


@dataclass(frozen=True)
class Imitation:
    """How well the copy that a run started from agrees with its source."""

    moves: int
    """The number of moves that the copy was trained on."""
    held_out_moves: int
    agreement: float | None
    """The share of the moves of held-out games that the copy also plays; None if there are none."""

    def sentence(self) -> str:
        """Return these figures in words."""
        copied = f"The first snapshot copies {self.moves:,} moves"
        if self.agreement is None:
            return f"{copied}, from too few different games to hold any out."
        agrees = f"agrees on {self.agreement:.0%} of {self.held_out_moves:,}"
        return f"{copied}, and {agrees} in held-out games."


@dataclass(frozen=True)
class Trial:
    """What a stalled run tried. Each mean return is of fresh games, on the same deals."""

    moves: int
    """The run's moves when it stalled."""
    stall: Stall
    recipe: str
    mean_return: float
    """`recipe` names how the run had been learning, and `mean_return` is its player's."""
    scouts: dict[str, float | None]
    """The mean return that each recipe reached in a short run; None if it has no result."""
    chosen: str | None
    """The scout that the run went on from; None if none was clearly ahead."""

    def sentence(self) -> str:
        """Return these figures in words."""
        level = "were at random play's level" if self.stall == "chance" else "had stopped improving"
        tried = [f"{_figure(mean)} by {name}" for name, mean in self.scouts.items()]
        kept = f"from the new start by {self.chosen}" if self.chosen else "as it was"
        return (
            f"After {self.moves:,} moves by {self.recipe}, the training games {level}, and the "
            f"player got {_figure(self.mean_return)}. Starting anew got {listed(tried)}, so the "
            f"run went on {kept}."
        )


def _figure(mean_return: float | None) -> str:
    return "no result" if mean_return is None else number(mean_return)


@dataclass(frozen=True)
class TrainingResult:
    """How a call to `train` or `resume` ended. Counts are of the whole run; times, of the call."""

    run: Path
    game: str
    moves: int
    games: int
    snapshots: int
    seconds: float
    moves_per_second: float
    delivered: dict[str, float] = field(default_factory=dict)
    """The snapshots in the delivered player, with their weights."""
    status: TrainingStatus | None = None
    """The last status of the call."""
    stopped: str | None = None
    """The message of the alarm that stopped the run, if one did."""
    evaluation: Evaluation | None = None
    """The delivered player's results in the exam; None unless the run used up its budget."""
    imitation: Imitation | None = None
    """How well the run copied what it was to `imitate`; None unless it has done so."""
    trials: tuple[Trial, ...] = ()
    """What the run tried, each time that it had stalled."""
    algorithm: str = field(kw_only=True)
