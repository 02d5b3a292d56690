"""Double DQN for a `QPolicy`, which computes only the values that an update needs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from gymleague.algorithms.dqn.double_dqn import DoubleDQN
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.nn.inference import to_device


class PolicyFitter(DoubleDQN):
    """Also fits the other sides' values, if a batch has their returns as `others` ([N, S - 1]).

    A NaN there leaves that value alone. With `later` observations ([N, H, D]), the error in
    predicting their boards is added to the loss, times `foresight`.
    """

    online: QPolicy

    def __init__(self, network: QPolicy, foresight: float, **options: Any) -> None:
        super().__init__(network, **options)
        self.foresight = foresight

    def _losses(self, columns: Mapping[str, np.ndarray], targets: torch.Tensor) -> torch.Tensor:
        actions = to_device(columns["action"], self.device).long()[:, None]
        wanted = targets[:, None]
        if "others" in columns:
            extra = self.online.actions + torch.arange(self.online.other_sides, device=self.device)
            actions = torch.cat([actions, extra.expand(len(actions), -1)], dim=1)
            wanted = torch.cat([wanted, to_device(columns["others"], self.device)], dim=1)
        states, seats = self._inputs(columns, "state")
        later = to_device(columns["later"], self.device) if "later" in columns else None
        values, surprise = self.online.fitted(states, seats, actions, later)
        wanted = torch.where(
            wanted.isnan() & (actions >= self.online.actions), values.detach(), wanted
        )
        return self._loss(values, wanted).mean(dim=1) + self.foresight * surprise

    def _next_values(self, network: Any, columns: Mapping[str, np.ndarray]) -> torch.Tensor:
        masks = to_device(columns["next_mask"], self.device)
        outputs = network.infer(*self._inputs(columns, "next_state"), masks, self.bf16)
        return outputs[:, : network.actions]
