"""Noise on Q-values that makes a league's greedy snapshots add up to the softmax that was trained.

The best of Q-values plus Gumbel noise is a draw from their softmax. Here the noise follows from the
observation and the snapshot's number, so each snapshot always answers alike. Over the numbers it
runs through its range evenly, as multiples of an irrational do, so that few snapshots are enough.
"""

import torch
from torch import nn


class Perturbation(nn.Module):
    """For observations of so many `inputs`, in a game of so many `seats` and `actions`."""

    number: torch.Tensor  # [] float64, the snapshot's
    temperature: torch.Tensor  # [] float32
    by_input: torch.Tensor  # [inputs] float64
    by_seat: torch.Tensor  # [seats] float64
    by_action: torch.Tensor  # [actions] float64

    def __init__(
        self, inputs: int, seats: int, actions: int, number: int = 0, temperature: float = 0
    ) -> None:
        super().__init__()
        self.register_buffer("number", torch.tensor(number, dtype=torch.float64))
        self.register_buffer("temperature", torch.tensor(temperature, dtype=torch.float32))
        # No sum of whole multiples of these is another's, so no two decisions move together.
        irrationals = torch.arange(1, inputs + seats + actions + 1, dtype=torch.float64).sin() + 2
        parts = irrationals.split([inputs, seats, actions])
        for name, part in zip(("by_input", "by_seat", "by_action"), parts, strict=True):
            self.register_buffer(name, part.clone(), persistent=False)

    def forward(self, observations: torch.Tensor, seats: torch.Tensor) -> torch.Tensor:
        """[N, A] float32, from raw `observations` [N, inputs] and `seats` [N] int64."""
        decision = (observations.double() * self.by_input).sum(dim=1) + self.by_seat[seats]
        turns = decision[:, None] * (self.by_action * self.number)
        uniform = (turns - turns.floor()).float().clamp(1e-6, 1 - 1e-6)
        return -self.temperature * uniform.log().neg().log()
