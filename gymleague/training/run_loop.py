"""The epoch loop: runs a trainer through its budget, saves it, watches it and reports on it."""

import atexit
import math
import sys
import time
import warnings
from collections.abc import Callable, Generator, Mapping
from dataclasses import asdict, replace
from typing import Any, ClassVar

import torch

from gymleague.games.exits import exits_as_errors
from gymleague.league.selection import MetaStrategy
from gymleague.players.lookup import snapshot_path
from gymleague.stateful import Stateful
from gymleague.training import randomness
from gymleague.training.imitation.stage import imitate
from gymleague.training.monitoring.compiling import TrainingClock
from gymleague.training.monitoring.health import Alarm
from gymleague.training.monitoring.reporter import Reporter
from gymleague.training.monitoring.stalls import can_tell
from gymleague.training.monitoring.status import Moment, RunState, TrainingResult, TrainingStatus
from gymleague.training.scouting import CHECKS, Scouting
from gymleague.training.setup.assembly import Setup
from gymleague.training.setup.budget import SECONDS_PER_EPOCH, Budget
from gymleague.training.signals import Interrupts
from gymleague.training.trainer import Trainer

CHECKPOINT_SHARE = 0.01
MOST_ADDED_PHASES = 200
EXAM_SHARES, EXAM_GAMES = (0.03, 0.2), 24
"""The exam gets the time that this many training games take, within these shares of the budget."""


class RunLoop(Stateful):
    """Runs one call to `train` or `resume`. Its budget counts from the start of the whole run."""

    saved: ClassVar[tuple[str, ...]] = ("_trainer", "_reporter", "_finished", "_epoch")
    saved += ("_epoch_moves", "_granted_at", "_checks")

    def __init__(self, trainer: Trainer, reporter: Reporter, setup: Setup) -> None:
        record, self._folder, self._league = setup.record, setup.folder, setup.league
        self._trainer, self._reporter, self.setup = trainer, reporter, setup
        self._record, self._settings = record, record.config.training
        self.budget = record.budget
        self._epoch, self._seconds_before, self._moves_before = 0, 0.0, 0
        self._granted_at = 0  # The moves at the last new budget, which size the last evaluation.
        self._checks = 0  # How often the run has looked for a stall.
        self._scouting: Scouting | None = None
        self._epoch_moves, self._finished = self._settings.epoch_moves, False
        self._clock, self._next_save = TrainingClock(), time.monotonic()
        self._device, self._seeded_at = setup.machine.device, -1
        self._strategy: MetaStrategy = []
        self._status: TrainingStatus | None = None
        self._stopped: Alarm | None = None
        self._interrupts = Interrupts()
        self._savable = True  # False during a step or the last save, in case of a second signal.

    def state(self) -> dict[str, Any]:
        spent = {"budget": asdict(self.budget), "seconds": self._seconds()}
        recipe = {"recipe": self._record.recipe()}
        return {"league": self._league.state()} | super().state() | spent | recipe

    def restore(self, state: Mapping[str, Any]) -> None:
        with randomness.borrowed(self._device):
            super().restore(state)
        self.budget = Budget(**state["budget"])
        self._seconds_before, self._moves_before = state["seconds"], self._trainer.moves

    def grant(self, budget: Budget) -> None:
        """Replace the remaining budget with `budget`, and resize epochs and phases to suit it."""
        before, self.budget = self.budget, budget.after(self._seconds_before, self._moves_before)
        self._finished = False
        if self.budget == before or not self._moves_before:
            return
        self._granted_at, self._checks = self._moves_before, len(CHECKS)
        # Phases and epochs that were sized for a short run would swamp a long one.
        speed = self._moves_before / self._seconds_before
        moves = budget.moves or speed * (budget.seconds or 0)
        epochs = max(MOST_ADDED_PHASES, (budget.seconds or 0) / SECONDS_PER_EPOCH)
        self._epoch_moves = max(self._settings.epoch_moves, int(moves / epochs))
        planned = self._record.config.league.phase_moves
        self._trainer.phase_moves = max(planned, int(moves / MOST_ADDED_PHASES))

    def run(self) -> Generator[TrainingStatus, None, None]:
        """Train to the end, yielding statuses. However the run ends, what it learned is saved."""
        self._clock = TrainingClock()
        self._save()
        atexit.register(self._save_if_whole)  # A caller who exits may still hold this generator.
        try:
            yield from self._statuses()
            with self._interrupts.deferred():
                self._savable = False
                self._save("interrupted")
        except (GeneratorExit, KeyboardInterrupt, SystemExit):
            # Between epochs a signal is not held back, and may land in our code or the caller's.
            self._save_if_whole()
            raise
        finally:
            atexit.unregister(self._save_if_whole)
        self._interrupts.deliver()
        if self._finished and (why := self._reporter.why_nothing_was_learned()):
            warnings.warn(why, stacklevel=2)

    def result(self) -> TrainingResult:
        """Return the run's result so far."""
        trainer, seconds = self._trainer, self._seconds() - self._seconds_before
        delivered: dict[str, float] = {}
        for weight, ids in self._strategy:
            for name in (self._league.members[id].name for id in ids):
                delivered[name] = delivered.get(name, 0) + weight / len(ids)
        return TrainingResult(
            run=self._folder.path,
            game=self._record.game,
            moves=trainer.moves,
            games=trainer.games,
            snapshots=len(self._league.ids("snapshot")),
            seconds=seconds,
            moves_per_second=(trainer.moves - self._moves_before) / seconds,
            delivered=delivered,
            status=self._status,
            stopped=self._stopped.message if self._stopped else None,
            evaluation=trainer.evaluation,
            imitation=self._record.imitation,
            trials=tuple(self._record.trials or ()),
            algorithm=self._record.algorithm,
        )

    def _save_if_whole(self) -> None:
        # Once Python is finalizing, it is too late to write files.
        if self._savable and not sys.is_finalizing():
            self._save("interrupted")

    def _statuses(self) -> Generator[TrainingStatus, None, None]:
        try:
            while not self._finished and not self._stopped:
                with (
                    self._interrupts.deferred(),
                    exits_as_errors(),
                    self._clock.listening(),
                    randomness.borrowed(self._device),
                ):
                    self._savable = False
                    status = self._next_status()
                    self._savable = True
                if status is None:
                    break
                yield status
        except Exception as error:
            self._trainer.abandon_games()
            if self._snapshots_are_written():
                self._save("failed", f"{type(error).__name__}: {error}")
            raise

    def _next_status(self) -> TrainingStatus | None:
        """Train until a status is due and return it, or None if a signal came first."""
        alarms: list[Alarm] = []
        if self.setup.source and not self._league.ids("snapshot"):
            self._imitate()
        while True:
            if scouting := self._due_scouting():
                self._scout(scouting)
            if not self._train_epoch():
                return None
            self._epoch += 1
            used = self.budget.progress(self._seconds(), self._trainer.moves)
            start = self.budget.progress(self._seconds_before, self._moves_before)
            progress = 1.0 if self._finished or start == 1 else (used - start) / (1 - start)
            status = self._reporter.end_epoch(self._epoch, self._seconds(), progress)
            alarms += status.alarms
            self._stopped = next((alarm for alarm in alarms if alarm.stop), None)
            ended = self._finished or self._stopped
            if scouting := None if ended else self._due_scouting():
                status = replace(status, notice=scouting.notice())
            if ended or scouting or self._epoch % self._settings.display_step == 0:
                self._status = self._reporter.shown(status, alarms)
                return self._status

    def _imitate(self) -> None:
        """Copy the run's source. A signal discards the copy, so that `resume` makes it again."""
        began, record = self._seconds(), self._record
        left = max((self.budget.seconds or math.inf) - began, 1e-3)

        def used() -> float:
            return math.inf if self._interrupts.received else (self._seconds() - began) / left

        randomness.reseed(self._device, record.seed, 0)
        copies, imitation, moves = imitate(self.setup, self.budget.moves or math.inf, used)
        if not self._interrupts.received:
            record.imitation = imitation
            self._folder.write_record(
                self._folder.record().model_copy(update={"imitation": imitation})
            )
            self._trainer.adopt(copies, moves)
            self._save()

    def _due_scouting(self) -> Scouting | None:
        """Look for a stall if the last epoch has passed a check, and return the scouts to send."""
        if self._scouting or self._record.trials is None or self._checks == len(CHECKS):
            return self._scouting
        progress = self.budget.progress(self._reporter.seconds, self._reporter.moves)
        if progress < CHECKS[self._checks][0]:
            return None
        # Ray's actors hold the cluster's CPUs, and a late trial would leave no time to go on.
        possible = not self.setup.machine.sampling.ray and progress < CHECKS[self._checks][0] + 0.1
        if possible and not can_tell(self._folder.metrics()):
            return None  # The check waits for more games to end.
        if possible and self._league.ids("snapshot"):
            scouting = Scouting(self.setup, self._checks)
            self._scouting = scouting if scouting.scouts else None
        self._checks += not self._scouting
        return self._scouting

    def _scout(self, scouting: Scouting) -> None:
        """Hold a trial, and go on from its winner. A signal discards it, so `resume` repeats it."""
        began = self._seconds()
        found = scouting.run(self._trainer, self._seconds, lambda: bool(self._interrupts.received))
        if self._interrupts.received:
            return
        self._scouting, self._checks = None, self._checks + 1
        if found is None:
            return
        self._trainer.count(found.moves, found.games)
        self._reporter.skip(found.moves, self._seconds() - began)
        trials = [*(self._record.trials or ()), found.trial]
        if found.winner:
            setup, learned = found.winner
            self.setup, setup.record.seed = setup, self._record.seed
            self._record = setup.record
            self._trainer.switch(setup, learned)
            self._reporter.follow(setup)
            torch.set_num_threads(setup.machine.threads)
        self._record.trials = trials
        self._save()
        self._folder.write_record(self._folder.record().with_recipe(self._record.recipe() or {}))

    def _train_epoch(self) -> bool:
        """Train to the end of an epoch or of the budget. Return False if a signal came first."""
        trainer, size = self._trainer, self._epoch_moves
        # Not from the trainer's moves: a checkpoint may fall between an epoch's end and its line.
        end = (self._reporter.moves // size + 1) * size
        reserve = sum(reserves := self._reserves())

        def progress_now() -> float:
            return self.budget.progress(self._seconds(), trainer.moves, reserve)

        while not self._interrupts.received:
            trainer.evaluate(self._stop_at(reserve), progress_now)
            progress = progress_now()
            if self._interrupts.received:
                break
            if trainer.diverged:
                return True
            if progress >= 1:
                return self._finish(*reserves[1:])
            if trainer.moves >= end:
                return True
            if trainer.moves != self._seeded_at:
                self._seeded_at = trainer.moves
                randomness.reseed(self._device, self._record.seed, trainer.moves)
            trainer.step(progress)
            if time.monotonic() >= self._next_save:
                self._save()
        return False

    def _finish(self, exam: float, saving: float) -> bool:
        """Choose the delivered player and measure it. Return False if a signal came first."""
        trainer, deadline = self._trainer, (self.budget.seconds or math.inf) - saving

        def seconds_left() -> float:
            return 0.0 if self._interrupts.received else deadline - self._seconds()

        stop, speed = self._stop_at(exam + saving), trainer.moves / max(self._seconds(), 1e-3)
        trainer.finish(trainer.moves - self._granted_at, stop, seconds_left, speed)
        self._finished = not self._interrupts.received
        if not self._finished:
            trainer.drop_exam()
        return self._finished

    def _reserves(self) -> tuple[float, float, float]:
        """Return the seconds to keep for the league's last rounds, the exam and the last save."""
        league, trainer = self._record.config.league, self._trainer
        seconds = max((self.budget.seconds or 0) - self._seconds_before, 0)
        rounds = min(min(0.01 + 0.035 * league.evaluation, 0.13) * seconds, 80)
        needed = EXAM_GAMES * trainer.game_moves * self._seconds() / max(trainer.moves, 1)
        if league.solver == "average":  # Each of its many members has to be loaded.
            needed = max(needed, min(0.12 * seconds, 5))
        least = max(min(EXAM_SHARES[0] * seconds, 40), min(0.1 * seconds, 2))
        exam = min(max(needed, least), EXAM_SHARES[1] * seconds)
        return rounds, exam, min((rounds + exam) / 8, 1.0)

    def _stop_at(self, seconds_left: float) -> Callable[[], bool]:
        deadline = (self.budget.seconds or math.inf) - seconds_left
        return lambda: bool(self._interrupts.received) or self._seconds() >= deadline

    def _seconds(self) -> float:
        return self._seconds_before + self._clock.seconds()

    def _snapshots_are_written(self) -> bool:
        """Return whether the newest snapshot is on disk. A checkpoint cannot resume without it."""
        names = [self._league.members[id].name for id in self._league.ids("snapshot")[-1:]]
        return all(snapshot_path(self._folder.path, name).exists() for name in names)

    def _moment(self, state: RunState, reason: str | None) -> Moment:
        if self._stopped:
            state, reason = "stopped", self._stopped.message
        elif self._finished:
            state = "finished"
        seconds, trainer = self._seconds(), self._trainer
        progress = self.budget.progress(seconds, trainer.moves)
        return Moment(trainer.moves, trainer.games, seconds, progress, state, reason)

    def _save(self, unless_ended: RunState = "training", reason: str | None = None) -> None:
        """Publish the player, and write a checkpoint unless some weights are not finite."""
        began, trainer = time.monotonic(), self._trainer
        if trainer.is_finite():
            self._folder.write_checkpoint(self.state())
        self._strategy = trainer.publish(self._moment(unless_ended, reason))
        now, least = time.monotonic(), self._settings.checkpoint_seconds
        self._next_save = now + (max(least, (now - began) / CHECKPOINT_SHARE) if least else 0)
