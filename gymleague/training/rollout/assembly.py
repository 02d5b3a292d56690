"""Builds the local or asynchronous sampler that a run's `Machine` calls for."""

import math
import time
from contextlib import ExitStack
from functools import partial

import numpy as np

from gymleague.errors import InputError
from gymleague.games.contract import GameBatch
from gymleague.games.sharded import open_games
from gymleague.parallel.calls import START_SECONDS
from gymleague.parallel.pool import BEAT_SECONDS, ProcessPool, WorkerPool
from gymleague.training.learners import LearnerGroup
from gymleague.training.rollout.actor import Actor, ActorSettings
from gymleague.training.rollout.async_sampler import AsyncSampler, warn_of_no_workers
from gymleague.training.rollout.matchmaker import Matchmaker
from gymleague.training.rollout.sampler import LocalSampler, Sampler
from gymleague.training.rollout.worker import RolloutWorker
from gymleague.training.setup.assembly import Setup
from gymleague.training.snapshots import SnapshotStore, on_the_cpu


def open_sampler(
    setup: Setup,
    settings: ActorSettings,
    learners: LearnerGroup,
    matchmaker: Matchmaker,
    snapshots: SnapshotStore,
    resources: ExitStack,
) -> Sampler:
    """Return the run's sampler. Its games and workers are closed with `resources`."""
    sampling, config = setup.machine.sampling, setup.record.config
    game = setup.game.bulk or setup.game

    def local(workers: int) -> LocalSampler:
        def open_batch() -> GameBatch:
            games = open_games(game, settings.games, workers, config.game.timeout)
            return resources.enter_context(games)

        opponents = snapshots.players(learners.policies[0])
        rng = np.random.default_rng([setup.record.seed, 1])
        actor = Actor(open_batch(), settings, learners.policies, opponents, matchmaker.lineups, rng)
        return LocalSampler(actor, open_batch, snapshots.players(), game.replayable)

    if not sampling.asynchronous:
        return local(setup.machine.workers)
    policies = [on_the_cpu(own) for own in learners.policies]
    worker = partial(RolloutWorker, game, settings, policies, snapshots.room)
    try:
        pool = resources.enter_context(_pool(setup, worker))
    except InputError as error:  # The game cannot be sent to a worker.
        if not sampling.learner_plays:
            raise
        warn_of_no_workers(error)
        return local(0)
    # If only workers play, wait here, so that their start does not use up the budget.
    while not sampling.learner_plays and not pool.started():
        time.sleep(BEAT_SECONDS)
    moves = min(setup.algorithm.plan.rollout_moves, config.training.epoch_moves / sampling.actors)
    own = local(0) if sampling.learner_plays else None
    return AsyncSampler(pool, math.ceil(moves), learners, matchmaker, snapshots, own)


def _pool(setup: Setup, worker: partial[RolloutWorker]) -> WorkerPool:
    workers, timeout = setup.machine.workers, setup.record.config.game.timeout
    if setup.machine.sampling.ray:
        from gymleague.parallel.ray_pool import RayPool  # An extra.

        return RayPool(worker, workers, timeout)
    # A compiled game's worker may have to compile a player in the middle of a call.
    return ProcessPool([worker] * workers, timeout + START_SECONDS * setup.game.compiled)
