"""A perturbation of Q-values by which greedy snapshots average to the softmax that was trained.

A snapshot samples an action from the softmax and raises its value above the rest. The sample is a
function of the observation and the snapshot's number, so each snapshot is deterministic. Across
snapshots the samples form a low-discrepancy sequence, so few snapshots are enough.
"""

import torch
from torch import nn

from gymleague.algorithms.contract import Inputs

MARGIN = 1e-4
"""The margin by which the sampled action's Q-value is raised above the best legal one."""


class Perturbation(nn.Module):
    """Makes one softmax sample the greedy action. `width` is the size of an observation."""

    number: torch.Tensor  # [] float64, the snapshot's
    temperature: torch.Tensor  # [] float32
    by_value: torch.Tensor  # [width] float64
    by_seat: torch.Tensor  # [seats] float64

    def __init__(self, width: int, seats: int, number: int = 0, temperature: float = 0) -> None:
        super().__init__()
        self.register_buffer("number", torch.tensor(number, dtype=torch.float64))
        self.register_buffer("temperature", torch.tensor(max(temperature, 1e-6)))
        # These are rationally independent, so the samples of different decisions are uncorrelated.
        irrationals = torch.arange(1, width + seats + 1, dtype=torch.float64).sin()
        self.register_buffer("by_value", irrationals[:width].clone(), persistent=False)
        self.register_buffer("by_seat", irrationals[width:].clone(), persistent=False)

    def forward(self, q: torch.Tensor, inputs: Inputs) -> torch.Tensor:
        """Return `q` ([N, A] float32) with each row's sample raised. `inputs` are tensors."""
        situation = (inputs.observations.double() * self.by_value).sum(dim=1)
        phase = (situation + self.by_seat[inputs.seats])[:, None] * self.number.reshape(-1, 1)
        legal = torch.where(inputs.masks, q, -torch.inf)
        totals = (legal / self.temperature.reshape(-1, 1)).softmax(dim=1).cumsum(dim=1).double()
        drawn = (totals > (phase - phase.floor()) * totals[:, -1:]).float().argmax(1, keepdim=True)
        return q.scatter(1, drawn, legal.amax(dim=1, keepdim=True) + MARGIN)
