"""Where a changed game's observed values, seats and actions were in the game before.

A *source* is an index into the old game's, or `NEW`. Whatever has a name is paired by it, and the
elements of an array by their index, so arrays grow at the end.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from gymleague.games.actions.elements import options
from gymleague.games.board.layout import BoardLayout
from gymleague.games.fields import field_name, fields
from gymleague.games.spec import SeatGroup
from gymleague.games.words.names import ActionNames
from gymleague.observation.sensors import sensor_for

NEW = -1
Names = Sequence[tuple[str, Sequence[str] | None]] | None
"""The name of each element of an action, with any names of its values; None if a game has none."""


class Option(NamedTuple):
    """The label of an output that scores one option of a choice, by the sources of both."""

    choice: int
    source: int


class Sources(NamedTuple):
    """The source of each observed value, seat and action of one group of seats."""

    values: np.ndarray  # [D] int64
    seats: np.ndarray  # [P] int64
    actions: list[Option]  # of each numbered action; empty if they are not numbered
    options: list[Option]  # of the options of all discrete choices, end to end
    continuous: np.ndarray  # [V] int64
    guesses: list[str]
    """The assumptions made in pairing, each worded to complete "It is a guess that ..."."""

    @classmethod
    def between(
        cls, new: SeatGroup, old: SeatGroup, seats: np.ndarray, names: Sequence[Names] = ()
    ) -> Self:
        """Pair the group `new` with `old`. Their action `names` count only if both have some."""
        guesses: list[str] = []
        values = _value_sources(_observed(new), _observed(old), guesses)
        names = names if names and all(names) else (None, None)
        (choices, continuous), (old_choices, old_continuous) = map(_elements, (new, old), names)
        which = paired([one[0] for one in choices], [one[0] for one in old_choices], guesses)
        picks = [
            paired(own, [] if source == NEW else old_choices[source][1], guesses)
            for (_, own), source in zip(choices, which, strict=True)
        ]
        sizes = [len(own) for _, own in old_choices]
        if not names[0] and tuple(sizes) != tuple(new.actions.choices):
            guesses.append("the actions, which lack names in one of the games, kept their numbers")
        joint = _joint_sources(which, picks, sizes).tolist() if new.actions.count else []
        return cls(
            values,
            seats,
            [Option(0, source) for source in joint],
            [Option(at, source) for at, own in zip(which, picks, strict=True) for source in own],
            paired(continuous, old_continuous, guesses),
            guesses,
        )

    def on_board(self, new: BoardLayout, old: BoardLayout) -> Self:
        """Pair the values and actions of a resized board by their cells, from its first corner."""
        values = np.full_like(self.values, NEW)
        values[new.beside] = np.append(old.beside, [NEW] * len(new.beside))[: len(new.beside)]
        corner = tuple(map(slice, map(min, new.places.shape, old.places.shape)))
        values[new.places[corner]] = old.places[corner]
        actions = [Option(0, source) for source in matched(_sites(new), _sites(old))]
        guess = f"the board went from {list(old.grid)} to {list(new.grid)} at its far sides"
        return self._replace(values=values, actions=actions, guesses=[guess])


def matched(new: Sequence[Any], old: Sequence[Any]) -> np.ndarray:
    """Return the index in `old` of each label in `new`, or `NEW`. Repeats are paired in order."""
    places = defaultdict(list)
    for place, label in reversed(list(enumerate(old))):
        places[label].append(place)
    return np.array([places[label].pop() if places[label] else NEW for label in new], np.int64)


def paired(new: Sequence[Any], old: Sequence[Any], guesses: list[str]) -> np.ndarray:
    """Match names. A new name at the index of one that has gone is taken for its new name."""
    sources = matched(new, old)
    renamed = sorted(set(np.flatnonzero(sources[: len(old)] == NEW).tolist()) - set(sources))
    sources[renamed] = renamed
    guesses += [f"{new[index]} is what {old[index]} was" for index in renamed[:3]]
    return sources


def _observed(group: SeatGroup) -> dict[str, tuple[list[int], list[Any]]]:
    """Return each field's shape, and the index or the one-hot meaning of each of its values."""
    found = {}
    for keys, part in [((), None)] if group.custom_sensor else fields(group.observation_space):
        shape = list((group.sensor if part is None else sensor_for(part)).shape)
        # Indices are padded, so that one plane is the first of several.
        labels: list[Any] = list(np.ndindex(*shape, *[1] * (4 - len(shape))))
        if isinstance(part, spaces.Discrete | spaces.MultiDiscrete):
            shape, labels = [], [(at, one) for at, own in enumerate(options(part)) for one in own]
        found[field_name(tuple(map(str, keys)), "") or "observation"] = shape, labels
    return found


def _value_sources(new: dict[str, Any], old: dict[str, Any], guesses: list[str]) -> np.ndarray:
    """Pair fields by name. One that has gone is taken for the first new one that is just alike."""
    name_now = {name: name for name in old if name in new}
    for name in old:
        alike = (one for one in new if one not in name_now.values() and new[one] == old[name])
        if name not in new and (successor := next(alike, None)):
            name_now[name] = successor
            guesses.append(f"{successor} is what {name} was")
        elif name in new and (before := old[name][0]) != (after := new[name][0]):
            guesses.append(f"{name}, which went from {before} to {after}, changed only at its end")
    return matched(
        [(name, label) for name in new for label in new[name][1]],
        [(name_now.get(name), label) for name in old for label in old[name][1]],
    )


def _elements(group: SeatGroup, names: Names) -> tuple[list[tuple[str, Any]], list[str]]:
    """Return each discrete choice's name with those of its options, and the continuous names."""
    choices, continuous, sizes = [], [], iter(group.actions.choices)
    for at, element in enumerate(ActionNames(group.action_space).elements):
        name, given = names[at] if names else (element.label, None)
        if element.values or group.actions.count:
            size = next(sizes)
            choices.append((name, given or list(map(str, element.values or range(size)))))
        else:
            continuous.append(name)
    return choices, continuous


def _joint_sources(which: np.ndarray, picks: list[np.ndarray], sizes: list[int]) -> np.ndarray:
    """Return each joint action's source: the old one with the same options in the old choices."""
    grids = [grid.ravel() for grid in np.meshgrid(*picks, indexing="ij")]
    by_old = dict(zip(which.tolist(), grids, strict=True))
    if by_old.keys() == {NEW}:
        return np.full_like(grids[0], NEW)
    old_picks = np.array([by_old.get(old, 0 * grids[0]) for old in range(len(sizes))])
    found = np.ravel_multi_index(tuple(old_picks), sizes, mode="clip")
    return np.where((old_picks == NEW).any(axis=0), NEW, found)


def _sites(layout: BoardLayout) -> list[tuple[Any, ...]]:
    """Return the two sites of each action, in terms that do not depend on the board's size."""
    rows, columns = layout.grid
    lines = [*product(["column"], range(columns)), *product(["row"], range(rows))]
    sites = [*np.ndindex(rows, columns), *lines, "nowhere"]
    return [(sites[first], sites[second]) for first, second in layout.action_sites[0]]
