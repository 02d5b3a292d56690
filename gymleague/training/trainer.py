"""A league in training: one step at a time, with a state that can be saved between any two."""

import math
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from typing import Any, ClassVar

import torch

from gymleague.algorithms.contract import Policy
from gymleague.algorithms.task import Progress
from gymleague.arena.schedule import Outcome, Schedule
from gymleague.games.inspection.profile import BLANK_PICTURES
from gymleague.games.inspection.wrappers import REMEDY, running_wrappers
from gymleague.league.results import GameResults
from gymleague.league.selection import MetaStrategy, time_average
from gymleague.players.contract import Player
from gymleague.players.network import NetworkPlayer
from gymleague.stateful import Stateful
from gymleague.training.evaluator import Evaluator
from gymleague.training.exam import Exam
from gymleague.training.formats import finish_upgrade
from gymleague.training.learners import LearnerGroup
from gymleague.training.monitoring.evaluation import Evaluation
from gymleague.training.monitoring.metrics import EpochMetrics
from gymleague.training.monitoring.status import Moment
from gymleague.training.rollout.actor import ActorSettings, Rollout
from gymleague.training.rollout.assembly import open_sampler
from gymleague.training.rollout.clock import shows_the_step
from gymleague.training.rollout.matchmaker import Matchmaker
from gymleague.training.setup.assembly import Setup
from gymleague.training.snapshots import SnapshotStore

UNREAD_LOSSES = 64
"""The number of losses read from a GPU at a time, since each read waits for the device."""
FINAL_ROUNDS = 4
FINAL_MOVES_SHARE = 0.25
"""The final evaluation's budget of moves, as a fraction of all earlier evaluation."""
HEAD_START = 0.3
"""The progress at which schedules start after imitation, since the random actions and large steps
of a run's beginning would undo the copy."""


def _spent() -> float:
    return 1.0


class Trainer(Stateful):
    """Runs the league's cycle: sample games, update learners, take snapshots, evaluate them."""

    saved: ClassVar[tuple[str, ...]] = ("_learners", "_sampler", "_evaluator", "moves", "games")
    saved += ("phase_moves", "_phase_began", "_value_scale", "_recent_steps", "_examined")

    def __init__(self, setup: Setup, resources: ExitStack) -> None:
        for fault in running_wrappers(setup.game):
            warnings.warn(f"{setup.record.game}: {fault}; {REMEDY}", stacklevel=1)
        if setup.profile.blank:
            warnings.warn(f"{setup.record.game}: {BLANK_PICTURES}", stacklevel=1)
        self._league, self._metrics = setup.league, EpochMetrics()
        self.moves = self.games = self._phase_began = 0
        self.diverged = False
        """Whether a loss, a value or an action in this call was NaN or infinite."""
        self._recent_steps = setup.record.mean_steps
        self._latest = Progress(1.0, 1.0)
        self._unread_losses: list[torch.Tensor] = []
        self._resources = resources.enter_context(ExitStack())
        self._open(setup)

    def _open(self, setup: Setup) -> None:
        """Build all that depends on the algorithm and its settings."""
        self._setup, resources = setup, self._resources
        record, config, league = setup.record, setup.record.config, setup.league
        self.phase_moves, self._value_scale = config.league.phase_moves, record.value_scale
        self._progress: Callable[[], float] = _spent
        shares = [league.role_of(learner).games for learner in league.learners]
        thread = resources.enter_context(ThreadPoolExecutor(1)) if setup.machine.overlap else None
        self._learners = LearnerGroup(setup.algorithm, setup.policies, shares, record.seed, thread)
        self._learners.set_value_unit(self._value_scale or 1.0)
        self._snapshots = SnapshotStore(setup)
        self._matchmaker = Matchmaker(league, config.league.lineup)
        self._evaluator = Evaluator(setup, self._play)
        self.yardsticks = self._evaluator.yardsticks
        self._examined: dict[str, Any] | None = None  # The last exam's moves, player and result.
        training, recording = config.training, setup.algorithm.plan.recording
        timed = shows_the_step(setup.profile, setup.game.spec)
        actors = ActorSettings(
            training.games_at_once,
            record.sides,
            shares,
            training.opening,
            recording,
            timed,
            training.info_keys,
            (training.restraint, 2 * record.mean_steps) if training.restraint else None,
        )
        parts = self._learners, self._matchmaker, self._snapshots
        self._sampler = open_sampler(setup, actors, *parts, resources)

    def adopt(self, copies: list[Policy], moves: int) -> None:
        """Start from imitated policies that cost `moves`, and make them the first snapshot."""
        for learner in self._league.learners:
            if learner == 0 or not self._league.role_of(learner).reset:
                self._learners.adopt(learner, copies)
        self.moves += moves
        self._end_phase([0], 1, min(64 * self.game_moves, self.phase_moves))

    def learned(self) -> dict[str, Any]:
        """Return the learners' whole state, for `switch`."""
        return {"learners": self._learners.state(), "value_scale": self._value_scale}

    def switch(self, setup: Setup, learned: Mapping[str, Any]) -> None:
        """Go on by the algorithm and settings of `setup`, from what its own trainer `learned`.

        The earlier snapshots stay in the league, but are no longer candidates for delivery.
        """
        self._resources.close()
        self._open(setup)
        self._learners.restore(learned["learners"])
        self._value_scale = learned["value_scale"]
        self._learners.set_value_unit(self._value_scale or 1.0)
        self._end_phase([0], 1)

    def count(self, moves: int, games: int) -> None:
        """Charge the run for moves and games that scouts played."""
        self.moves, self.games = self.moves + moves, self.games + games
        self._phase_began += moves

    def appraise(self, seed: int, trained: int, seconds_left: Callable[[], float]) -> Evaluation:
        """Measure the latest snapshot in a game with one side, and take one if there is none.

        `seed` and the moves `trained` fix the deals and their number, as in a run's exam.
        """
        if not self._mains():
            self._end_phase([0], 1)
        self._progress, record = _spent, self._setup.record.model_copy(update={"seed": seed})
        exam = Exam(self._league, record, self._play, trained, self.game_moves, seconds_left)
        return exam.measure([(1.0, self._mains()[-1:])], 0.0, {})

    def has_started(self) -> bool:
        """Return whether the workers, if there are any, have finished starting."""
        return self._sampler.has_started()

    def step(self, progress: float) -> None:
        """Collect one rollout, run the due updates, and end the phase if it is over."""
        self._advance(progress)
        if self.moves - self._phase_began >= self.phase_moves and self.is_finite():
            self._matchmaker.report()
            self._end_phase(self._league.end_phase(), rounds=1 + self._evaluator.steers)

    def evaluate(self, stop: Callable[[], bool], progress: Callable[[], float] = _spent) -> None:
        """Play the queued evaluation, and then draw new opponents from its results.

        Rollout workers keep playing training games meanwhile, until `progress()` reaches 1.
        """
        # A best response cannot train until the mixture that it responds to is known.
        self._progress = _spent if self._evaluator.steers else progress
        if self._evaluator.work(stop, self.moves, self.phase_moves):
            self._sampler.redraw()

    def finish(
        self,
        new_moves: int,
        stop: Callable[[], bool],
        seconds_left: Callable[[], float],
        moves_per_second: float,
    ) -> None:
        """Evaluate the final snapshots until `stop()`, then hold the exam in `seconds_left()`."""
        league = self._league
        if max(member.moves for member in league.members) < self.moves and self.is_finite():
            share = self._setup.record.config.league.evaluation * FINAL_MOVES_SHARE
            mains = [learner for learner in league.learners if league.role_of(learner).main]
            self._end_phase(mains, FINAL_ROUNDS, share * new_moves)
        self.evaluate(stop)
        self._examined = None
        if not (strategy := self._strategy()):
            return
        record, temperature = self._setup.record, 0.0
        exam = Exam(
            league, record, self._play, self.moves, self.game_moves, seconds_left, moves_per_second
        )
        # A mixture is chosen to be hard to exploit, which no match against a few rivals shows.
        members = {id for _, ids in strategy for id in ids}
        if len(members) == 1 and record.config.league.evaluation:
            own = {*self._evaluator.contenders, *self._mains()[-1:]} - {*league.ids("guest")}
            copied = self._mains()[:1] if record.imitation else []  # Self-play may not beat it yet.
            rivals = [*sorted(own - {*copied}), *copied]
            training = self._setup.algorithm.plan.temperature, self._last_returns()
            champion, temperature = exam.choose(members.pop(), rivals, *training)
            strategy = [(1.0, [champion] * len(record.sides))]
        evaluation = asdict(exam.measure(strategy, temperature, self.yardsticks.costs()))
        self._examined = {"moves": self.moves, "strategy": strategy, "evaluation": evaluation}

    def drop_exam(self) -> None:
        """Discard the exam's choice and result, since a signal has cut it short."""
        self._examined = None

    @property
    def evaluation(self) -> Evaluation | None:
        """The result of the exam; None unless it was held after the last training move."""
        if self._examined and self._examined["moves"] == self.moves:
            return Evaluation.from_json(self._examined["evaluation"])
        return None

    @property
    def game_moves(self) -> float:
        """The mean number of moves in the latest training games."""
        return self._recent_steps * self._setup.record.mean_moves / self._setup.record.mean_steps

    def end_epoch(self) -> EpochMetrics:
        """Return the metrics gathered since the last call, and start new ones."""
        self._read_losses()
        metrics, self._metrics = self._metrics, EpochMetrics()
        metrics.valid_loss = self._learners.validation_losses()
        return metrics

    def live_player(self) -> Player:
        """Return a player that uses the first learner's current weights."""
        return NetworkPlayer(self._setup.game.spec, self._learners.policies[0])

    def is_finite(self) -> bool:
        """Return whether every learner's weights are finite."""
        return self._learners.is_finite()

    def abandon_games(self) -> None:
        """Drop the games under way, since a failure may have left them in the middle of a step."""
        self._sampler.abandon()

    def publish(self, moment: Moment) -> MetaStrategy:
        """Write the delivered player and the league file, and return the delivered mixture."""
        strategy, evaluation = self._strategy(), self.evaluation
        live = self._learners.policies[0] if self.is_finite() else None
        self._snapshots.deliver(strategy, evaluation.temperature if evaluation else 0.0, live)
        repeats = self._evaluator.repeats
        self._setup.folder.write_league(self._league, strategy, moment, repeats, evaluation)
        return strategy

    def state(self) -> dict[str, Any]:
        unreported, layout = (
            self._matchmaker.unreported().table(),
            self._setup.algorithm.task.layout,
        )
        return super().state() | {"unreported": unreported, "layout": layout and asdict(layout)}

    def restore(self, state: Mapping[str, Any]) -> None:
        finish_upgrade(state, self._learners.policies[0])
        super().restore(state)
        self._matchmaker.note([GameResults.from_table(state["unreported"])])
        self._learners.set_value_unit(self._value_scale or 1.0)

    def _advance(self, used: float) -> None:
        """Collect one rollout, while the learners update on earlier ones."""
        phase = (self.moves - self._phase_began) / self.phase_moves
        if self._setup.record.imitate is not None:
            used = HEAD_START + (1 - HEAD_START) * used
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
        self._evaluator.enter(snapshots, earned, self.game_moves, rounds)

    def _last_returns(self) -> list[float]:
        """Return the mean returns of the last third of the epochs, in a game with one side."""
        lines = self._setup.folder.metrics() if len(self._setup.record.sides) == 1 else []
        returns = [line["mean_return"] for line in lines[2 * len(lines) // 3 :]]
        return [mean for mean in returns if mean is not None]

    def _mains(self) -> list[int]:
        return [id for id in self._league.ids("snapshot") if self._league.role_of(id).main]

    def _strategy(self) -> MetaStrategy:
        """Return the mixture to deliver, or the newest snapshot if evaluation lags far behind."""
        if self._examined and self.evaluation:
            return list(map(tuple, self._examined["strategy"]))
        league, contenders, mains = self._league, self._evaluator.contenders, self._mains()
        if self._setup.record.config.league.solver == "average":
            return time_average(league, mains)
        newest = max(member.moves for member in league.members)
        if contenders and league.members[contenders[-1]].moves >= 0.7 * newest:
            strategy = self._evaluator.strategy()
            rising = strategy == [(1.0, [contenders[-1]] * league.payoffs.sides)]
            # Later snapshots were not evaluated, but nothing speaks against them.
            if not (rising and self._setup.record.config.league.solver == "returns"):
                return strategy
        return [(1.0, [mains[-1]] * league.payoffs.sides)] if mains else []

    def _play(self, schedule: Schedule, stop: Callable[[], bool]) -> Outcome | None:
        return self._sampler.play(schedule, stop, self._advance_within_budget)
