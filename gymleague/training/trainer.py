"""A league in training: one step at a time, with a state that can be saved between any two."""

import math
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any, ClassVar

import torch

from gymleague.algorithms.task import Progress
from gymleague.arena.schedule import Outcome, Schedule
from gymleague.games.inspection.wrappers import REMEDY, running_wrappers
from gymleague.league.results import GameResults
from gymleague.league.selection import MetaStrategy, time_average
from gymleague.players.contract import Player
from gymleague.players.network import NetworkPlayer
from gymleague.stateful import Stateful
from gymleague.training.evaluator import Evaluator
from gymleague.training.formats import finish_upgrade
from gymleague.training.learners import LearnerGroup
from gymleague.training.monitoring.metrics import EpochMetrics
from gymleague.training.monitoring.status import Moment
from gymleague.training.rollout.actor import ActorSettings, Rollout
from gymleague.training.rollout.assembly import open_sampler
from gymleague.training.rollout.matchmaker import Matchmaker
from gymleague.training.setup.preparation import Setup
from gymleague.training.snapshots import SnapshotStore

UNREAD_LOSSES = 64
"""Reading a loss waits for the GPU, so there they are read so many at a time."""
FINAL_ROUNDS = 4
FINAL_MOVES_SHARE = 0.25
"""The last evaluation's moves, as a share of all the evaluation before it."""


def _spent() -> float:
    return 1.0


class Trainer(Stateful):
    """Games → the sampler → learners → snapshots → the evaluator → the league → games."""

    saved: ClassVar[tuple[str, ...]] = ("_learners", "_sampler", "_evaluator", "moves", "games")
    saved += ("phase_moves", "_phase_began", "_value_scale", "_recent_steps")

    def __init__(self, setup: Setup, resources: ExitStack) -> None:
        self._setup = setup
        record, config, league = setup.record, setup.record.config, setup.league
        for fault in running_wrappers(setup.game):
            warnings.warn(f"{record.game}: {fault}; {REMEDY}", stacklevel=1)
        self._league, self._metrics = league, EpochMetrics()
        self.moves = self.games = self._phase_began = 0
        self.phase_moves = config.league.phase_moves
        self.diverged = False
        """Whether a loss, a value or an action of this call was not a number."""
        self._value_scale, self._recent_steps = record.value_scale, record.mean_steps
        self._progress: Callable[[], float] = _spent
        self._latest = Progress(1.0, 1.0)
        self._unread_losses: list[torch.Tensor] = []
        shares = [league.role_of(learner).games for learner in league.learners]
        thread = resources.enter_context(ThreadPoolExecutor(1)) if setup.machine.overlap else None
        self._learners = LearnerGroup(setup.algorithm, setup.policies, shares, record.seed, thread)
        self._learners.set_value_unit(self._value_scale or 1.0)
        self._snapshots = SnapshotStore(setup)
        self._matchmaker = Matchmaker(league, config.league.lineup)
        self._evaluator = Evaluator(league, record, self._play)
        training, recording = config.training, setup.algorithm.plan.recording
        actors = ActorSettings(
            training.games_at_once, record.sides, shares, training.opening, recording
        )
        parts = self._learners, self._matchmaker, self._snapshots
        self._sampler = open_sampler(setup, actors, *parts, resources)

    def step(self, progress: float) -> None:
        """Play and learn a little, and end the phase if that is due."""
        self._advance(progress)
        if self.moves - self._phase_began >= self.phase_moves and self.is_finite():
            self._matchmaker.report()
            self._end_phase(self._league.end_phase(), rounds=1 + self._evaluator.steers)

    def evaluate(self, stop: Callable[[], bool], progress: Callable[[], float] = _spent) -> None:
        """Play the evaluation that is queued, and let the next games follow from it.

        Rollout workers go on training meanwhile, until the `progress` of the budget reaches 1.
        """
        # A best response has nothing to learn until it knows the mixture that it must answer.
        self._progress = _spent if self._evaluator.steers else progress
        if self._evaluator.work(stop, self.moves, self.phase_moves):
            self._sampler.redraw()

    def finish(self, new_moves: int, stop: Callable[[], bool], last: Callable[[], bool]) -> None:
        """Take the last snapshots and evaluate them until `stop`, then the player until `last`."""
        league = self._league
        if league.members[-1].moves < self.moves and self.is_finite():
            share = self._setup.record.config.league.evaluation * FINAL_MOVES_SHARE
            mains = [learner for learner in league.learners if league.role_of(learner).main]
            self._end_phase(mains, FINAL_ROUNDS, share * new_moves)
        self.evaluate(stop)
        self._evaluator.measure(self._strategy(), self.games // 100, self.moves, last)

    def end_epoch(self) -> EpochMetrics:
        """What has happened since the last call."""
        self._read_losses()
        metrics, self._metrics = self._metrics, EpochMetrics()
        metrics.valid_loss = self._learners.validation_losses()
        return metrics

    def live_player(self) -> Player:
        """The first learner as it is now."""
        return NetworkPlayer(self._setup.game.spec, self._learners.policies[0])

    def is_finite(self) -> bool:
        """Whether every learner's weights are still numbers."""
        return self._learners.is_finite()

    def abandon_games(self) -> None:
        """After a failure, which may have come within a step."""
        self._sampler.abandon()

    def publish(self, moment: Moment) -> MetaStrategy:
        """Write the player that the evidence supports, and the league for readers."""
        strategy = self._strategy()
        self._snapshots.deliver(strategy, self._learners.policies[0] if self.is_finite() else None)
        self._setup.folder.write_league(self._league, strategy, moment, self._evaluator.repeats)
        return strategy

    def state(self) -> dict[str, Any]:
        return super().state() | {"unreported": self._matchmaker.unreported().table()}

    def restore(self, state: Mapping[str, Any]) -> None:
        finish_upgrade(state, self._learners.policies[0])
        super().restore(state)
        self._matchmaker.note([GameResults.from_table(state["unreported"])])
        self._learners.set_value_unit(self._value_scale or 1.0)

    def _advance(self, used: float) -> None:
        """Take in one rollout, and learn from the earlier ones meanwhile."""
        phase = (self.moves - self._phase_began) / self.phase_moves
        progress = self._latest = Progress(used, phase if self._evaluator.steers else used)
        losses = self._unread_losses
        with self._learners.updating(progress, losses):
            explore = self._setup.algorithm.exploration(progress)
            self._take_in(self._sampler.sample(explore, self._value_scale))
        if losses and (losses[0].is_cpu or len(losses) >= UNREAD_LOSSES):
            self._read_losses()

    def _advance_within_budget(self) -> bool:
        if (progress := self._progress()) < 1:
            self._advance(progress)
        return progress < 1

    def _take_in(self, rollout: Rollout) -> None:
        if rollout.value_scale and not self._value_scale:
            self._value_scale = rollout.value_scale
            self._learners.set_value_unit(rollout.value_scale)
        self._learners.observe(rollout.experience, rollout.moves)
        self.moves += rollout.moves
        self.diverged |= not math.isfinite(
            sum(rollout.metrics.q_value + rollout.metrics.bad_actions)
        )
        self._metrics.add(rollout.metrics)
        self._matchmaker.note(rollout.metrics.results)
        for lengths in rollout.metrics.lengths:
            self.games += len(lengths)
            weight = min(len(lengths) / self._setup.record.config.training.games_at_once, 1)
            self._recent_steps += weight * (float(lengths.mean()) - self._recent_steps)

    def _read_losses(self) -> None:
        if self._unread_losses:
            self._metrics.loss += (losses := torch.stack(self._unread_losses).tolist())
            self.diverged |= not math.isfinite(sum(losses))
            self._unread_losses.clear()

    def _end_phase(self, learners: list[int], rounds: int, extra_moves: float = 0) -> None:
        """Snapshot these learners, reset those that are due, and queue evaluation."""
        snapshots, record = [], self._setup.record
        for learner in sorted(learners, reverse=True):  # The first learner's is the newest.
            snapshots.append(snapshot := self._league.snapshot(learner, self.moves))
            stored = partial(self._setup.algorithm.snapshot, number=snapshot, progress=self._latest)
            self._snapshots.save(snapshot, [*map(stored, self._learners.policies[learner])])
            if self._league.resets(learner):
                self._learners.reset(learner)
                self._sampler.forget(learner)
        earned = record.config.league.evaluation * (self.moves - self._phase_began) + extra_moves
        self._phase_began = self.moves
        game_moves = self._recent_steps * record.mean_moves / record.mean_steps
        self._evaluator.enter(snapshots, earned, game_moves, rounds)

    def _strategy(self) -> MetaStrategy:
        """The evaluator's, unless that is about snapshots far older than the newest."""
        league, judged = self._league, self._evaluator.contenders
        mains = [id for id in league.ids("snapshot") if league.role_of(id).main]
        if self._setup.record.config.league.solver == "average":
            return time_average(league, mains)
        if judged and league.members[judged[-1]].moves >= 0.7 * league.members[-1].moves:
            return self._evaluator.strategy()
        return [(1.0, [mains[-1]] * league.payoffs.sides)] if mains else []

    def _play(self, schedule: Schedule, stop: Callable[[], bool]) -> Outcome | None:
        return self._sampler.play(schedule, stop, self._advance_within_budget)
