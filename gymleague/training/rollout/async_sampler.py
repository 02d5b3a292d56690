"""The sampler that collects rollouts asynchronously from a pool of `RolloutWorker`s."""

import warnings
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gymleague.arena.schedule import Outcome, Schedule
from gymleague.errors import GameError
from gymleague.parallel.jobs import SharedJobs
from gymleague.parallel.object_cache import CacheUpdate, ObjectCache
from gymleague.parallel.pool import WORKER_DIED, WorkerPool
from gymleague.parallel.worker import split_evenly
from gymleague.training.learners import LearnerGroup, Version
from gymleague.training.rollout.actor import Rollout
from gymleague.training.rollout.matchmaker import Matchmaker
from gymleague.training.rollout.sampler import LocalSampler, Sampler
from gymleague.training.rollout.worker import RolloutRequest
from gymleague.training.snapshots import SnapshotStore

QUEUE_PER_WORKER = 4
"""The number of rollouts per worker that may queue up while the learner waits for an evaluation."""


def warn_of_no_workers(error: Exception) -> None:
    """Warn that automatically chosen workers could not start, and that training goes on here."""
    warnings.warn(f"training goes on without workers, since {error}", stacklevel=1)


class AsyncSampler(Sampler):
    """Requests rollouts of about `moves` moves from workers, one request per worker at a time.

    A game counts once the rollout in which it ended has arrived, so a dead worker's games are lost.
    With an `own` sampler, this process plays whenever it would wait, as while workers start.
    """

    def __init__(
        self,
        pool: WorkerPool,
        moves: int,
        learners: LearnerGroup,
        matchmaker: Matchmaker,
        snapshots: SnapshotStore,
        own: LocalSampler | None = None,
    ) -> None:
        self._pool, self._moves, self._own = pool, moves, own
        self._failed_to_start = False
        self._learners, self._matchmaker = learners, matchmaker
        self._sent = ObjectCache(snapshots.portable, snapshots.room)
        self._versions: dict[int, Version] = {}
        self._rollouts: deque[tuple[Rollout, Version]] = deque()
        self._evaluation = self._jobs([])
        self._explore: Mapping[str, Any] | None = None
        self._value_scale = 0.0
        self._local_games: Mapping[str, Any] | None = None

    def sample(self, explore: Mapping[str, Any], value_scale: float) -> Rollout:
        self._explore, self._value_scale = explore, value_scale
        if not self._rollouts and self._has_workers():
            self._exchange(wait=not self._own)
        if not self._rollouts:
            return self._own.sample(explore, value_scale) if self._own else Rollout(value_scale)
        (rollout, then), now = self._rollouts.popleft(), self._learners.version()
        rollout.metrics.staleness.append(now.updates[0] - then.updates[0])
        # A worker may have set a scale of its own, from its first reward.
        same_units = not value_scale or rollout.value_scale in (0, value_scale)
        rollout.experience = {
            learner: batches
            for learner, batches in rollout.experience.items()
            if same_units and now.restarts[learner] == then.restarts[learner]
        }
        return rollout

    def play(
        self, schedule: Schedule, stop: Callable[[], bool], learn: Callable[[], bool]
    ) -> Outcome | None:
        if self._own and not self._has_workers():
            return self._own.play(schedule, stop, learn)
        # A learner that has to wait for the outcome may as well play a part of the games.
        own = self._own if self._own and len(schedule.seeds) > 1 and not learn() else None
        rows = split_evenly(max(len(schedule.seeds), 1), self._pool.size + bool(own))
        parts, outcomes = [schedule.part(some) for some in rows], []
        self._evaluation = jobs = self._jobs(parts[:-1] if own else parts)

        def serve_workers() -> bool:
            self._exchange(wait=False)
            return stop()

        if own and (outcome := own.play(parts[-1], serve_workers, learn)):
            outcomes.append(outcome)
        while jobs and not stop():
            if not ((self._rollouts or self._own) and learn()):
                self._exchange(wait=True)
        self._evaluation, outcomes = self._jobs([]), [*jobs.results(), *outcomes]
        return Outcome.joined(outcomes) if len(outcomes) == len(parts) else None

    def has_started(self) -> bool:
        return self._has_workers() or self._failed_to_start

    def redraw(self) -> None:
        if self._own:
            self._own.redraw()

    def forget(self, learner: int) -> None:
        if self._own:
            self._own.forget(learner)

    def abandon(self) -> None:
        if self._own:
            self._own.abandon()

    def state(self) -> Mapping[str, Any] | None:
        # Without a local sampler, the games under way are kept for a later call that has one.
        return self._own.state() if self._own else self._local_games

    def restore(self, state: Mapping[str, Any] | None) -> None:
        if self._own:
            self._own.restore(state)
        else:
            self._local_games = state

    def _has_workers(self) -> bool:
        try:
            return not self._own or (not self._failed_to_start and self._pool.started())
        except GameError as error:
            self._failed_to_start = True
            self._pool.close()
            warn_of_no_workers(error)
            return False

    def _jobs(self, schedules: list[Schedule]) -> SharedJobs[Schedule]:
        def players(worker: int, schedule: Schedule) -> CacheUpdate:
            return self._sent.update_for(worker, np.unique(schedule.seating).tolist())

        return SharedJobs(self._pool, schedules, players)

    def _exchange(self, wait: bool) -> None:
        self._assign_work()
        if (wait or self._pool.answered()) and (received := self._pool.receive()):
            self._take_in(*received)
            self._assign_work()

    def _assign_work(self) -> None:
        for worker in self._pool.idle():
            if self._evaluation.offer(worker) or self._explore is None:
                continue
            room = (QUEUE_PER_WORKER if self._evaluation else 1) * self._pool.size + 1
            if len(self._rollouts) < room:
                self._pool.send(worker, "sample", self._request(worker, self._explore))

    def _take_in(self, worker: int, answer: Any) -> None:
        if answer is WORKER_DIED:
            self._sent.forget(worker)
            self._versions.pop(worker, None)
        if isinstance(answer, Rollout):
            self._rollouts.append((answer, self._versions[worker]))
        elif worker in self._evaluation.running:  # Else its evaluation was given up.
            self._evaluation.hear(worker, answer)

    def _request(self, worker: int, explore: Mapping[str, Any]) -> RolloutRequest:
        then, now = self._versions.get(worker), self._learners.version()
        self._versions[worker] = now
        before, lineups = (then or now).restarts, self._matchmaker.lineups()
        frozen = {id for ids, _ in lineups for id in ids.tolist() if id >= len(before)}
        return RolloutRequest(
            weights=None if then == now else self._learners.weights(),
            restarted=[id for id, count in enumerate(now.restarts) if count != before[id]],
            lineups=lineups,
            opponents=self._sent.update_for(worker, frozen),
            explore=explore,
            value_scale=self._value_scale,
            moves=self._moves,
        )
