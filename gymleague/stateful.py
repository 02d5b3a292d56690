"""The one way to declare which attributes of an object go into a checkpoint."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np


class Stateful:
    """A base class that saves and restores the attributes named in `saved`.

    The stored key is the attribute's name without its leading underscore. An attribute may be JSON
    data, a NumPy array (restored in place), another `Stateful`, or a list of those. A subclass with
    state of another kind extends both methods.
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
    return value.state() if isinstance(value, Stateful) else value


def _restored(current: Any, stored: Any) -> Any:
    if _is_parts(current):
        for part, own in zip(current, stored, strict=True):
            part.restore(own)
    elif isinstance(current, Stateful):
        current.restore(stored)
    elif isinstance(current, np.ndarray):
        current[...] = stored
    else:
        return stored
    return current


def _is_parts(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], Stateful)
