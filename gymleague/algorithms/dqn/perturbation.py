"""A change to Q-values that makes a league's greedy snapshots add up to the softmax it trained.

A snapshot draws an action from the softmax, and lifts its value to the top. The draw follows from
the observation and the snapshot's number, so each snapshot always answers alike. Over the numbers
the draws fill their range evenly, as multiples of an irrational do, so few snapshots are enough.
"""

import torch
from torch import nn

from gymleague.algorithms.contract import Inputs

LEAD = 1e-4
"""Of the drawn action over the best."""


class Perturbation(nn.Module):
    """For observations of a `width`, in a game of so many `seats`."""

    number: torch.Tensor  # [] float64, the snapshot's
    temperature: torch.Tensor  # [] float32
    by_value: torch.Tensor  # [width] float64
    by_seat: torch.Tensor  # [seats] float64

    def __init__(self, width: int, seats: int, number: int = 0, temperature: float = 0) -> None:
        super().__init__()
        self.register_buffer("number", torch.tensor(number, dtype=torch.float64))
        self.register_buffer("temperature", torch.tensor(max(temperature, 1e-6)))
        # No sum of whole multiples of these is another's, so no two decisions move together.
        irrationals = torch.arange(1, width + seats + 1, dtype=torch.float64).sin()
        self.register_buffer("by_value", irrationals[:width].clone(), persistent=False)
        self.register_buffer("by_seat", irrationals[width:].clone(), persistent=False)

    def forward(self, q: torch.Tensor, inputs: Inputs) -> torch.Tensor:
        """`q` ([N, A] float32) with one legal action lifted in each row. `inputs` are tensors."""
        situation = (inputs.observations.double() * self.by_value).sum(dim=1)
        turns = (situation + self.by_seat[inputs.seats])[:, None] * self.number.reshape(-1, 1)
        legal = torch.where(inputs.masks, q, -torch.inf)
        totals = (legal / self.temperature.reshape(-1, 1)).softmax(dim=1).cumsum(dim=1).double()
        drawn = (totals > (turns - turns.floor()) * totals[:, -1:]).float().argmax(1, keepdim=True)
        return q.scatter(1, drawn, legal.amax(dim=1, keepdim=True) + LEAD)
