"""A run on disk. Every file is replaced atomically and no path is stored, so it can be moved.

run.json              the game and its fingerprint, the seed and the full config
player.safetensors    the delivered player
league.safetensors    members, payoffs, the delivered mixture and the run's state, for readers
snapshots/            a saved player for each snapshot
checkpoints/          the last two states of the whole league
metrics.jsonl         a line for each epoch
"""

import json
import math
import os
import warnings
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from gymleague.errors import InputError
from gymleague.games.options import GameOptions
from gymleague.league.manager import LeagueManager
from gymleague.league.selection import MetaStrategy
from gymleague.players.lookup import DELIVERED_FILE, SNAPSHOT_FOLDER
from gymleague.shell import quoted
from gymleague.storage import (
    LITTER,
    LOCK_FILE,
    SCRATCH_SUFFIX,
    locked,
    once_closed,
    read_json,
    read_tree,
    remove_scratch,
    write_json,
    write_tree,
    writing,
)
from gymleague.training.formats import CHECKPOINT, LEAGUE, METRICS, RUN
from gymleague.training.leftovers import later_snapshots
from gymleague.training.monitoring.evaluation import Evaluation
from gymleague.training.monitoring.repeats import Repeats
from gymleague.training.monitoring.status import Imitation, Moment, Trial
from gymleague.training.setup.budget import Budget
from gymleague.training.setup.config import Config

CHECKPOINTS_KEPT = 2
RECIPE_FIELDS = {"algorithm", "config", "value_scale", "trials"}
"""The fields of a record that a trial can change."""


class RunRecord(BaseModel):
    """What a run was started with."""

    game: str
    """The game's name, for display."""
    source: str | None
    """The GAME string that finds the game again; None if it or an argument was a Python object."""
    game_args: dict[str, Any]
    compiled: bool
    network: str | None
    sensor: str | None
    custom_network: bool
    algorithm: str
    algorithm_source: str | None
    """The "file.py:NAME" of the algorithm, if it is the user's own."""
    seed: int
    budget: Budget
    spec: dict[str, Any]
    sides: list[list[int]]
    """The seats of each side."""
    mean_steps: float
    mean_moves: float
    """The mean length of a game under random play, in steps and in moves."""
    value_scale: float
    """The typical magnitude of a return under random play; 0 if it saw no reward."""
    opening: int
    """The number of random steps that start an evaluation game."""
    variety: int | None
    """How many evaluation games can differ, if the game and its players are deterministic."""
    config: Config
    rules: dict[str, Any] | None = None
    """The game's `rules_fingerprint`. A run without one gets it when it is resumed."""
    given: list[str] | None = None
    """The settings that the user gave, as "section.key"; None if the run did not keep that."""
    start_from: str | None = None
    """The PLAYER whose weights the run began with."""
    imitate: str | None = None
    """The PLAYER or folder that the run first copies; empty if that was a Python object."""
    imitation: Imitation | None = None
    trials: list[Trial] | None = None
    """What the run tried when it stalled; None if it is not to try anything."""

    def recipe(self) -> dict[str, Any] | None:
        """Return what a trial can change, for a checkpoint; None if the run holds no trials."""
        return None if self.trials is None else self.model_dump(mode="json", include=RECIPE_FIELDS)

    def with_recipe(self, recipe: Mapping[str, Any]) -> "RunRecord":
        """Return the record as it was at a checkpoint, which a kill may part from `run.json`."""
        if len(recipe["trials"]) == len(self.trials or ()):
            return self
        return RunRecord.model_validate(self.model_dump(mode="json") | dict(recipe))

    @property
    def game_options(self) -> GameOptions:
        """The options that make the run's game again."""
        options = GameOptions(game_args=self.game_args, compiled=self.compiled, sensor=self.sensor)
        return options.with_settings(self.config.game)


class Published(NamedTuple):
    """What a run last saved for its readers."""

    league: LeagueManager
    strategy: MetaStrategy
    """The delivered mixture; empty with no snapshot."""
    moment: Moment | None
    """The run's progress when it saved; None if it has not stored that."""
    repeats: Repeats
    evaluation: Evaluation | None = None
    """The result of the exam, if the run has ended with one."""


class RunFolder:
    """Reads and writes the files of one run. Readers need no lock."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.player_file = self.path / DELIVERED_FILE
        self._record_file = self.path / "run.json"
        self._league_file = self.path / "league.safetensors"
        self.metrics_file = self.path / "metrics.jsonl"
        self._checkpoints = self.path / "checkpoints"

    def is_run(self) -> bool:
        """Whether a run was started here."""
        return self._record_file.is_file()

    def require_vacant(self) -> None:
        """Refuse a place that holds anything but the remains of a start that saved nothing."""
        if self.path.exists() and not (
            self.path.is_dir() and all(map(self._is_from_a_start, self.path.iterdir()))
        ):
            raise InputError(
                f"{self.path} already holds something; go on with a run there by "
                f"`gymleague resume {quoted(self.path)}`, or choose another --out"
            )

    def locked(self) -> AbstractContextManager[None]:
        """Lock the folder, so that this process is its only writer."""
        taken = f"{self.path} is being trained by another process; stop that one first"
        return locked(self.path, taken)

    def is_live(self) -> bool:
        """Whether a process is training here. Without write access to the lock, it is False."""
        if not os.access(self.path / LOCK_FILE, os.W_OK):
            return False
        try:
            with self.locked():
                return False
        except InputError:
            return True

    def write_record(self, record: RunRecord) -> None:
        write_json(self._record_file, RUN, record.model_dump(mode="json"))

    def record(self) -> RunRecord:
        if not self.is_run():
            raise InputError(f"{self.path} is not a run; name a folder made by train --out")
        try:
            return RunRecord.model_validate(read_json(self._record_file, RUN))
        except ValidationError as error:
            where = ".".join(map(str, error.errors()[0]["loc"]))
            raise InputError(f"{self._record_file} is damaged at {where}; restore it") from None

    def write_league(
        self,
        league: LeagueManager,
        strategy: MetaStrategy,
        moment: Moment | None = None,
        repeats: Repeats | None = None,
        evaluation: Evaluation | None = None,
    ) -> None:
        known = {"moment": moment and asdict(moment), "repeats": repeats and repeats.state()}
        exam = evaluation and asdict(evaluation)
        content = {"league": league.state(), "strategy": strategy, "evaluation": exam, **known}
        write_tree(self._league_file, LEAGUE, content)

    def published(self) -> Published:
        """Return what `write_league` last wrote."""
        if not self._league_file.exists():  # Before the first checkpoint.
            return Published(LeagueManager(), [], None, Repeats())
        content = read_tree(self._league_file, LEAGUE)
        return Published(
            LeagueManager.from_state(content["league"]),
            list(map(tuple, content["strategy"])),
            Moment(**moment) if (moment := content["moment"]) else None,
            Repeats.from_state(content["repeats"]),
            Evaluation.from_json(exam) if (exam := content["evaluation"]) else None,
        )

    def league(self) -> tuple[LeagueManager, MetaStrategy]:
        """Return the league at the last checkpoint, and its delivered mixture."""
        return self.published()[:2]

    def append_metrics(self, line: Mapping[str, Any]) -> None:
        """Add an epoch's line; numbers that are not finite become null."""
        known = {
            key: None if isinstance(value, float) and not math.isfinite(value) else value
            for key, value in line.items()
        }
        with writing(self.metrics_file), self.metrics_file.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"version": METRICS.version, **known}) + "\n")

    def metrics(self) -> list[dict[str, Any]]:
        """Return each epoch's line, with the fields of its status and a few more.

        Those are `q_value`, `game_length`, `mean_return`, `score`, and `opponents` (the first
        learner's number of games, by opponent's name).
        """
        if not self.metrics_file.exists():
            return []
        try:  # A live run may be in the middle of the last line.
            return [json.loads(line) for line in self.metrics_file.read_bytes().split(b"\n")[:-1]]
        except ValueError:
            raise InputError(f"{self.metrics_file} is damaged; restore or delete it") from None

    def write_checkpoint(self, state: Mapping[str, Any]) -> None:
        """Save a state, and only then prune the oldest."""
        older = self._checkpoint_files()
        number = int(older[0].stem) + 1 if older else 1
        logged = self.metrics_file.stat().st_size if self.metrics_file.exists() else 0
        file = self._checkpoints / f"{number:08d}.safetensors"
        write_tree(file, CHECKPOINT, {**state, "metrics_bytes": logged})
        for stale in older[CHECKPOINTS_KEPT - 1 :]:
            with writing(stale):
                once_closed(partial(stale.unlink, missing_ok=True))

    def checkpoint(self) -> dict[str, Any] | None:
        """Return the latest readable checkpoint, or None if the run stopped before its first."""
        faults: list[InputError] = []
        for file in self._checkpoint_files():
            try:
                state = read_tree(file, CHECKPOINT)
            except InputError as fault:
                faults.append(fault)
                continue
            if faults:
                warnings.warn(f"{faults[0]}. Going on from {file} instead", stacklevel=2)
            return state
        if faults:
            raise InputError(f"{faults[0]}, or {self.way_to_start_over()}")
        if self._has_trained():
            raise InputError(
                f"{self.path} has lost its checkpoints, so it cannot go on; restore "
                f"{self._checkpoints}, or {self.way_to_start_over()}"
            )
        return None

    def way_to_start_over(self) -> str:
        """Return the advice to give when this run cannot be resumed."""
        game, run = quoted(self.record().source or "GAME"), quoted(self.path)
        return f"start a new run from its player with `gymleague train {game} --from {run}`"

    def rewind(self, checkpoint: Mapping[str, Any] | None, league: LeagueManager) -> None:
        """Delete what a killed run wrote after its checkpoint, and will now write again."""
        with writing(self.path):
            for folder in (self._checkpoints, self.path / SNAPSHOT_FOLDER):
                folder.mkdir(exist_ok=True)
            for folder in (self.path, self._checkpoints, self.path / SNAPSHOT_FOLDER):
                remove_scratch(folder)
            for file in later_snapshots(self.path, league):
                file.unlink()
            self.metrics_file.touch()
            logged = checkpoint["metrics_bytes"] if checkpoint else 0
            whole_lines = self.metrics_file.read_bytes().rfind(b"\n", 0, logged) + 1
            os.truncate(self.metrics_file, whole_lines)

    def _is_from_a_start(self, path: Path) -> bool:
        """Whether a run writes this before its first checkpoint. A `run.json` must be our own."""
        if path.name in (LOCK_FILE, *LITTER) or path.name.endswith(SCRATCH_SUFFIX):
            return True
        if path == self._record_file:
            try:
                return bool(self.record())
            except InputError:
                return False
        if path.is_dir() and path in (self._checkpoints, self.path / SNAPSHOT_FOLDER):
            return all(inner.name.endswith(SCRATCH_SUFFIX) for inner in path.iterdir())
        return path == self.metrics_file and not path.stat().st_size

    def _has_trained(self) -> bool:
        """Whether the folder has a file that a run writes only after a checkpoint."""
        snapshots = (self.path / SNAPSHOT_FOLDER).glob("*.safetensors")
        return self.player_file.exists() or self._league_file.exists() or any(snapshots)

    def _checkpoint_files(self) -> list[Path]:
        # The first 0 tells them from a user's copy that is named by its date.
        return sorted(self._checkpoints.glob("0" + "[0-9]" * 7 + ".safetensors"), reverse=True)
