"""The one way to declare which attributes of an object go into a checkpoint."""

import copy
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np


class Stateful:
    """A base class that saves and restores the attributes named in `saved`.

    The stored key is the attribute's name without its leading underscore. An attribute may be a
    NumPy array, an object with `state` and `restore` methods, or a list of such objects, all of
    which are restored in place, in order. Anything else is stored as it is, and replaced by a copy.
    A subclass with state of another kind extends both methods.
    """

    saved: ClassVar[tuple[str, ...]] = ()

    def state(self) -> dict[str, Any]:
        """Return the saved attributes as a tree of JSON data and NumPy arrays."""
        return {name.removeprefix("_"): _state_of(getattr(self, name)) for name in self.saved}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Set the saved attributes from a tree that `state` returned."""
        for name in self.saved:
            setattr(self, name, _restored(getattr(self, name), state[name.removeprefix("_")]))


def _state_of(value: Any) -> Any:
    if _is_parts(value):
        return [part.state() for part in value]
    return value.state() if hasattr(value, "restore") else value


def _restored(current: Any, stored: Any) -> Any:
    if _is_parts(current):
        for part, state in zip(current, stored, strict=True):
            part.restore(state)
    elif hasattr(current, "restore"):
        current.restore(stored)
    elif isinstance(current, np.ndarray):
        current[...] = stored
    else:
        return copy.deepcopy(stored)
    return current


def _is_parts(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and hasattr(value[0], "restore")
