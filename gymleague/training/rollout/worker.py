"""The worker of an `AsyncSampler`: an `Actor` that is sent its weights and opponents."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch

from gymleague.algorithms.contract import Policy
from gymleague.algorithms.trajectories import Experience, Trajectories
from gymleague.arena.schedule import Outcome, Schedule, play_in_steps
from gymleague.games.contract import Game, GameBatch
from gymleague.nn.arrays import as_tensors
from gymleague.nn.inference import drop_slow_bf16
from gymleague.parallel.jobs import for_a_slice
from gymleague.parallel.object_cache import CacheUpdate
from gymleague.training.rollout.actor import Actor, ActorSettings, Rollout
from gymleague.training.rollout.matchmaker import Lineups
from gymleague.training.snapshots import Frozen, players_from

ROLLOUT_SECONDS = 0.25


@dataclass(frozen=True)
class RolloutRequest:
    """The weights, opponents and settings with which a worker plays one rollout."""

    weights: list[list[dict[str, np.ndarray]]] | None
    """The weights by learner and group, or None if the worker already has this version."""
    restarted: list[int]
    """The learners that have been reset since the worker's last request."""
    lineups: Lineups
    opponents: CacheUpdate
    explore: Mapping[str, Any]
    value_scale: float
    moves: int
    """The number of moves after which the rollout ends, unless its time is up first."""


class RolloutWorker:
    """Plays training games and evaluation games on one core."""

    def __init__(
        self, game: Game, settings: ActorSettings, policies: list[list[Policy]], room: int
    ) -> None:
        torch.set_num_threads(1)
        drop_slow_bf16(policy for own in policies for policy in own)
        self._resources, self._policies = ExitStack(), policies
        self._frozen: dict[int, Frozen] = {}
        self._lineups: Lineups = []

        def open_games() -> GameBatch:
            return self._resources.enter_context(game.open(settings.games))

        opponents = players_from(self._frozen.__getitem__, game.spec, room, policies[0])
        rng = np.random.default_rng()  # Unseeded, since the workers' timing is not reproducible.
        games, first = open_games(), np.zeros(1, np.int64)
        games.reset(first, first)  # A game that cannot be made here fails the worker's start.
        self._actor = Actor(games, settings, policies, opponents, lambda: self._lineups, rng)
        self._evaluation_games = cache(open_games)
        self._evaluated = players_from(self._frozen.__getitem__, game.spec, room)
        self._steps: Iterator[Outcome | None] = iter(())

    def sample(self, request: RolloutRequest) -> Rollout:
        """Continue the training games, and return one rollout."""
        self._apply(request)
        rollout, until = Rollout(request.value_scale), time.monotonic() + ROLLOUT_SECONDS
        while rollout.moves < request.moves and time.monotonic() < until:
            self._actor.step(request.explore, rollout)
        rollout.experience = {id: _joined(batches) for id, batches in rollout.experience.items()}
        return rollout

    def work(
        self, schedule: Schedule | None = None, players: CacheUpdate | None = None
    ) -> Outcome | None:
        """Start or continue an evaluation schedule. Return None while it is unfinished."""
        if schedule and players:
            players.apply(self._frozen)
            self._steps = play_in_steps(self._evaluation_games(), self._evaluated, schedule)
        return for_a_slice(self._steps)

    def close(self) -> None:
        self._resources.close()

    def _apply(self, request: RolloutRequest) -> None:
        for policies, states in zip(self._policies, request.weights or [], strict=False):
            for policy, state in zip(policies, states, strict=True):
                policy.load_state_dict(as_tensors(state))
        for learner in request.restarted:
            self._actor.forget(learner)
        request.opponents.apply(self._frozen)
        self._lineups = request.lineups
        self._actor.redraw()


def _joined(batches: list[Experience]) -> list[Experience]:
    """Concatenate experience by group and held-out flag, which saves the learner work."""
    alike: dict[tuple[int, bool], list[Trajectories]] = {}
    for group, held_out, rows in batches:
        alike.setdefault((group, held_out), []).append(rows)
    return [Experience(*key, Trajectories.joined(parts)) for key, parts in alike.items()]
