"""The members of a mixture as one module, in which each row is answered by its own member."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from gymleague.algorithms.contract import Inputs, Policy
from gymleague.algorithms.parts.seat_switch import switched
from gymleague.errors import InputError


def members_graph(policies: Sequence[Policy]) -> nn.Module:
    """Return a module that maps `Inputs` and each row's member ([N] int64) to policy outputs."""
    stack = len(policies) > 1 and all(policy.stackable for policy in policies)
    return _StackedMembers(policies) if stack else _EachMember(policies)


class _EachMember(nn.Module):
    """Runs every policy's graph, and keeps for each row the outputs of its `member`."""

    def __init__(self, policies: Sequence[Policy]) -> None:
        super().__init__()
        self.each, self.policies = list(policies), nn.ModuleList(policies)

    def forward(
        self, inputs: Inputs, member: torch.Tensor | None = None
    ) -> dict[str, torch.Tensor]:
        each = [outputs for policy in self.each if (outputs := policy.graph(inputs))]
        if not each:
            raise InputError("this player cannot be exported; give its policy a graph method")
        return each[0] if member is None else switched(each, member)


class _StackedMembers(nn.Module):
    """Runs a mixture of dense networks as one graph, in which each row gathers its member's
    weights. Each further graph would take a second to export, and a mixture may have hundreds."""

    def __init__(self, policies: Sequence[Policy]) -> None:
        super().__init__()
        states = [_EachMember([policy]).state_dict() for policy in policies]
        self._run = partial(torch.func.functional_call, _EachMember(policies[:1]))
        stacks = {name: torch.stack([own[name] for own in states]) for name in states[0]}
        self._names = [name for name, stack in stacks.items() if (stack != stack[0]).any()]
        for index, name in enumerate(self._names):
            self.register_buffer(f"weights_{index}", stacks[name])

    def forward(self, inputs: Inputs, member: torch.Tensor) -> dict[str, torch.Tensor]:
        rows = (stack[member] for stack in self.buffers())
        with _WeightsByRow():
            return self._run(dict(zip(self._names, rows, strict=True)), (inputs,))


class _WeightsByRow(TorchFunctionMode):
    """Lets a linear layer have a separate weight matrix for each row of the batch."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is nn.functional.linear:
            inputs, weights, bias = args
            return (weights @ inputs[:, :, None])[:, :, 0] + bias
        return func(*args, **(kwargs or {}))
