"""Where a changed game's observed values and actions were in the game before.

A *source* is an index into the old game's, or `NEW`. The fields of a space are paired by name, the
values of a `Discrete` by number, and the elements of an array by place, so arrays grow at the end.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from gymleague.games.actions.elements import options
from gymleague.games.fields import Keys, field_name, fields
from gymleague.games.spec import SeatGroup
from gymleague.observation.sensors import sensor_for

NEW = -1


@dataclass(frozen=True)
class Sources:
    """The old index, or `NEW`, of each observed value, seat and action of one group of seats."""

    values: np.ndarray  # [D] int64, of each observed value
    seats: np.ndarray  # [P] int64
    actions: np.ndarray  # [A] int64, of each numbered action; none if they are not numbered
    options: list[np.ndarray]  # for each choice, of its options among all the old ones end to end
    continuous: np.ndarray  # [V] int64
    guesses: list[str]
    """The assumptions made in matching, each worded to complete "It is a guess that ..."."""

    @classmethod
    def between(cls, new: SeatGroup, old: SeatGroup, seats: np.ndarray) -> Self:
        """Match the observed values and actions of the group `new` to those of `old`."""
        guesses: list[str] = []
        values = _places(_observed(new), _observed(old), "observation", guesses)
        elements = _places(_action_fields(new), _action_fields(old), "action", guesses)
        choices, old_choices = _choices(new), _choices(old)
        starts = np.cumsum([0, *map(len, old_choices.values())])[:-1]
        start_of = dict(zip(old_choices, starts.tolist(), strict=True))
        own = {
            element: matched(list(each), list(old_choices.get(elements[element], ())))
            for element, each in choices.items()
        }
        old_count = sum(math.prod(field.shape) for field in _action_fields(old))
        return cls(
            values,
            seats,
            _combinations(own, elements, old_choices) if new.actions.count else values[:0],
            [shifted(each, start_of.get(elements[element], 0)) for element, each in own.items()],
            matched(
                np.delete(elements, list(choices)).tolist(),
                np.delete(np.arange(old_count), list(old_choices)).tolist(),
            ),
            guesses,
        )


def matched(new: Sequence[Any], old: Sequence[Any]) -> np.ndarray:
    """Return the index in `old` of each label in `new`, or `NEW`: [len(new)] int64."""
    places = {label: place for place, label in enumerate(old)}
    return np.array([places.get(label, NEW) for label in new], np.int64)


def shifted(sources: np.ndarray, by: int) -> np.ndarray:
    """Add the offset `by` to every source that is not `NEW`."""
    return np.where(sources == NEW, NEW, sources + by)


def overlap(shape: Sequence[int], old: np.ndarray) -> np.ndarray:
    """Return an array of `shape` with as much of `old` as fits in its first corner, else `NEW`."""
    found = np.full(shape, NEW, np.int64)
    corner = tuple(slice(min(sides)) for sides in zip(shape, old.shape, strict=True))
    found[corner] = old[corner]
    return found


class _Field(NamedTuple):
    keys: Keys
    shape: tuple[int, ...]
    """The field's shape as its sensor writes it."""
    labels: list[tuple[int, int]] | None = None
    """For a one-hot field, the element and the value that each position stands for."""


def _observed(group: SeatGroup) -> list[_Field]:
    if group.custom_sensor:
        return [_Field((), tuple(group.sensor.shape))]
    found = []
    for keys, part in fields(group.observation_space):
        labels = None
        if isinstance(part, spaces.Discrete | spaces.MultiDiscrete):
            labels = [(at, value) for at, each in enumerate(options(part)) for value in each]
        found.append(_Field(keys, tuple(sensor_for(part).shape), labels))
    return found


def _action_fields(group: SeatGroup) -> list[_Field]:
    return [_Field(keys, part.shape or (1,)) for keys, part in fields(group.action_space)]


def _choices(group: SeatGroup) -> dict[int, range]:
    """Return the possible values of each discrete element of an action, by the element's index."""
    found: dict[int, range] = {}
    element, sizes = 0, iter(group.actions.choices)
    for _, part in fields(group.action_space):
        count = math.prod(part.shape)
        if group.actions.count or not isinstance(part, spaces.Box):
            firsts = np.ravel(getattr(part, "start", np.zeros(count, np.int64))).tolist()
            found |= {element + at: range(one, one + next(sizes)) for at, one in enumerate(firsts)}
        element += count
    return found


def _combinations(
    own: dict[int, np.ndarray], elements: np.ndarray, old_choices: dict[int, range]
) -> np.ndarray:
    """Return each joint action's source: the old one with the same options in the old choices."""
    picks = np.meshgrid(*own.values(), indexing="ij")
    by_old = {int(elements[element]): pick for element, pick in zip(own, picks, strict=True)}
    if not by_old.keys() & old_choices.keys():
        return np.full(picks[0].size, NEW)
    old_picks = np.array([by_old.get(old, np.zeros_like(picks[0])).ravel() for old in old_choices])
    sizes = list(map(len, old_choices.values()))
    found = np.ravel_multi_index(tuple(old_picks), sizes, mode="clip")
    return np.where((old_picks == NEW).any(axis=0), NEW, found)


def _places(new: list[_Field], old: list[_Field], whole: str, guesses: list[str]) -> np.ndarray:
    """Return the source of each value of the `new` fields, concatenated."""
    starts = np.cumsum([0, *(math.prod(field.shape) for field in old)]).tolist()
    parts = []
    for field, source in zip(new, _paired(new, old), strict=True):
        parts.append(np.full(math.prod(field.shape), NEW))
        if source == NEW:
            continue
        was, name = old[source], field_name(field.keys, whole)
        parts[-1] = shifted(_within(field, was), starts[source])
        if (parts[-1] == NEW).all():
            continue
        if _plain(field.keys) != _plain(was.keys):
            guesses.append(f"{name} is what {field_name(was.keys, whole)} was")
        if field.shape != was.shape and field.labels is None:
            sizes = f"from {list(was.shape)} to {list(field.shape)}"
            guesses.append(f"{name}, which went {sizes}, changed only at its end")
    return np.concatenate(parts)


def _paired(new: list[_Field], old: list[_Field]) -> np.ndarray:
    """Pair fields by name. An old field left over goes to the first new one of the same shape."""
    sources = matched(*([_plain(field.keys) for field in side] for side in (new, old)))
    for index in np.setdiff1d(np.arange(len(old)), sources).tolist():
        was, free = old[index], np.flatnonzero(sources == NEW).tolist()
        usual = [at for at in free if not was.keys and new[at].keys == ("observation",)]
        alike = [at for at in free if new[at][1:] == was[1:]]
        if fitting := usual or alike:
            sources[fitting[0]] = index
    return sources


def _within(new: _Field, old: _Field) -> np.ndarray:
    if new.labels is not None or old.labels is not None:
        return matched(new.labels or [None] * math.prod(new.shape), old.labels or [])
    places = np.arange(math.prod(old.shape)).reshape(old.shape)
    if len(new.shape) != len(old.shape):  # One plane may have become the first of several.
        if places.size == math.prod(new.shape):
            return places.ravel()
        if old.shape not in (new.shape[:-1], new.shape[1:]):
            return np.full(math.prod(new.shape), NEW)
        places = places[..., None] if old.shape == new.shape[:-1] else places[None]
    return overlap(new.shape, places).ravel()


def _plain(keys: Keys) -> tuple[str, ...]:
    """Return the keys as text, which is how a saved player stores those that JSON cannot hold."""
    return tuple(map(str, keys))
