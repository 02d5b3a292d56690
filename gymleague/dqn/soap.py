"""SOAP (Vyas et al. 2024): Adam, in the axes along which a layer's gradients vary.

A small network's updates cost far less than the moves that they learn from, so an optimizer that
gets more from each batch is worth a few more matrix products.
"""

from collections.abc import Iterable
from typing import Any

import torch

LARGEST_ROTATED_SIDE = 512
STATISTICS_PERIOD = 2
LONGEST_AXES_PERIOD = 64


class Soap(torch.optim.Optimizer):
    """Rotates each weight matrix's gradient on the side of its inputs; the rest get plain Adam."""

    def __init__(
        self,
        parameters: Iterable[torch.Tensor],
        lr: float,
        betas: tuple[float, float] = (0.9, 0.99),
    ) -> None:
        super().__init__(parameters, {"lr": lr, "betas": betas})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    self._update(weights, weights.grad, group["lr"], *group["betas"])

    def _update(
        self, weights: torch.Tensor, gradient: torch.Tensor, rate: float, beta1: float, beta2: float
    ) -> None:
        gradient = gradient.flatten(1) if gradient.ndim > 1 else gradient
        state = self.state[weights] or self._begin(weights, gradient)
        step = int(state["step"].add_(1))
        rotated = "axes" in state
        if rotated:
            if step % STATISTICS_PERIOD == 1:
                state["spread"].addmm_(gradient.T, gradient, beta=0.98, alpha=0.02)
            if step % LONGEST_AXES_PERIOD == 1 or step in (9, 17, 33):
                self._renew_axes(state)
            gradient = gradient @ state["axes"]
        state["mean"].lerp_(gradient, 1 - beta1)
        state["square"].mul_(beta2).addcmul_(gradient, gradient, value=1 - beta2)
        direction = state["mean"] / state["square"].sqrt().add_(1e-10)
        if rotated:
            direction = direction @ state["axes"].T
        size = rate * (1 - beta2**step) ** 0.5 / (1 - beta1**step)
        weights.sub_(direction.view_as(weights), alpha=size)

    def _begin(self, weights: torch.Tensor, gradient: torch.Tensor) -> dict[str, torch.Tensor]:
        state = self.state[weights]
        state["step"] = torch.zeros((), dtype=torch.int64)
        state["mean"], state["square"] = torch.zeros_like(gradient), torch.zeros_like(gradient)
        if gradient.ndim == 2 and (side := gradient.shape[1]) <= LARGEST_ROTATED_SIDE:
            state["spread"] = gradient.new_zeros(side, side)
            state["axes"] = torch.eye(side, device=gradient.device)
        return state

    def _renew_axes(self, state: dict[str, torch.Tensor]) -> None:
        spread = state["spread"]
        if not spread.isfinite().all():
            return
        # Dead units give repeated eigenvalues, on which the solver can fail; a ramp parts them.
        ramp = torch.linspace(1e-7, 1e-6, len(spread), device=spread.device)
        parted = spread / spread.max().clamp(1e-30) + ramp.diag()
        axes = torch.linalg.eigh(parted.double())[1].float()
        turn = state["axes"].T @ axes
        state["mean"], state["square"] = state["mean"] @ turn, state["square"] @ turn.square()
        state["axes"] = axes
