"""A trained player as one torch module, from the game's observation to the game's action."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import nn

from gymleague.algorithms.contract import Inputs, Policy
from gymleague.algorithms.parts.seat_switch import SeatSwitch
from gymleague.errors import InputError
from gymleague.games.actions.elements import elements_of, leaves
from gymleague.games.actions.factored import FactoredActions
from gymleague.games.fields import is_nested
from gymleague.games.spec import GameSpec, SeatGroup
from gymleague.observation.sensors import ArraySensor
from gymleague.players.export.fields import sensor_axes
from gymleague.players.export.members import members_graph

OUTPUTS: tuple[str, ...] = ("action", "q_values", "next_memory")


class PlayerGraph(nn.Module):
    """The module that is exported for one group of seats, with a policy for each mixture member."""

    def __init__(self, spec: GameSpec, group: SeatGroup, policies: Sequence[Policy]) -> None:
        super().__init__()
        self.mixed = len(policies) > 1
        self.members = members_graph(policies)
        self.frames, self.width, self.first_seat = policies[0].frames, group.width, group.seats[0]
        self.memory_size = policies[0].memory_size
        by_seat = any(isinstance(policy, SeatSwitch) for policy in policies)
        self.seated = len(group.seats) > 1 and (by_seat or not spec.symmetric)
        space, sensor = group.observation_space, group.sensor
        self.one_hot_from: int | None = None
        self.shape: tuple[int, ...] = (group.width,)
        self.dtype: Any = np.float32
        if not group.custom_sensor and isinstance(space, spaces.Discrete):
            self.shape, self.dtype, self.one_hot_from = (), np.int64, int(space.start)
        elif type(sensor) is ArraySensor:
            self.shape, self.dtype = space.shape or (), space.dtype
        self.axes = sensor_axes(self.shape, tuple(sensor.shape))
        self.actions = _Numbered(group) if group.actions.count else _Factored(group)

    def example(self) -> dict[str, torch.Tensor]:
        """Return example inputs, a batch of two, with which to trace the module."""
        frames = (self.frames,) if self.frames > 1 else ()
        inputs = {"observation": torch.from_numpy(np.zeros((2, *frames, *self.shape), self.dtype))}
        if self.actions.mask_width:
            inputs["action_mask"] = torch.ones(2, self.actions.mask_width, dtype=torch.int8)
        if self.seated:
            inputs["seat"] = torch.full((2,), self.first_seat)
        if self.mixed:
            inputs["member"] = torch.zeros(2, dtype=torch.int64)
        if self.memory_size:
            inputs["memory"] = torch.zeros(2, self.memory_size)
        return inputs

    def forward(
        self,
        observation: torch.Tensor,
        action_mask: torch.Tensor | None = None,
        seat: torch.Tensor | None = None,
        member: torch.Tensor | None = None,
        memory: torch.Tensor | None = None,
    ) -> dict[str, torch.Tensor]:
        rows = observation.shape[0]
        inputs = Inputs(
            self._rows(observation),
            torch.ones(rows, 1) > 0 if action_mask is None else self.actions.masks(action_mask),
            torch.full((rows,), self.first_seat) if seat is None else seat,
            torch.zeros(rows, 0) if memory is None else memory,
        )
        outputs = self.members(inputs, member)
        if self.memory_size and "next_memory" not in outputs:
            raise InputError("this player has a memory; make its policy's graph give next_memory")
        outputs = outputs | {"action": self.actions(outputs["action"])}
        return {name: outputs[name] for name in OUTPUTS if name in outputs}

    def _rows(self, observation: torch.Tensor) -> torch.Tensor:
        """Encode observations as the sensor does: [N, frames * D] float32."""
        rows, leading = observation.shape[0], observation.ndim - len(self.shape)
        if self.one_hot_from is not None:
            observation = observation[..., None] == torch.arange(self.width) + self.one_hot_from
        observation = observation.float()
        if self.axes != sorted(self.axes):
            observation = observation.permute(*range(leading), *(leading + a for a in self.axes))
        return observation.reshape(rows, self.frames * self.width)


class _Numbered(nn.Module):
    """Decodes action indices ([N] int64) to the game's actions."""

    table: torch.Tensor  # [A, ...], each action as it is given out

    def __init__(self, group: SeatGroup) -> None:
        super().__init__()
        self.mask_width, space = group.actions.count, group.action_space
        table = [group.actions.decode(index) for index in range(group.actions.count)]
        if is_nested(space):
            table = [elements_of(space, one).astype(_row_dtype(space)) for one in table]
        self.register_buffer("table", torch.from_numpy(np.array(table)))

    def masks(self, given: torch.Tensor) -> torch.Tensor:
        return given.float() != 0

    def forward(self, indices: torch.Tensor) -> torch.Tensor:
        return self.table.index_select(0, indices)


class _Factored(nn.Module):
    """Decodes a policy's rows ([N, K] float32) to the game's actions, as `FactoredActions` does."""

    columns: torch.Tensor  # [K] int64; this and the next four are those of `FactoredActions`
    offsets: torch.Tensor  # [K]
    minimum: torch.Tensor  # [K]
    maximum: torch.Tensor  # [K]
    integral: torch.Tensor  # [K] bool
    starts: torch.Tensor  # [M] int64, where each mask entry's choice starts in the mask
    ends: torch.Tensor  # [M] int64, where that choice ends
    leads: torch.Tensor  # [M] bool, whether an entry is the first of its choice

    def __init__(self, group: SeatGroup) -> None:
        super().__init__()
        space, actions = group.action_space, group.actions
        assert isinstance(actions, FactoredActions)
        sizes = np.array(actions.choices, np.int64)
        self.mask_width = int(sizes.sum())
        self.shape = actions.shape if is_nested(space) else tuple(space.shape or ())
        dtype = _row_dtype(space) if is_nested(space) else space.dtype
        self.dtype = torch.from_numpy(np.zeros(0, dtype)).dtype
        starts = np.repeat(sizes.cumsum() - sizes, sizes)
        tables = {
            "columns": actions.columns,
            "offsets": actions.offsets.astype(_row_dtype(space)),
            "minimum": actions.minimum.astype(_row_dtype(space)),
            "maximum": actions.maximum.astype(_row_dtype(space)),
            "integral": actions.integral,
            "starts": starts,
            "ends": np.repeat(sizes.cumsum(), sizes),
            "leads": starts == np.arange(len(starts)),
        }
        for name, table in tables.items():
            self.register_buffer(name, torch.from_numpy(table.copy()))

    def masks(self, given: torch.Tensor) -> torch.Tensor:
        """Return `given` as bools. A choice with no legal option gets its first, as in play."""
        legal = given.float() != 0
        before = nn.functional.pad(legal.float().cumsum(dim=1), (1, 0))
        none = before.index_select(1, self.ends) == before.index_select(1, self.starts)
        return legal | (none & self.leads)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        values = rows.index_select(1, self.columns).to(self.offsets.dtype) + self.offsets
        values = torch.minimum(torch.maximum(values, self.minimum), self.maximum)
        values = torch.where(self.integral, values.round(), values)
        return values.to(self.dtype).reshape(rows.shape[0], *self.shape)


def _row_dtype(space: spaces.Space) -> Any:
    """Return float32, or float64 if a field has it: a rounded bound could lie outside the space."""
    return np.float64 if any(leaf.dtype == np.float64 for leaf in leaves(space)) else np.float32
