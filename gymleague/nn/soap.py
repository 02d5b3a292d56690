"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of each layer's gradient covariance.

A small network's updates cost far less than the moves that they learn from, so a few more matrix
products per update are affordable.
"""

import inspect
from collections.abc import Iterable
from typing import Any

import torch
from torch.optim.adam import adam

LARGEST_ROTATED_SIDE = 1024
STATISTICS_PERIOD = 2
SHORTEST_AXES_PERIOD = 64
"""The fewest steps between eigendecompositions. Their cost is cubic, so wide layers take more."""


class Soap(torch.optim.Optimizer):
    """One-sided SOAP: it rotates each weight matrix's gradient on the input side only.

    Vectors get plain Adam, as do matrices with more than `widest` inputs, where rotating is costly.
    """

    # Torch wraps these to hide them from its compiler, which it then takes a second to import.
    add_param_group = inspect.unwrap(torch.optim.Optimizer.add_param_group)
    zero_grad = inspect.unwrap(torch.optim.Optimizer.zero_grad)
    state_dict = inspect.unwrap(torch.optim.Optimizer.state_dict)

    def __init__(
        self,
        parameters: Iterable[torch.Tensor],
        lr: float,
        betas: tuple[float, float] = (0.9, 0.99),
        widest: int = LARGEST_ROTATED_SIDE,
    ) -> None:
        self._widest = min(widest, LARGEST_ROTATED_SIDE)
        super().__init__(parameters, {"lr": lr, "betas": betas})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            parameters = [weights for weights in group["params"] if weights.grad is not None]
            states = [self.state[weights] or self._begin(weights) for weights in parameters]
            moved, gradients = zip(*map(_in_eigenbasis, parameters, states), strict=True)
            adam(
                list(moved),
                list(gradients),
                [state["mean"] for state in states],
                [state["square"] for state in states],
                [],
                # Filled on the device, since an upload would wait for it.
                [moved[0].new_full((), int(state["step"])) for state in states],
                fused=True,
                amsgrad=False,
                beta1=group["betas"][0],
                beta2=group["betas"][1],
                lr=group["lr"],
                weight_decay=0,
                eps=1e-10,
                maximize=False,
            )
            for weights, change, state in zip(parameters, moved, states, strict=True):
                state["step"] += 1
                if "axes" in state:
                    weights += (change @ state["axes"].T).view_as(weights)
                elif not weights.is_contiguous():
                    weights += change.view_as(weights)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        inspect.unwrap(torch.optim.Optimizer.load_state_dict)(self, state_dict)
        for state in self.state.values():
            if "axes" in state:  # By columns, as `eigh` gives them: products round by the layout.
                state["axes"] = state["axes"].T.contiguous().T

    def _begin(self, weights: torch.Tensor) -> dict[str, torch.Tensor]:
        state, flat = self.state[weights], _flat(weights)
        state["step"] = torch.zeros((), dtype=torch.int64)
        state["mean"], state["square"] = flat.new_zeros(flat.shape), flat.new_zeros(flat.shape)
        if flat.ndim == 2 and (side := flat.shape[1]) <= self._widest:
            state["spread"] = flat.new_zeros(side, side)  # The gradients' covariance.
            state["axes"] = torch.eye(side, device=flat.device)
        return state


def _in_eigenbasis(
    weights: Any, state: dict[str, torch.Tensor]
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the tensor for Adam to step, and its gradient: the weights, or a zeroed update."""
    gradient = _flat(weights.grad)
    if "axes" not in state:
        shape = gradient.shape
        moved = weights.view(shape) if weights.is_contiguous() else gradient.new_zeros(shape)
        return moved, gradient.contiguous()
    step, side = int(state["step"]), gradient.shape[1]
    if step % STATISTICS_PERIOD == 0:
        state["spread"].addmm_(gradient.T, gradient, beta=0.98, alpha=0.02)
    period = SHORTEST_AXES_PERIOD << (side // 192).bit_length()
    if step % period == 0 or (8 <= step < period and step.bit_count() == 1):
        _renew_axes(state)
    return gradient.new_zeros(gradient.shape), gradient @ state["axes"]


def _renew_axes(state: dict[str, torch.Tensor]) -> None:
    covariance = state["spread"]
    if not covariance.isfinite().all():
        return
    # Dead units give repeated eigenvalues, on which the solver can fail; a ramp separates them.
    ramp = torch.linspace(1e-7, 1e-6, len(covariance), device=covariance.device)
    separated = covariance / covariance.max().clamp(1e-30) + ramp.diag()
    exact = separated if separated.is_cuda else separated.cpu()  # Other devices lack float64.
    axes = torch.linalg.eigh(exact.double())[1].float().to(covariance.device)
    rotation = state["axes"].T @ axes
    state["mean"], state["square"] = state["mean"] @ rotation, state["square"] @ rotation.square()
    state["axes"] = axes


def _flat(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.flatten(1) if tensor.ndim > 1 else tensor
