"""DQN's learner, which schedules updates and builds their batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from gymleague.algorithms.contract import Learner, Update
from gymleague.algorithms.dqn.bodies import BoardBody
from gymleague.algorithms.dqn.double_dqn import DoubleDQN
from gymleague.algorithms.dqn.exploration import temperature_at
from gymleague.algorithms.dqn.fitter import PolicyFitter
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.algorithms.dqn.replay import fitting_batch, replay_buffers, replay_rows
from gymleague.algorithms.dqn.settings import DQNConfig, DQNSettings
from gymleague.algorithms.parts.trained_copy import TrainedCopy
from gymleague.algorithms.task import Progress
from gymleague.algorithms.trajectories import Experience
from gymleague.nn.optimizers import optimizer_for
from gymleague.nn.pattern_sharing import SharedSteps
from gymleague.replay.batches import MultiAgentBatch, SampleBatch
from gymleague.replay.mixin import MultiAgentMixInReplayBuffer
from gymleague.stateful import Stateful

WARM_UP_UPDATES = 32
FINAL_RATE_FRACTION = 0.02
"""The fraction of the initial learning rate to which it decays."""
MOST_VALIDATION_ROWS = 512


class DQNLearner(Stateful, Learner):
    """Trains a copy of each group's policy with a `DoubleDQN`, from that group's replay rows."""

    saved = ("_groups", "_replay", "_held_out", "_credit", "_unshared_moves")

    def __init__(self, policies: Sequence[QPolicy], config: DQNConfig, seed: int) -> None:
        self._policies, self._settings = policies, config.learner
        self._copies = [TrainedCopy(policy) for policy in policies]
        self._groups = [
            PolicyFitter(
                trained.module,
                self._settings.foresight,
                optimizer=partial(_optimizer, trained.module, self._settings),
                gamma=self._settings.gamma,
                loss=self._settings.loss,
                target_period=None,
                bf16=self._settings.precision == "bf16",
            )
            for trained in self._copies
        ]
        self._replay, self._held_out = replay_buffers(config, seed, self._groups[0].device)
        self._synced = [0] * len(policies)
        self._temperature = 0.0  # The softmax temperature of soft targets.
        # Where `samples_per_move` sets the pace: the rows that each group may still train on, and
        # the moves that will be shared among the groups when rows next come.
        self._credit, self._unshared_moves = [0.0] * len(policies), 0.0

    def observe(self, experience: Sequence[Experience], moves: float) -> None:
        counts = np.zeros(len(self._policies))
        for group, held_out, rows in experience:
            columns = replay_rows(rows, self._settings, self._policies[group])
            batch = MultiAgentBatch({str(group): SampleBatch(columns)})
            (self._held_out if held_out else self._replay).add(batch)
            counts[group] += len(rows.seat)
        self._unshared_moves += moves
        if experience and (per_move := self._settings.samples_per_move):
            earned = per_move * self._unshared_moves * counts / counts.sum()
            self._credit, self._unshared_moves = (self._credit + earned).tolist(), 0.0

    def updates(self, progress: Progress) -> Iterator[Update]:
        # Mixing delivers an average, whose last snapshots must adapt as fast as its first.
        decay = 1 if self._settings.mixing else max(1 - progress.schedule, FINAL_RATE_FRACTION)
        rate = self._settings.learning_rate * decay
        self._temperature = self._settings.soft * temperature_at(self._settings, progress.run)
        for group, dqn in enumerate(self._groups):
            while self._claim_update(group):
                batch = self._batch(self._replay, group, self._settings.batch_size)
                yield partial(_update, dqn, rate, *batch)

    def sync(self) -> None:
        period = self._settings.target_period
        for group, dqn in enumerate(self._groups):
            if dqn.updates // period > self._synced[group] // period:
                dqn.renew_target()
            if dqn.updates > self._synced[group]:
                self._copies[group].publish()
                self._synced[group] = dqn.updates

    def validation_losses(self) -> list[float]:
        losses, size = [], min(self._settings.batch_size, MOST_VALIDATION_ROWS)
        for group, dqn in enumerate(self._groups):
            if self._held_out.is_warm(str(group)):
                with torch.no_grad():
                    losses.append(float(dqn.loss(*self._batch(self._held_out, group, size))))
        return losses

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self._synced = [dqn.updates for dqn in self._groups]

    def _claim_update(self, group: int) -> bool:
        """Return whether a group's update is due, and if so deduct its cost from any credit."""
        size = self._settings.batch_size
        if not self._replay.is_warm(str(group)):
            self._credit[group] = 0
            return False
        if self._settings.samples_per_move is None:
            wanted = min(size * (1 - self._replay.replay_ratio), self._replay.capacity)
            return len(self._replay.stores[str(group)].fresh) >= wanted
        due = self._credit[group] >= size
        self._credit[group] -= size * due
        return due

    def _batch(
        self, buffer: MultiAgentMixInReplayBuffer, group: int, size: int
    ) -> tuple[dict[str, Any], torch.Tensor]:
        draw = buffer.draw(str(group), size, fill=True)
        rows, traced = buffer.stores[str(group)].rows, self._settings.trace is not None
        networks = self._groups[group], self._policies[group]
        return fitting_batch(rows, draw, traced, *networks, self._temperature)


def _optimizer(
    policy: QPolicy, settings: DQNSettings, parameters: Iterable[torch.Tensor]
) -> torch.optim.Optimizer:
    make = partial(
        optimizer_for(settings.optimizer, settings.batch_size), lr=settings.learning_rate
    )
    if not isinstance(policy.body, BoardBody):
        return make(parameters)
    shared = SharedSteps(policy.body.lines)
    optimizer = make([*parameters, shared.change])  # Checkpoints index parameters in this order.
    shared.attach(optimizer)
    return optimizer


def _update(
    dqn: DoubleDQN, rate: float, batch: Mapping[str, np.ndarray], targets: torch.Tensor
) -> torch.Tensor:
    # Warm up, since an optimizer's first steps are too large for an untrained network.
    for parameters in dqn.optimizer.param_groups:
        parameters["lr"] = rate * min((dqn.updates + 1) / WARM_UP_UPDATES, 1)
    return dqn.update(batch, targets)
