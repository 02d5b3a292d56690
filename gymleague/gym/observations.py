"""Converts observations for the caller's learner, which sees the game's own without the mask."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import concatenate, create_empty_array

from gymleague.games.spec import SeatGroup


def without_mask(space: spaces.Space, observation: Any) -> Any:
    """Return an observation without its mask, as a value of `space` in that space's dtypes."""
    if isinstance(observation, dict) and "action_mask" in observation:
        parts = {key: part for key, part in observation.items() if key != "action_mask"}
        observation = parts["observation"] if list(parts) == ["observation"] else parts
    return _as_value(space, observation)


def _as_value(space: spaces.Space, observation: Any) -> Any:
    match space:
        case spaces.Dict():
            return {key: _as_value(part, observation[key]) for key, part in space.items()}
        case spaces.Tuple():
            return tuple(map(_as_value, space.spaces, observation))
        case spaces.Discrete():
            return int(np.asarray(observation).item())
        case spaces.Box() | spaces.MultiDiscrete() | spaces.MultiBinary():
            return np.asarray(observation, space.dtype).reshape(space.shape)
    return observation


def stacked(space: spaces.Space, observations: Iterable[Any]) -> Any:
    """Return observations as one batch, in the form that a vector environment gives."""
    values = [without_mask(space, observation) for observation in observations]
    batch: Any = create_empty_array(space, len(values))
    return concatenate(space, values, batch)


def rows_are_observations(group: SeatGroup) -> bool:
    """Return whether the sensor's rows hold observations unchanged, as `from_rows` requires."""
    space, sensor = group.observation_space, group.sensor
    return (
        isinstance(space, spaces.Box)
        and not group.custom_sensor
        and sensor.shape == space.shape
        and space.dtype in (sensor.dtype, np.bool_)
    )


def from_rows(group: SeatGroup, rows: np.ndarray) -> np.ndarray:
    """Return the batch of observations that the sensor's `rows` ([N, D]) hold."""
    shaped = rows.reshape(len(rows), *group.sensor.shape)
    return shaped.astype(group.observation_space.dtype, copy=False)
