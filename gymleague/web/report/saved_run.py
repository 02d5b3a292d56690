"""Reads a run's folder as it was at its last save."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from gymleague.arena.game_log import title_of
from gymleague.league.manager import LeagueManager
from gymleague.league.selection import MetaStrategy
from gymleague.rating.formatting import opening_note
from gymleague.training.monitoring.evaluation import Evaluation
from gymleague.training.monitoring.repeats import Repeats
from gymleague.training.monitoring.status import Moment, RunState
from gymleague.training.run_folder import Published, RunFolder, RunRecord
from gymleague.web.report.strength import (
    Record,
    record_against,
    record_alone,
    stakes_vary,
    wilson_interval,
)


@dataclass(frozen=True)
class SavedRun:
    """A run's league at its last save, with the metrics up to the same move."""

    path: Path
    record: RunRecord
    league: LeagueManager
    strategy: MetaStrategy
    repeats: Repeats
    moment: Moment
    epochs: list[dict[str, Any]]
    live: bool
    evaluation: Evaluation | None = None

    @classmethod
    def read(cls, folder: RunFolder) -> Self:
        """Read a folder, which a live run may be writing to."""
        live, record = folder.is_live(), folder.record()
        published, epochs = folder.published(), folder.metrics()
        league, strategy, moment, repeats, exam = published
        if moment is None:
            moment = _inferred_moment(folder, published, epochs)
            if record.variety and not record.opening:
                steady = dict.fromkeys(league.ids("baseline", "guest"), False)
                repeats = Repeats([0] * record.variety, steady)
        epochs = [line for line in epochs if line["moves"] <= moment.moves]
        path = folder.path.resolve()
        return cls(path, record, league, strategy, repeats, moment, epochs, live, exam)

    @property
    def game(self) -> str:
        """The game's name, with its arguments."""
        return title_of(self.record.game, {k: repr(v) for k, v in self.record.game_args.items()})

    @property
    def solo(self) -> bool:
        """Whether the game has one side."""
        return len(self.record.sides) == 1

    @cached_property
    def by_return(self) -> bool:
        """Whether strength is measured by mean return, and not by score."""
        return self.record.config.league.solver == "returns" or stakes_vary(self.league)

    @property
    def opening(self) -> str:
        """A sentence on the random opening of evaluation games, or "" if they had none."""
        return opening_note(self.record.opening)

    @property
    def status(self) -> str:
        """The run's `RunState`, or "cut off" if it was training and its process is gone."""
        if self.moment.state == "training" and not self.live:
            return "cut off"
        return self.moment.state

    @property
    def resumed(self) -> bool:
        """Whether the run was given more budget after it had spent its first."""
        moves, seconds = self.record.budget.moves or np.inf, self.record.budget.seconds or np.inf
        spent = (self.column("moves") >= moves) | (self.column("elapsed") >= seconds)
        return bool((spent | (self.column("progress") >= 1))[:-1].any())

    def delivered_against(self, opponent: int) -> Record | None:
        """Return the delivered player's record against a member: the exam's, if they met there."""
        exam = self.evaluation or Evaluation()
        if met := exam.opponents.get(self.league.members[opponent].name):
            scores = met.score, *wilson_interval(met.score, met.games)
            return Record(met.games, met.games, *scores, met.mean_return, met.return_margin)
        # The league's games were played by the snapshot, and not by its sampling form.
        return None if exam.temperature else self.against(self.strategy, opponent)

    def column(self, key: str) -> np.ndarray:
        """Return one metric for every epoch ([epochs] float64), with NaN where it is missing."""
        return np.array([line.get(key) for line in self.epochs], np.float64)

    def against(self, strategy: MetaStrategy, opponent: int) -> Record | None:
        """Return a mixture's record against a league member, if it has one."""
        return record_against(self.league, strategy, opponent, self.repeats)

    def baseline_record(self, strategy: MetaStrategy) -> Record | None:
        """Return a mixture's record against the baseline, or alone in a game with one side."""
        if self.solo and strategy:
            return record_alone(self.league, strategy[0][1][0], self.repeats)
        baselines = self.league.ids("baseline")
        return self.against(strategy, baselines[0]) if strategy and baselines else None

    def baseline_records(self, members: list[int]) -> dict[int, Record]:
        """Return the `baseline_record` of each of the `members` that has one."""
        sides = len(self.record.sides)
        records = {member: self.baseline_record([(1.0, [member] * sides)]) for member in members}
        return {member: record for member, record in records.items() if record}


def _inferred_moment(
    folder: RunFolder, published: Published, epochs: list[dict[str, Any]]
) -> Moment:
    """Infer progress from the metrics, for a version 1 run or one that has not yet saved."""
    last = epochs[-1] if epochs else {}
    stops = [alarm["message"] for alarm in last.get("alarms", []) if alarm["stop"]]
    progress = last.get("progress") or 0.0
    state: RunState = "stopped" if stops else "finished" if progress >= 1 else "training"
    changed = (folder.metrics_file if epochs else folder.path).stat().st_mtime
    return Moment(
        moves=last.get("moves", max(member.moves for member in published.league.members)),
        games=last.get("games", 0),
        seconds=last.get("elapsed", 0.0),
        progress=progress,
        state=state if epochs or not published.strategy else "unknown",
        reason=stops[0] if stops else None,
        date=datetime.fromtimestamp(changed, UTC).isoformat(timespec="seconds"),
    )
