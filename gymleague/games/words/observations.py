"""Formats an observation as text, for a game that has no `observation_string`."""

from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.games.fields import field_name, field_value, fields

MAX_VALUES = 2_000
"""The most values of an array that are written in full. A larger one shows only its corners."""


def written_out(space: spaces.Space, observation: Any) -> str:
    """Return an observation as text, with each field but the action mask under its name."""
    # A seat's space may be that of the part beside the mask.
    masked = isinstance(observation, dict) and set(observation) == {"observation", "action_mask"}
    if masked and not (isinstance(space, spaces.Dict) and "action_mask" in space.spaces):
        observation = observation["observation"]
    lines = []
    for keys, _ in fields(space):
        if keys[:1] != ("action_mask",):
            value = field_value(observation, keys)
            text = _numbers(value) if isinstance(value, np.ndarray | np.number) else str(value)
            lines.append(field_name(keys, "observation") + (":\n" if "\n" in text else ": ") + text)
    return "\n".join(lines)


def _numbers(value: Any) -> str:
    return np.array2string(
        np.asarray(value), 72, precision=3, suppress_small=True, threshold=MAX_VALUES
    )
