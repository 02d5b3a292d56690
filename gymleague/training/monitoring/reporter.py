"""Turns an epoch's metrics into its status, its metrics line and its alarms."""

import math
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from gymleague.errors import InputError
from gymleague.players.contract import Player
from gymleague.stateful import Stateful
from gymleague.training.monitoring.health import Alarm, Monitor
from gymleague.training.monitoring.metrics import mean
from gymleague.training.monitoring.status import TrainingStatus
from gymleague.training.setup.assembly import Setup
from gymleague.training.trainer import Trainer

Metric = Callable[[Player], float | Mapping[str, float]]
"""A user's function that scores the learner's current player, by one number or several."""


class Reporter(Stateful):
    """Reports each epoch. The default metric is the latest score against the yardstick or, in a
    game with one side, the mean return of the training games."""

    saved = ("_monitor", "_last", "_seen")

    def __init__(
        self, trainer: Trainer, setup: Setup, metric: Metric | None, resources: ExitStack
    ) -> None:
        self._trainer, self._metric, config = trainer, metric, setup.record.config
        self.follow(setup)
        self._last = {"moves": 0, "elapsed": 0.0, "mean_return": math.nan}
        self._seen = {"loss": False, "reward": False}  # In the whole run.
        self._board = None
        if config.training.tensorboard:
            from torch.utils.tensorboard import SummaryWriter  # An extra.

            self._board = resources.enter_context(SummaryWriter(setup.folder.path / "tensorboard"))

    def follow(self, setup: Setup) -> None:
        """Report on this setup from now on, with detectors that have seen nothing yet."""
        self._setup, self._config = setup, setup.record.config
        self._monitor = Monitor(self._config.health.watch, self._config.health.defaults)

    def skip(self, moves: int, seconds: float) -> None:
        """Leave the moves and seconds of scouts out of the next epoch."""
        self._last["moves"] += moves
        self._last["elapsed"] += seconds

    @property
    def seconds(self) -> float:
        """The seconds of training by the end of the last epoch."""
        return self._last["elapsed"]

    @property
    def moves(self) -> int:
        """The number of moves played by the end of the last epoch."""
        return int(self._last["moves"])

    def end_epoch(self, epoch: int, elapsed: float, progress: float) -> TrainingStatus:
        """Log the trainer's metrics for an epoch, and return its status."""
        trainer, league = self._trainer, self._setup.league
        metrics = trainer.end_epoch()
        series, moves = metrics.series(), trainer.moves
        speed = (moves - self._last["moves"]) / max(elapsed - self._last["elapsed"], 1e-9)
        means = {name: mean(values) for name, values in series.items()}
        self._last |= {"moves": moves, "elapsed": elapsed}
        self._seen["loss"] |= len(series["loss"]) > 0
        self._seen["reward"] |= bool(series["reward"].any())
        if len(series["mean_return"]):
            self._last["mean_return"] = means["mean_return"]
        watched_only = {"speed": np.array([speed]), "action": np.array(metrics.bad_actions)}
        own = self._own_metrics()
        metric_name, metric = next(iter(own.items()), None) or self._default_metric()
        status = TrainingStatus(
            epoch=epoch,
            loss=means.pop("loss"),
            valid_loss=mean(metrics.valid_loss),
            metric_name=metric_name,
            metric=metric,
            elapsed=elapsed,
            progress=progress,
            moves=moves,
            games=trainer.games,
            snapshots=len(league.ids("snapshot")),
            moves_per_second=speed,
            alarms=tuple(self._monitor.update(epoch, series | watched_only, trainer.games)),
            staleness=mean(metrics.staleness or [0]),
            guests=trainer.yardsticks.guest_scores(),
            metrics={k: v for k, v in (metrics.info_means() | own).items() if math.isfinite(v)},
        )
        opponents = {league.members[id].name: games for id, games in metrics.opponents().items()}
        line = {**asdict(status), **means, "opponents": opponents}
        del line["notice"]
        self._setup.folder.append_metrics(line)
        if self._board:
            # "metric" alone would run on across a change of yardstick.
            named = {f"metrics/{name}": value for name, value in status.metrics.items()}
            for name, value in ({metric_name or "metric": metric} | line | named).items():
                if isinstance(value, int | float) and math.isfinite(value):
                    self._board.add_scalar(name, value, moves)
        return status

    def shown(self, status: TrainingStatus, alarms: list[Alarm]) -> TrainingStatus:
        """Return a status rounded for display, with all `alarms` since the last one shown."""
        digits = self._config.training.display_digits
        rounded: dict[str, Any] = {
            name: round(value, digits)
            for name, value in vars(status).items()
            if isinstance(value, float)
        }
        return replace(status, **rounded, alarms=tuple(alarms))

    def why_nothing_was_learned(self) -> str | None:
        """Return the reason why the run learned nothing, or None if it did learn."""
        trainer = self._trainer
        played = f"in {trainer.moves:,} moves"
        starts = self._config.model_dump().get("replay", {}).get("learning_starts")
        if starts and not self._seen["loss"]:
            return (
                f"the player learned nothing: {played} it did not gather the {starts:,} rows of "
                "replay.learning_starts; lower that, or raise the budget"
            )
        if not trainer.games:
            lesson = "nothing of how one ends" if all(self._seen.values()) else "nothing"
            return (
                f"no game ended {played}, so the player learned {lesson}; raise the budget, or "
                "lower game.max_steps or training.games_at_once"
            )
        if not self._seen["loss"]:
            return (
                f"the player learned nothing: {played} there was too little for one update; raise "
                "the budget, or lower learner.batch_size"
            )
        if not self._seen["reward"]:
            return (
                f"the player learned nothing: the game paid no reward {played}; see that it can "
                "pay with `gymleague check`, or raise the budget"
            )
        return None

    def _own_metrics(self) -> dict[str, float]:
        if not self._metric:
            return {}
        given = self._metric(self._trainer.live_player())
        name = getattr(self._metric, "__name__", "metric")
        numbers = {}
        for key, value in (given if isinstance(given, Mapping) else {name: given}).items():
            try:
                numbers[str(key)] = float(value)
            except (TypeError, ValueError):
                raise InputError(
                    f"metric= gave {value!r:.60} for {key}; return a number, or a dict of numbers"
                ) from None
        return numbers

    def _default_metric(self) -> tuple[str | None, float]:
        league = self._setup.league
        if score := self._trainer.yardsticks.score():
            return f"score vs {score[0]}", score[1]
        if league.payoffs.sides == 1:
            return "mean return", self._last["mean_return"]
        return None, math.nan
