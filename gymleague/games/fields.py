"""Walks a nested space. Its *fields* are the parts that are neither `Dict` nor `Tuple`."""

from collections.abc import Callable, Iterator
from typing import Any

from gymnasium import spaces

Keys = tuple[Any, ...]
"""The keys and indices that lead from a nested value down to one of its fields."""


def fields(space: spaces.Space, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Yield each field's keys and space, in the space's order. A plain space has one field."""
    if isinstance(space, spaces.Dict):
        for key, part in space.items():
            yield from fields(part, (*keys, key))
    elif isinstance(space, spaces.Tuple):
        for index, part in enumerate(space):
            yield from fields(part, (*keys, index))
    else:
        yield keys, space


def field_value(value: Any, keys: Keys) -> Any:
    """Return the field of a nested value that `keys` lead to. All fields of None are None."""
    for key in keys:
        value = None if value is None else value[key]
    return value


def build_value(space: spaces.Space, make: Callable[[Any], Any]) -> Any:
    """Return a value of `space`, calling `make` with each field's space in the space's order."""
    if isinstance(space, spaces.Dict):
        return {key: build_value(part, make) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(build_value(part, make) for part in space)
    return make(space)


def is_nested(space: spaces.Space) -> bool:
    """Return whether a space is a `Dict` or a `Tuple`."""
    return isinstance(space, spaces.Dict | spaces.Tuple)


def field_name(keys: Keys, whole: str) -> str:
    """Return a field's name, such as "arm.grip" or "action[0]". `whole` names the root value."""
    name = "".join(f".{key}" if isinstance(key, str) else f"[{key}]" for key in keys)
    return name[1:] if name.startswith(".") else whole + name
