"""Gymnasium spaces as strict JSON, so that a saved player knows its game without pickle."""

from typing import Any

import numpy as np
from gymnasium import spaces


def space_to_json(space: spaces.Space) -> dict[str, Any]:
    """Return a space as JSON, equal for two spaces exactly when their values and layout are."""
    kind, fields = "Space", dict[str, Any](shape=space.shape and list(space.shape))
    match space:
        case spaces.Box():
            kind = "Box"
            fields = {"shape": list(space.shape), "dtype": str(space.dtype)}
            fields |= {"low": _bound(space.low), "high": _bound(space.high)}
        case spaces.Discrete():
            kind, fields = "Discrete", {"n": int(space.n), "start": int(space.start)}
        case spaces.MultiDiscrete():
            kind = "MultiDiscrete"
            fields = {"nvec": space.nvec.tolist(), "start": space.start.tolist()}
            fields["dtype"] = str(space.dtype)
        case spaces.MultiBinary():
            kind = "MultiBinary"
        case spaces.Dict():
            kind = "Dict"
            fields = {"parts": [[_plain(key), space_to_json(part)] for key, part in space.items()]}
        case spaces.Tuple() | spaces.OneOf():
            kind = "Tuple" if isinstance(space, spaces.Tuple) else "OneOf"
            fields = {"parts": [space_to_json(part) for part in space.spaces]}
        case spaces.Sequence():
            kind, fields = "Sequence", {"of": space_to_json(space.feature_space)}
            fields["stack"] = space.stack
        case spaces.Text():
            kind = "Text"
            fields = {"min_length": space.min_length, "max_length": space.max_length}
            fields["charset"] = space.characters
        case spaces.Graph():
            kind, fields = "Graph", {"nodes": space_to_json(space.node_space)}
            fields["edges"] = None if space.edge_space is None else space_to_json(space.edge_space)
    return {"type": kind, **fields}


def space_from_json(data: dict[str, Any], own_dtype: Any = None) -> Any:
    """Invert `space_to_json`. A custom space returns as a bare `Space` with dtype `own_dtype`."""
    fields = {key: value for key, value in data.items() if key != "type"}
    match data["type"]:
        case "Box":
            shape, dtype = tuple(data["shape"]), np.dtype(data["dtype"])
            low, high = (np.full(shape, np.array(data[end], dtype)) for end in ("low", "high"))
            return spaces.Box(low, high, shape, dtype.type)
        case "Discrete":
            return spaces.Discrete(**fields)
        case "MultiDiscrete":
            return spaces.MultiDiscrete(**fields)
        case "MultiBinary":
            return spaces.MultiBinary(data["shape"] if data["shape"][1:] else data["shape"][0])
        case "Dict":
            parts = [(_key(key), space_from_json(part, own_dtype)) for key, part in data["parts"]]
            return spaces.Dict(parts)
        case "Tuple":
            return spaces.Tuple(space_from_json(part, own_dtype) for part in data["parts"])
        case "OneOf":
            return spaces.OneOf(map(space_from_json, data["parts"]))
        case "Sequence":
            return spaces.Sequence(space_from_json(data["of"]), stack=data["stack"])
        case "Text":
            return spaces.Text(**fields)
        case "Graph":
            edges = data["edges"] and space_from_json(data["edges"])
            return spaces.Graph(space_from_json(data["nodes"]), edges)
        case "Space":
            return spaces.Space(**fields, dtype=own_dtype)
    raise ValueError(f"unknown space {data['type']!r}")


def _plain(key: Any) -> Any:
    """Return a `Dict`'s key in a form that JSON can hold, which for other types is its text."""
    if isinstance(key, np.generic):
        key = key.item()
    if isinstance(key, tuple):
        return list(map(_plain, key))
    return key if key is None or isinstance(key, str | int | float) else str(key)


def _key(plain: Any) -> Any:
    return tuple(map(_key, plain)) if isinstance(plain, list) else plain


def _bound(values: np.ndarray) -> Any:
    """Return a `Box`'s bounds as JSON: one number if all are equal, and infinities as text."""
    if values.size and (values == values.flat[0]).all():
        values = np.asarray(values.flat[0])
    if np.isfinite(values).all():
        return values.tolist()
    return np.where(np.isfinite(values), values.astype(object), values.astype(str)).tolist()
