"""The form controls with which a person enters a factored or continuous action."""

from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.errors import InputError
from gymleague.games.actions.elements import assemble, leaves
from gymleague.games.actions.numbered import JointActions
from gymleague.games.spec import SeatGroup
from gymleague.games.words.names import ActionNames, Element

NO_BOUND = 1e30
"""A bound of this size or more counts as infinite, since games often use the largest float."""


def needs_controls(group: SeatGroup) -> bool:
    """Return whether an action is assembled from elements, rather than picked from a list."""
    return not group.actions.count or len(group.actions.choices) > 1


def controls(group: SeatGroup, names: ActionNames, mask: np.ndarray) -> list[dict[str, Any]]:
    """Return a control for each element of an action: its legal `options`, or `low` and `high`."""
    places = [(part, at) for part in leaves(group.action_space) for at in np.ndindex(part.shape)]
    found = []
    for element, options, (part, at) in zip(
        names.elements, _legal_options(group, names, mask), places, strict=True
    ):
        control: dict[str, Any] = {"label": element.label}
        if options is None:
            whole = part.low.dtype.kind != "f"
            control |= {"low": _bound(part.low[at]), "high": _bound(part.high[at]), "whole": whole}
        else:
            switch = isinstance(part, spaces.MultiBinary) and not element.names
            labels = list(map(element.say, options))
            control |= {"options": options, "names": labels, "switch": switch}
        found.append(control)
    return found


def action_from(group: SeatGroup, offered: list[dict[str, Any]], values: list[float]) -> Any:
    """Encode one value from each control as an action. Raise `InputError` for a bad value."""
    if len(values) != len(offered):
        raise InputError(f"Give {len(offered)} values, not {len(values)}.")
    for control, value in zip(offered, values, strict=True):
        label = control["label"]
        if "options" in control:
            if value not in control["options"]:
                raise InputError(f"{label} cannot be {value:g}; choose one of those offered.")
            continue
        low = -NO_BOUND if control["low"] is None else control["low"]
        high = NO_BOUND if control["high"] is None else control["high"]
        if not low <= value <= high or (control["whole"] and value % 1):
            kind = "a whole number" if control["whole"] else "a number"
            raise InputError(f"{label} is {value:g}; give {kind} from {low:g} to {high:g}.")
    return group.actions.encode(assemble(group.action_space, np.array(values)))


def _legal_options(group: SeatGroup, names: ActionNames, mask: np.ndarray) -> list[Any]:
    """Return each element's values that occur in a legal action, or None if it is continuous."""
    if isinstance(actions := group.actions, JointActions):
        legal = np.nonzero(mask.reshape(actions.choices))
        pairs = zip(actions.levels, legal, strict=True)
        return [levels[np.unique(indices)].tolist() for levels, indices in pairs]
    allowed = iter(mask.tolist())

    def options(element: Element) -> list[int] | None:
        return None if element.values is None else [at for at in element.values if next(allowed)]

    return list(map(options, names.elements))


def _bound(value: Any) -> float | None:
    # Going through text gives the shortest decimal: 0.1, not a float32's 0.10000000149.
    return float(str(value + 0)) if abs(float(value)) < NO_BOUND else None
