"""Where each field of an observation or an action lies in an exported file's flat rows."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.games.fields import Keys, field_name, fields
from gymleague.observation.sensors import SentenceSensor, sensor_for

WORD_FLAGS = (
    r"for each word (\w+) of the casefolded text, and each two in a row with a space between, "
    "a 1 at crc32(its UTF-8) % width"
)


def observation_fields(space: spaces.Space) -> list[dict[str, Any]]:
    """Describe each field of the flat row that the built-in sensor makes of an observation."""
    found, offset = [], 0
    for keys, part in fields(space):
        written = tuple((sensor := sensor_for(part)).shape)
        found.append(field := _field(keys, "observation", part, offset, math.prod(written)))
        offset += field["width"]
        if isinstance(sensor, SentenceSensor):
            field |= {"dtype": "str", "word_flags": WORD_FLAGS}
        elif isinstance(part, spaces.Discrete | spaces.MultiDiscrete):
            sizes = part.n if isinstance(part, spaces.Discrete) else part.nvec
            field["one_hot"] = {
                "starts": np.ravel(part.start).tolist(),
                "sizes": np.ravel(sizes).tolist(),
            }
        else:
            field["axes"] = sensor_axes(part.shape, written)
    return found


def action_fields(space: spaces.Space) -> list[dict[str, Any]]:
    """Describe each field of a flat action."""
    found, offset = [], 0
    for keys, part in fields(space):
        found.append(_field(keys, "action", part, offset, math.prod(part.shape)))
        offset += found[-1]["width"]
    return found


def sensor_axes(given: tuple[int, ...], written: tuple[int, ...]) -> list[int]:
    """Return the order in which a built-in sensor writes an array's axes, for `transpose`."""
    return [1, 2, 0] if len(given) == 3 and given != written else list(range(len(given)))


def _field(keys: Keys, whole: str, part: Any, offset: int, width: int) -> dict[str, Any]:
    plain = [key.item() if isinstance(key, np.generic) else key for key in keys]
    return {
        "name": field_name(keys, whole),
        "keys": [key if isinstance(key, str | int) else str(key) for key in plain],
        "offset": offset,
        "width": width,
        "shape": list(part.shape or ()),
        "dtype": str(part.dtype),
    }
