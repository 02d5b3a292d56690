"""PPO's learner (Schulman et al. 2017). `GroupLearner.update` is the whole update, in order."""

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from gymleague.algorithms.contract import Learner, Update
from gymleague.algorithms.ppo.advantages import advantages
from gymleague.algorithms.ppo.annealing import Annealed, annealed_at
from gymleague.algorithms.ppo.batches import Batch, Minibatch
from gymleague.algorithms.ppo.distributions import MAX_LOG_STD, Distribution
from gymleague.algorithms.ppo.networks import Critic, mlp
from gymleague.algorithms.ppo.policy import ActorCritic
from gymleague.algorithms.ppo.settings import PPOConfig
from gymleague.algorithms.task import Progress
from gymleague.algorithms.trajectories import Experience, Trajectories
from gymleague.nn.arrays import as_arrays, as_tensors
from gymleague.nn.inference import to_device
from gymleague.nn.optimizers import optimizer_for, optimizer_state, restore_optimizer
from gymleague.nn.torsos import seeded
from gymleague.stateful import Stateful

WARM_UP_STEPS = 12
"""The number of gradient steps over which the learning rate rises from 0."""
MAX_GRAD_NORM = 1.0
MAX_IMPORTANCE_WEIGHT = 2.0
OVERSHOOT_WEIGHT = 0.01
MAX_LOG_STD_RISE = 0.05
MAX_MEAN_LOG_RATIO = 5.0
"""The mean absolute log-ratio above which an update is rolled back. It is usually below 0.3."""


class Targets(NamedTuple):
    """The fixed quantities in the loss of a minibatch of N rows."""

    advantage: torch.Tensor  # [N] float32
    returns: torch.Tensor  # [N] float32
    old_log_prob: torch.Tensor  # [N] float32, under the policy before this update


class GroupLearner:
    """Trains one policy in place. `central_width` is the size of a central critic's extra input."""

    def __init__(
        self, policy: ActorCritic, config: PPOConfig, central_width: int, seed: int
    ) -> None:
        self._policy, self._config, self._device = policy, config, policy.value_unit.device
        with seeded(seed):
            inputs = policy.feature_width + central_width
            body = partial(mlp, inputs, config.learner.hidden, 1, last_gain=0.3)
            self._critic = policy.critic or Critic(body(), central_width).to(self._device)
        self._networks = nn.ModuleList([policy, self._critic])
        self._parameters = [weights for weights in self._networks.parameters() if weights.numel()]
        self._optimizer, self._steps = self._new_optimizer(), 0
        self._rng = np.random.default_rng(seed)
        self.validation_loss: float | None = None
        """The critic's relative loss on the latest rollout, before it was trained on it."""

    def update(self, trajectories: Trajectories, schedule: Annealed) -> torch.Tensor:
        """Run PPO's epochs on one rollout. Return the value loss, relative to the returns' size."""
        settings, batch = self._config.learner, Batch(trajectories, self._policy)
        rows, last_good = batch.rows, copy.deepcopy(self._networks.state_dict())
        trainable = to_device(rows.trainable, self._device)

        # Estimate and normalise the advantages.
        if "central" in rows.extras:
            self._critic.view_scale.update(to_device(rows.extras["central"], self._device))
        with torch.no_grad():
            evaluated = map(self._evaluate_actions, batch.in_order(4 * settings.batch_size))
            values, old_log_prob = map(torch.cat, zip(*evaluated, strict=True))
        ends = rows.terminal, rows.bootstrap
        estimates = advantages(
            rows.reward, values.numpy(force=True), *ends, settings.gamma, settings.trace
        )
        advantage = to_device(estimates, self._device)
        returns = values + advantage
        size = 1 + float(returns[trainable].square().mean())
        self.validation_loss = float(advantage[trainable].square().mean()) / size
        self._critic.rescale(returns[trainable])
        std, mean = torch.std_mean(advantage[trainable], correction=0)
        advantage = (advantage - mean) / (std + 1e-6)

        # A worker may have played older weights. Their rows are weighted to match, and the ratios
        # below are to the policy as it stands (Hilton et al. 2022).
        behaviour_log_prob = to_device(rows.extras["log_probability"], self._device)
        advantage *= (old_log_prob - behaviour_log_prob).exp().clamp(max=MAX_IMPORTANCE_WEIGHT)

        # Optimise the clipped surrogate objective and the value loss.
        losses, log_std = [], self._policy.head.log_std.detach()
        # A new budget or phase lifts the floor. Approach it slowly, or the update is rolled back.
        floor = (log_std + MAX_LOG_STD_RISE).clamp(max=schedule.min_log_std)
        for _ in range(self._config.ppo.epochs):
            for part in batch.shuffled(settings.batch_size, self._rng):
                targets = Targets(advantage[part.rows], returns[part.rows], old_log_prob[part.rows])
                loss, drift = self._step(part, targets, schedule)
                if not (drift < MAX_MEAN_LOG_RATIO and math.isfinite(loss)):
                    return self._roll_back(last_good)
                log_std.clamp_(min=floor).clamp_(max=MAX_LOG_STD)
                losses.append(loss)

        # Update the input normalisation last, so that training saw inputs as acting did.
        if scale := self._policy.input_scale:
            seen = (to_device(column, self._device) for column in (rows.observation, rows.seat))
            scale.update(self._policy.inputs(*seen))
        if not all(bool(weights.isfinite().all()) for weights in self._parameters):
            return self._roll_back(last_good)
        return torch.tensor(sum(losses) / len(losses) / size)

    def _step(self, part: Minibatch, targets: Targets, schedule: Annealed) -> tuple[float, float]:
        """Take one gradient step. Return the value loss and the mean absolute log-ratio."""
        policy, critic, clip = self._policy, self._critic, self._config.ppo.clip
        advantage, returns, old_log_prob = targets
        features, distribution = self._forward(part)
        log_ratio = distribution.log_prob(part.sample) - old_log_prob
        ratio = log_ratio.clamp(max=3).exp()
        surrogate = torch.min(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()
        value_loss = (critic(features, part.central) - returns).square().mean()
        loss = (
            value_loss * critic.return_scale.gain[0] ** 2 / 2
            - surrogate
            - schedule.entropy * distribution.entropy()
            + OVERSHOOT_WEIGHT * distribution.overshoot(policy.head.bounded)
        )
        self._optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, MAX_GRAD_NORM, foreach=True)
        self._steps += 1
        for group in self._optimizer.param_groups:
            group["lr"] = schedule.learning_rate * min(self._steps / WARM_UP_STEPS, 1)
        self._optimizer.step()
        return float(value_loss.detach()), float(log_ratio.detach().abs().mean())

    def _evaluate_actions(self, part: Minibatch) -> tuple[torch.Tensor, torch.Tensor]:
        """Return each row's value, and the log-probability of its action."""
        features, distribution = self._forward(part)
        return self._critic(features, part.central), distribution.log_prob(part.sample)

    def _forward(self, part: Minibatch) -> tuple[torch.Tensor, Distribution]:
        policy = self._policy
        features, _ = policy.features(part.inputs, part.starts)
        return features, policy.head(policy.actor(features).float(), part.inputs.masks)

    def _roll_back(self, last_good: Mapping[str, torch.Tensor]) -> torch.Tensor:
        """Undo the update, and return an infinite loss, whose alarm stops the run."""
        self._networks.load_state_dict(last_good)
        self._optimizer, self._steps = self._new_optimizer(), 0
        return torch.tensor(math.inf)

    def _new_optimizer(self) -> torch.optim.Optimizer:
        settings = self._config.learner
        optimizer = optimizer_for(settings.optimizer, settings.batch_size)
        return optimizer(self._parameters, lr=settings.learning_rate)

    def state(self) -> dict[str, Any]:
        """Return the state of the critic, the optimizer and the minibatch shuffling."""
        return {
            "critic": as_arrays(self._critic.state_dict()),
            "optimizer": optimizer_state(self._optimizer),
            "steps": self._steps,
            "rng": self._rng.bit_generator.state,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        """Restore what `state` returned."""
        self._critic.load_state_dict(as_tensors(state["critic"]))
        restore_optimizer(self._optimizer, state["optimizer"])
        self._steps, self._rng.bit_generator.state = state["steps"], state["rng"]


class PPOLearner(Stateful, Learner):
    """Gathers a rollout, and then has each group of seats learn from its own part of it."""

    saved = ("_groups", "_transitions")

    def __init__(
        self, policies: Sequence[ActorCritic], config: PPOConfig, central_width: int, seed: int
    ) -> None:
        self._config = config
        self._groups = [GroupLearner(policy, config, central_width, seed) for policy in policies]
        self._gathered: list[list[Trajectories]] = [[] for _ in policies]
        self._transitions = 0

    def observe(self, experience: Sequence[Experience], moves: float) -> None:
        for group, _, rows in experience:
            self._gathered[group].append(rows)
            self._transitions += int(rows.trainable.sum())

    def updates(self, progress: Progress) -> Iterator[Update]:
        if self._transitions < self._config.ppo.rollout:
            return
        gathered, self._gathered, self._transitions = self._gathered, [[] for _ in self._groups], 0
        schedule = annealed_at(self._config, progress)
        for group, parts in zip(self._groups, gathered, strict=True):
            if parts:
                yield partial(group.update, Trajectories.joined(parts), schedule)

    def validation_losses(self) -> list[float]:
        return [loss for group in self._groups if (loss := group.validation_loss) is not None]

    def state(self) -> dict[str, Any]:
        joined = [[Trajectories.joined(one)._asdict()] if one else [] for one in self._gathered]
        return super().state() | {"gathered": joined}

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self._gathered = [[Trajectories(**part) for part in parts] for parts in state["gathered"]]
