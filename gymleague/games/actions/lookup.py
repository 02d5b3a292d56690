"""Chooses how the actions of a space are held in arrays."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.errors import InputError
from gymleague.games.actions.contract import Actions
from gymleague.games.actions.elements import leaves, options
from gymleague.games.actions.factored import FactoredActions
from gymleague.games.actions.numbered import DiscreteActions, JointActions

MAX_JOINT_ACTIONS = 65_536
MAX_JOINT_ELEMENTS = 32
"""The most elements whose combinations can be numbered, since `np.meshgrid` takes no more."""
MAX_ELEMENTS = 4_096
MAX_DISCRETE = 2**24
"""The largest `Discrete` action space that can be played. Training has a far lower limit."""
MAX_OPTIONS = 65_536
"""The most options that the discrete choices of one action may have in all."""


def actions_for(space: spaces.Space, bins: int | None = None) -> Actions:
    """Return a space's `Actions`, numbered if few enough. `bins` discretises each `Box` value."""
    if isinstance(space, spaces.Discrete):
        if space.n > MAX_DISCRETE:
            raise InputError(
                f"the game has {int(space.n):,} actions, and the limit is {MAX_DISCRETE:,}; split "
                "the choice into several, as a MultiDiscrete"
            )
        return DiscreteActions(space)
    parts = leaves(space)
    count = sum(math.prod(part.shape) for part in parts)
    if not 0 < count <= MAX_ELEMENTS:
        raise InputError(f"an action has {count:,} elements; give it 1 to {MAX_ELEMENTS:,}")
    boxes = [part for part in parts if isinstance(part, spaces.Box)]
    sizes = [
        len(each) for part in parts if not isinstance(part, spaces.Box) for each in options(part)
    ]
    if sum(sizes) > MAX_OPTIONS:
        raise InputError(
            f"an action's choices have {sum(sizes):,} options in all, and the limit is "
            f"{MAX_OPTIONS:,}; split the largest into several"
        )
    if boxes and bins is None:
        return FactoredActions(space)
    sizes += [bins or 0] * (count - len(sizes))
    if count <= MAX_JOINT_ELEMENTS and math.prod(sizes) <= MAX_JOINT_ACTIONS:
        return JointActions(space, [_levels(part, bins or 0) for part in parts])
    if boxes:
        raise InputError(
            f"{count} elements in {bins} bins have more than the limit of {MAX_JOINT_ACTIONS:,} "
            "combinations; lower game.action_bins, or leave it out"
        )
    return FactoredActions(space)


def _levels(leaf: Any, bins: int) -> list[np.ndarray]:
    if not isinstance(leaf, spaces.Box):
        return [np.array(each) for each in options(leaf)]
    if bins < 2:
        raise InputError(f"game.action_bins is {bins}; set it to at least 2, or leave it out")
    if not leaf.is_bounded():
        raise InputError("an unbounded Box cannot be discretised; give the actions finite bounds")
    levels = np.linspace(leaf.low.ravel(), leaf.high.ravel(), bins, axis=1, dtype=np.float64)
    if not np.issubdtype(leaf.low.dtype, np.floating):
        return [np.unique(level.round()) for level in levels]
    return [np.unique(level.astype(leaf.dtype)) for level in levels]
