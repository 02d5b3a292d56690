"""The Double DQN learner."""

import copy
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Literal

import numpy as np
import torch
from torch import nn

from gymleague.algorithms.dqn.targets import double_q_targets
from gymleague.errors import unknown
from gymleague.nn.arrays import as_arrays, as_tensors
from gymleague.nn.inference import infer, precision_for, to_device
from gymleague.nn.optimizers import OPTIMIZERS, OptimizerName, optimizer_state, restore_optimizer
from gymleague.replay.fifo import Transitions

LossName = Literal["mse", "huber"]
OptimizerFactory = Callable[[Iterable[nn.Parameter]], torch.optim.Optimizer]
Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
Batch = Mapping[str, np.ndarray] | Transitions

LOSSES: dict[str, Loss] = {
    "mse": partial(nn.functional.mse_loss, reduction="none"),
    "huber": partial(nn.functional.huber_loss, reduction="none"),
}


class DoubleDQN:
    """Fits a network's Q-value of the action taken, with a target network that lags behind.

    A batch has the columns `state`, `action`, `reward` and `next_state`. It may have `terminated`
    (else `done`) or `discount` (in place of `gamma`), `next_mask` (legal actions) and `weight` (0
    for padding). With a `seat` column the network is called as `network(state, seat)`, on states
    as they are stored.

    `optimizer` is a name, or makes one from the parameters. `loss` is a name, or gives the loss of
    each value and target. The target network is renewed every `target_period` updates,
    or with None, when you call `renew_target`.
    """

    def __init__(
        self,
        network: nn.Module,
        *,
        gamma: float = 0.99,
        learning_rate: float = 1e-3,
        optimizer: OptimizerName | OptimizerFactory = "adam",
        loss: LossName | Loss = "mse",
        target_period: int | None = 100,
        bf16: bool = False,
    ) -> None:
        for kind, choice, known in (("optimizer", optimizer, OPTIMIZERS), ("loss", loss, LOSSES)):
            if isinstance(choice, str) and choice not in known:
                raise unknown(kind, choice, known)
        if isinstance(optimizer, str):
            optimizer = partial(OPTIMIZERS[optimizer], lr=learning_rate)
        self.online = network.eval()
        self.target = copy.deepcopy(network).requires_grad_(False)
        self.optimizer = optimizer(network.parameters())
        self.gamma, self.target_period, self.bf16 = gamma, target_period, bf16
        self.updates = 0
        self.device = next(network.parameters()).device
        self._loss = LOSSES[loss] if isinstance(loss, str) else loss

    def targets(
        self, batch: Batch, online: nn.Module | None = None, temperature: float = 0.0
    ) -> torch.Tensor:
        """Return the Double DQN target of each row: [N] float32.

        `online` may be a copy of the online network, for use while another thread updates that.
        With a `temperature`, the target is the expectation under the softmax of the online values.
        """
        columns = _columns(batch)
        reward = self._floats(columns["reward"])
        if "discount" in columns:
            discount = self._floats(columns["discount"])
        else:
            terminal = columns.get("terminated", columns.get("done", np.zeros(len(reward))))
            discount = self.gamma * (1 - self._floats(terminal))
        mask = columns.get("next_mask")
        return double_q_targets(
            reward,
            discount,
            self._next_values(self.online if online is None else online, columns),
            self._next_values(self.target, columns),
            None if mask is None else to_device(mask, self.device).bool(),
            temperature,
        )

    def loss(self, batch: Batch, targets: torch.Tensor | None = None) -> torch.Tensor:
        """Return the mean loss over rows that are not padding. `targets` replace Double DQN's."""
        columns = _columns(batch)
        if targets is None:
            targets = self.targets(columns)
        with precision_for(self.device, self.bf16):
            losses = self._losses(columns, targets)
        if losses.shape != targets.shape:
            raise ValueError("the loss must give one value per row; use reduction='none'")
        if "weight" not in columns:
            return losses.mean()
        return losses @ self._floats(columns["weight"] / max(columns["weight"].sum(), 1e-12))

    def update(self, batch: Batch, targets: torch.Tensor | None = None) -> torch.Tensor:
        """Take one optimizer step on a batch, and return its loss."""
        if targets is None:
            targets = self.targets(batch)
        self.online.train()
        loss = self.loss(batch, targets)
        self.online.eval()
        loss.backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.updates += 1
        if self.target_period and self.updates % self.target_period == 0:
            self.renew_target()
        return loss.detach()

    def renew_target(self) -> None:
        """Copy the online network into the target network."""
        self.target.load_state_dict(self.online.state_dict())

    def state(self) -> dict[str, Any]:
        """Return both networks and the optimizer's state, as NumPy arrays."""
        return {
            "online": as_arrays(self.online.state_dict()),
            "target": as_arrays(self.target.state_dict()),
            "optimizer": optimizer_state(self.optimizer),
            "updates": self.updates,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        """Restore what `state` returned, on this learner's device."""
        self.online.load_state_dict(as_tensors(state["online"]))
        self.target.load_state_dict(as_tensors(state["target"]))
        restore_optimizer(self.optimizer, state["optimizer"])
        self.updates = state["updates"]

    def _losses(self, columns: Mapping[str, np.ndarray], targets: torch.Tensor) -> torch.Tensor:
        values = self.online(*self._inputs(columns, "state")).float()
        actions = to_device(columns["action"], self.device).long().reshape(-1, 1)
        return self._loss(values.gather(1, actions).squeeze(1), targets)

    def _next_values(self, network: nn.Module, columns: Mapping[str, np.ndarray]) -> torch.Tensor:
        return infer(network, *self._inputs(columns, "next_state"), bf16=self.bf16)

    def _inputs(self, columns: Mapping[str, np.ndarray], name: str) -> tuple[torch.Tensor, ...]:
        states = to_device(columns[name], self.device)
        if "seat" in columns:
            return states, to_device(columns["seat"], self.device).long()
        return (states.float(),)

    def _floats(self, column: np.ndarray) -> torch.Tensor:
        return to_device(column.astype(np.float32, copy=False).reshape(-1), self.device)


def _columns(batch: Batch) -> Mapping[str, np.ndarray]:
    return batch.columns if isinstance(batch, Transitions) else batch
