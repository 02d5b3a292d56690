"""Standardises values by the mean and variance of all those seen so far."""

import torch
from torch import nn


class RunningScale(nn.Module):
    """Standardises its input by running statistics, which are saved buffers that `update` changes.

    `floor` is added to each variance, so that a nearly constant value is not amplified. Each update
    has a weight of at least `least_share`, so that old values fade.
    """

    count: torch.Tensor  # [] float32, of updates
    mean: torch.Tensor  # [width] float32
    variance: torch.Tensor  # [width] float32
    gain: torch.Tensor  # [width] float32, 1 / standard deviation

    def __init__(self, width: int, floor: float, least_share: float = 0.0) -> None:
        super().__init__()
        self._floor, self._least_share = floor, least_share
        self.register_buffer("count", torch.zeros(()))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("variance", torch.ones(width))
        self.register_buffer("gain", torch.ones(width))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return (values - self.mean) * self.gain

    def undo(self, scaled: torch.Tensor) -> torch.Tensor:
        """Convert standardised values back to their original scale."""
        return scaled / self.gain + self.mean

    @torch.no_grad()
    def update(self, values: torch.Tensor) -> None:
        """Update the running mean and variance from a batch: [N, width]."""
        self.count += 1
        share = max(1 / float(self.count), self._least_share)
        variance, mean = torch.var_mean(values, dim=0, correction=0)
        self.variance.lerp_(variance + (1 - share) * (mean - self.mean).square(), share)
        self.mean.lerp_(mean, share)
        torch.rsqrt(self.variance + self._floor, out=self.gain)
