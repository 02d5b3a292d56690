"""Sends objects to workers that lack this machine's files, and caches them there."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from gymleague.parallel.calls import packed

PACKED_KEPT = 32


class CacheUpdate(NamedTuple):
    """The objects, by key, that one worker must add to its cache or drop from it."""

    new: dict[int, bytes]
    dropped: list[int]

    def apply(self, held: dict[int, Any]) -> None:
        """Apply this update to the objects that a worker holds."""
        for key in self.dropped:
            del held[key]
        held.update({key: pickle.loads(pickled) for key, pickled in self.new.items()})


class ObjectCache:
    """Tracks the objects that each worker holds, and gets missing ones with `fetch(key)`.

    A worker keeps the `room` most recently used objects, or more if one job needs more.
    """

    def __init__(self, fetch: Callable[[int], Any], room: int) -> None:
        self._packed = lru_cache(PACKED_KEPT)(lambda key: packed(fetch(key), "a player"))
        self._room = room
        self._held: defaultdict[int, dict[int, None]] = defaultdict(dict)

    def update_for(self, worker: int, needed: Iterable[int]) -> CacheUpdate:
        """Return the update that gives a worker the objects whose keys are `needed`."""
        held, wanted = self._held[worker], dict.fromkeys(needed)
        new = {key: self._packed(key) for key in wanted if key not in held}
        spare = [key for key in held if key not in wanted]
        surplus = max(len(spare) + len(wanted) - self._room, 0)
        self._held[worker] = dict.fromkeys(spare[surplus:]) | wanted
        return CacheUpdate(new, spare[:surplus])

    def forget(self, worker: int) -> None:
        """Record that a worker was replaced, and so holds nothing."""
        self._held.pop(worker, None)
