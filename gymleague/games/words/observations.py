"""An observation written out, for a game that has no words for it."""

from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.games.fields import field_name, field_value, fields

MOST_VALUES = 2_000
"""Of a larger array only the corners are written."""


def written_out(space: spaces.Space, observation: Any) -> str:
    """Each field under its name, without the mask, which the legal moves already show."""
    lines = []
    for keys, _ in fields(space):
        if keys[:1] != ("action_mask",):
            value = field_value(observation, keys)
            text = _numbers(value) if isinstance(value, np.ndarray | np.number) else str(value)
            lines.append(field_name(keys, "observation") + (":\n" if "\n" in text else ": ") + text)
    return "\n".join(lines)


def _numbers(value: Any) -> str:
    return np.array2string(
        np.asarray(value), 72, precision=3, suppress_small=True, threshold=MOST_VALUES
    )
