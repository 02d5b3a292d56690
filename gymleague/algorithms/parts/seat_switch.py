"""A policy that uses a different sub-policy for each seat, for mixtures solved per side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from gymleague.algorithms.advice import Advice
from gymleague.algorithms.contract import Decision, Inputs, Policy


class SeatSwitch(Policy):
    """Delegates each decision to `by_seat[seat]`. Those policies share one architecture."""

    def __init__(self, by_seat: Sequence[Policy]) -> None:
        super().__init__()
        self.by_seat = list(by_seat)
        self._parts = list(dict.fromkeys(by_seat))
        self.parts = nn.ModuleList(self._parts)
        self._part_of = np.array([self._parts.index(policy) for policy in by_seat])  # [P] int64
        first = by_seat[0]
        self.frames, self.memory_size = first.frames, first.memory_size
        self.deterministic, self.value_unit = first.deterministic, first.value_unit

    def act(
        self, inputs: Inputs, rng: np.random.Generator, explore: Mapping[str, Any] | None = None
    ) -> Decision:
        each = [part.act(inputs, rng) for part in self._parts]
        actions = self._picked([decision.actions for decision in each], inputs)
        return Decision(actions, memory=self._picked([d.memory for d in each], inputs))

    def advice(self, inputs: Inputs) -> Advice | None:
        each = [advice for part in self._parts if (advice := part.advice(inputs))]
        if not each:
            return None
        columns = zip(*(_in_unit(advice, each[0].unit)[:-1] for advice in each), strict=True)
        return Advice._make([*(self._picked(column, inputs) for column in columns), each[0].unit])

    def graph(self, inputs: Inputs) -> dict[str, torch.Tensor] | None:
        each = [outputs for part in self._parts if (outputs := part.graph(inputs))]
        return switched(each, torch.from_numpy(self._part_of)[inputs.seats]) if each else None

    def _picked(self, by_part: Sequence[Any], inputs: Inputs) -> Any:
        if by_part[0] is None:
            return None
        return np.stack(by_part)[self._part_of[inputs.seats], np.arange(len(inputs.seats))]


def _in_unit(advice: Advice, unit: float) -> Advice:
    def scaled(values: np.ndarray | None) -> np.ndarray | None:
        return None if values is None else values * (advice.unit / unit)

    q_values, value, offsets = map(scaled, (advice.q_values, advice.value, advice.offsets))
    return advice._replace(q_values=q_values, value=value, offsets=offsets)


def switched(
    graphs: Sequence[dict[str, torch.Tensor]], which: torch.Tensor
) -> dict[str, torch.Tensor]:
    """Return, for each row, the outputs of the graph whose index is in `which` ([N] int64)."""
    outputs = dict(graphs[0])
    for index, graph in enumerate(graphs[1:], 1):
        for name, values in graph.items():
            chosen = (which == index).reshape(-1, *[1] * (values.ndim - 1))
            outputs[name] = torch.where(chosen, values, outputs[name])
    return outputs
