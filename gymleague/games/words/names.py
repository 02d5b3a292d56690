"""The names of a seat's actions that hold in every position, checked against its space."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.games.actions.elements import elements_of, options
from gymleague.games.fields import field_name, fields, is_nested

MAX_ELEMENTS_IN_A_NAME = 12


@dataclass(frozen=True)
class Element:
    """One number of an action: a choice among `values` or, if that is None, a `Box` value."""

    label: str
    values: range | None
    names: tuple[str, ...] | None = None
    """The name of each of `values`, if the game declares any."""

    def say(self, value: float) -> str:
        """Return the value's name, or else the number in a few digits."""
        if self.names and self.values:
            return self.names[int(value) - self.values.start]
        return f"{value:.3g}" if value % 1 else f"{value + 0:.0f}"


class ActionNames:
    """Names for a space's actions. Declared names, `given`, that do not fit raise `ValueError`."""

    def __init__(self, space: spaces.Space, given: Any = None) -> None:
        self._space, self.named = space, given is not None
        self.elements = _plain_elements(space)
        if given is None:
            return
        if isinstance(space, spaces.Discrete):
            self.elements = [_named(self.elements[0], "action", given)]
            return
        labels = _listed(list(given) if isinstance(given, Mapping) else given)
        if len(labels) != len(self.elements):
            raise ValueError(f"{len(labels)} names for an action of {len(self.elements)} elements")
        choices = given.values() if isinstance(given, Mapping) else [None] * len(labels)
        self.elements = list(map(_named, self.elements, labels, choices))

    def of(self, action: Any) -> str:
        """Return a short name for an action that is in the environment's form."""
        if isinstance(self._space, spaces.Discrete):
            return self.elements[0].say(action)
        values = elements_of(self._space, action)[:MAX_ELEMENTS_IN_A_NAME].tolist()
        said = list(map(Element.say, self.elements, values))
        more = " …" if len(self.elements) > len(said) else ""
        if self.named:
            pairs = zip(self.elements, said, strict=False)
            return ", ".join(f"{element.label}: {word}" for element, word in pairs) + more
        parts = []
        for keys, part in fields(self._space):
            size = math.prod(part.shape)
            own, said = " ".join(said[:size]), said[size:]
            if own:
                parts.append(f"{field_name(keys, '')}: {own}" if is_nested(self._space) else own)
        return ", ".join(parts) + more


def _plain_elements(space: spaces.Space) -> list[Element]:
    found: list[Element] = []
    for keys, part in fields(space):
        name = field_name(keys, "action")
        labels = [name + (str(list(at)) if at else "") for at in np.ndindex(part.shape)]
        values = [None] * len(labels) if isinstance(part, spaces.Box) else options(part)
        found += map(Element, labels, values)
    return found


def _named(element: Element, label: str, given: Any) -> Element:
    values = element.values
    if given is None:
        return Element(label, values)
    if values is None:
        raise ValueError(f"names for the values of {label!r}, which is continuous")
    if isinstance(given, Mapping):
        if unknown := [key for key in given if key not in values]:
            raise ValueError(f"the key {unknown[0]!r}, which is neither an action nor an agent")
        given = [given.get(value, value) for value in values]
    if len(names := _listed(given)) != len(values):
        what = "actions" if label == "action" else f"values of {label!r}"
        raise ValueError(f"{len(names)} names for {len(values)} {what}")
    return Element(label, values, tuple(names))


def _listed(given: Any) -> list[str]:
    if not isinstance(given, list | tuple | range | np.ndarray):
        raise ValueError(f"a {type(given).__name__} in place of a list")
    return [str(name) for name in given]
