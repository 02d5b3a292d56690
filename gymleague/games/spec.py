"""The specification of a game: its seats, their spaces, and the encoding of those as arrays."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.errors import InputError, unknown
from gymleague.games.actions.contract import Actions
from gymleague.games.actions.lookup import actions_for
from gymleague.games.space_json import space_from_json, space_to_json
from gymleague.observation.grids import Grid, grids_of
from gymleague.observation.sensors import MIN_IMAGE_SIDE, Misfit, Sensor, sensor_for
from gymleague.observation.writer import ObservationWriter

SensorFactory = Callable[[Any], Sensor]
"""Makes the sensor for an observation space."""


@dataclass(frozen=True, eq=False)
class SeatGroup:
    """Seats with equal spaces, which share a network."""

    seats: tuple[int, ...]
    observation_space: spaces.Space
    """The seats' observation space, without the action mask."""
    action_space: spaces.Space
    sensor: Sensor
    actions: Actions

    @cached_property
    def width(self) -> int:
        """The number of values in one encoded observation, D."""
        return int(math.prod(self.sensor.shape))

    @property
    def blank(self) -> np.ndarray:
        """An empty batch of observations: [0, D], in the sensor's dtype."""
        return np.zeros((0, self.width), self.sensor.dtype)

    @property
    def image(self) -> tuple[int, int, int] | None:
        """The shape (H, W, C) of an observation that is one image, or else None."""
        match tuple(self.sensor.shape):
            case height, width, channels if min(height, width) >= MIN_IMAGE_SIDE:
                return int(height), int(width), int(channels)
        return None

    @cached_property
    def grids(self) -> tuple[Grid, ...]:
        """The grids to convolve within an observation; none if the whole of it is an `image`."""
        return () if self.image else grids_of(self.sensor)

    @property
    def custom_sensor(self) -> bool:
        """Whether the sensor is the user's own."""
        return type(self.sensor).__module__ != Sensor.__module__

    def __str__(self) -> str:
        observes, acts = _one_line(self.observation_space), _one_line(self.action_space)
        count = self.actions.count or "any"
        return f"observes {observes} as {self.width} values, has {count} of {acts}"


class Encoder:
    """Writes one group's observations and masks into `rows` ([N, D]) and `masks` ([N, M] bool)."""

    def __init__(self, group: SeatGroup, rows: np.ndarray, masks: np.ndarray) -> None:
        self.rows, self.masks = rows, masks
        self.masked = False
        """Whether any mask has been given yet. Until then the masks stay all true."""
        masks.fill(True)
        self._write_row, self._actions = group.sensor.write_row, group.actions
        self._clear_first = group.custom_sensor
        self.writer = ObservationWriter()
        self.writer.set_target(rows, group.sensor.shape, row=0)

    def write(self, row: int, observation: Any, info: Mapping[str, Any] | None) -> None:
        """Write one observation as the environment gave it, or raise `Misfit`."""
        mask = None
        if isinstance(observation, dict) and "action_mask" in observation:
            mask = observation["action_mask"]
            if len(observation) == 2 and "observation" in observation:
                observation = observation["observation"]
        elif info:
            mask = info.get("action_mask")
        if self._clear_first:
            self.rows[row] = self.writer.offset = 0
        self._write_row(self.writer, row, observation)
        if mask is not None:
            self.masks[row] = self._actions.mask(mask)
            self.masked = True
        elif self.masked:
            self.masks[row] = True


@dataclass(frozen=True, eq=False)
class GameSpec:
    """The names of a game's P seats, and the groups of seats that have equal spaces."""

    name: str
    agents: tuple[str, ...]
    groups: tuple[SeatGroup, ...]
    symmetric: bool = False
    """Whether the same observation calls for the same move in every seat."""
    action_bins: int | None = None

    @classmethod
    def build(
        cls,
        name: str,
        agents: Sequence[Any],
        observation_spaces: Sequence[spaces.Space],
        action_spaces: Sequence[spaces.Space],
        *,
        symmetric: bool = False,
        action_bins: int | None = None,
        sensor: SensorFactory | None = None,
    ) -> GameSpec:
        """Return the spec for an environment's own spaces, given in the order of `agents`."""
        pairs = list(zip(map(space_without_mask, observation_spaces), action_spaces, strict=True))
        seats_by_spaces: dict[str, list[int]] = {}
        for seat, pair in enumerate(pairs):
            seats_by_spaces.setdefault(str(list(map(space_to_json, pair))), []).append(seat)
        groups = tuple(
            _group(seats, *pairs[seats[0]], action_bins, sensor)
            for seats in seats_by_spaces.values()
        )
        return cls(name, tuple(map(str, agents)), groups, symmetric, action_bins)

    @cached_property
    def group_of(self) -> tuple[int, ...]:
        """The index in `groups` of each seat's group."""
        found = {seat: index for index, group in enumerate(self.groups) for seat in group.seats}
        return tuple(found[seat] for seat in range(len(self.agents)))

    @cached_property
    def numbered(self) -> bool:
        """Whether every seat's action is one index into a finite list of actions."""
        return all(group.actions.count for group in self.groups)

    def action_table(self, size: int, allocate: Callable[..., np.ndarray] = np.zeros) -> np.ndarray:
        """Allocate an array with one action for each seat of `size` games.

        It is [B, P] int32 if they are all numbered, and else [B, P, K] float32 for the largest K.
        """
        if self.numbered:
            return allocate((size, len(self.agents)), np.int32)
        width = max(math.prod(group.actions.shape) for group in self.groups)
        return allocate((size, len(self.agents), width), np.float32)

    def seat_of(self, agent: Any) -> int:
        """Return the seat of a named agent. The name may be None where seats do not differ."""
        if agent is None:
            if len(self.agents) > 1 and not self.symmetric:
                raise InputError(
                    f"the seats of {self.name} differ; say whose turn it is, "
                    f"as in act(observation, info, agent={self.agents[0]!r})"
                )
            return 0
        if str(agent) not in self.agents:
            raise unknown("agent", str(agent), self.agents)
        return self.agents.index(str(agent))

    def encode(
        self, seat: int, observation: Any, info: Mapping[str, Any] | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return an acting seat's observation as a new row ([D]) and action mask ([M] bool)."""
        group = self.groups[self.group_of[seat]]
        row = np.zeros(group.width, group.sensor.dtype)
        mask = np.zeros(group.actions.mask_width, np.bool_)
        try:
            Encoder(group, row[None], mask[None]).write(0, observation, info)
            if not np.isfinite(row).all():
                raise Misfit("the observation holds NaN or infinity")
            if not mask.any():
                raise Misfit("the action mask allows no action")
        except Misfit as misfit:
            raise InputError(
                f"{self.name}, seat {self.agents[seat]}: {misfit}; "
                "pass the acting seat's observation and info as the environment gave them"
            ) from None
        return row, mask

    def require_same_spaces(self, other: GameSpec) -> None:
        """Raise `InputError` unless a player made for this game can play the game `other`."""
        if self is not other and self._layout() != other._layout():
            raise InputError(
                f"the player was made for {self}, but the game is {other}; "
                "use the game, arguments and sensor that it was trained with"
            )

    def to_json(self) -> dict[str, Any]:
        """Return the spec as plain data, from which `from_json` rebuilds it."""
        groups = [
            {
                "seats": list(group.seats),
                "observation_space": space_to_json(group.observation_space),
                "action_space": space_to_json(group.action_space),
                "sensor": type(group.sensor).__name__ if group.custom_sensor else None,
                "width": group.width,
                "actions": group.actions.count,
            }
            for group in self.groups
        ]
        return {
            "name": self.name,
            "agents": list(self.agents),
            "symmetric": self.symmetric,
            "action_bins": self.action_bins,
            "groups": groups,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any], sensor: SensorFactory | None = None) -> GameSpec:
        """Rebuild a spec. One made with a user's sensor needs that sensor again."""
        groups = []
        for saved in data["groups"]:
            if saved["sensor"] and sensor is None:
                raise InputError(
                    f"this player of {data['name']} was trained with the sensor "
                    f"{saved['sensor']}; give it again with --sensor FILE.py:CLASS or sensor="
                )
            own = sensor if saved["sensor"] else None
            # The only custom space that a built-in sensor reads is one of sentences.
            obs_space = space_from_json(saved["observation_space"], None if own else str)
            act_space = space_from_json(saved["action_space"])
            groups.append(_group(saved["seats"], obs_space, act_space, data["action_bins"], own))
            if groups[-1].width != saved["width"]:
                raise InputError(
                    f"the sensor writes {groups[-1].width} values, and the player was trained on "
                    f"{saved['width']}; give the sensor that it was trained with"
                )
        agents = tuple(data["agents"])
        return cls(data["name"], agents, tuple(groups), data["symmetric"], data["action_bins"])

    def _layout(self) -> list[dict[str, Any]]:
        return self.to_json()["groups"]

    def __str__(self) -> str:
        groups = ("seat " + "/".join(map(str, g.seats)) + f" {g}" for g in self.groups)
        return f"{self.name} ({', and '.join(groups)})"


def _group(
    seats: Sequence[int],
    observation_space: spaces.Space,
    action_space: spaces.Space,
    bins: int | None,
    make_sensor: SensorFactory | None,
) -> SeatGroup:
    sensor = (make_sensor or sensor_for)(observation_space)
    if not isinstance(sensor, Sensor) or not hasattr(sensor, "shape"):
        raise InputError(
            f"{type(sensor).__name__} is not a sensor; subclass gymleague.Sensor and set its shape"
        )
    actions = actions_for(action_space, bins)
    return SeatGroup(tuple(seats), observation_space, action_space, sensor, actions)


def put_actions(table: np.ndarray, slots: np.ndarray, actions: np.ndarray) -> None:
    """Write one group's `actions` ([N] or [N, K]) at `slots` ([N]) of an `action_table`."""
    if table.ndim == 2:
        table.ravel()[slots] = actions
    elif len(slots):
        rows = actions.reshape(len(slots), -1)
        table.reshape(-1, table.shape[2])[slots, : rows.shape[1]] = rows


def space_without_mask(space: spaces.Space) -> spaces.Space:
    """Return an environment's observation space without its action mask."""
    if not isinstance(space, spaces.Dict) or "action_mask" not in space.spaces:
        return space
    parts = [(key, part) for key, part in space.items() if key != "action_mask"]
    return space["observation"] if list(dict(parts)) == ["observation"] else spaces.Dict(parts)


def _one_line(space: spaces.Space) -> str:
    return textwrap.shorten(str(space), 160)
