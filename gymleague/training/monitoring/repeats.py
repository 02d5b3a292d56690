"""Counts the distinct evaluation games, where deterministic players may repeat a game exactly."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

_UNSEEN = -1


@dataclass
class Repeats:
    """Tracks repeated openings, from which deterministic players play the same game again.

    Every pairing's n-th game has the same opening, so one list of openings serves them all.
    """

    openings: list[int] = field(default_factory=list)
    """A checksum of the random steps that start each pairing's n-th game."""
    steady: dict[int, bool] = field(default_factory=dict)
    """For each player that met an opening twice, whether the game always went the same way."""

    def note(self, pair: Sequence[int], first: int, games: list[np.ndarray], steps: int) -> None:
        """Record the actions of a pair's games from number `first` on. Openings last `steps`."""
        openings = [zlib.crc32(actions[:steps].tobytes()) for actions in games]
        self.openings += [_UNSEEN] * (first - len(self.openings))
        self.openings[first : first + len(games)] = openings
        if (different := len(set(openings))) < len(games):
            alike = len({actions.tobytes() for actions in games}) <= different
            for player in pair:
                self.steady[player] = alike and self.steady.get(player, True)

    def distinct(self, games: np.ndarray) -> np.ndarray:
        """Return the number of distinct openings in a pairing's first `games` (any shape)."""
        openings = np.array(self.openings, np.int64)
        again = openings != _UNSEEN
        again[np.unique(openings, return_index=True)[1]] = False
        return games - np.r_[0, np.cumsum(again)][np.minimum(games, len(again)).astype(np.int64)]

    def state(self) -> dict[str, Any]:
        """Return the openings and flags as a tree of JSON data and arrays."""
        return {"openings": np.array(self.openings, np.int64), "steady": list(self.steady.items())}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take the openings and flags from a tree that `state` returned."""
        self.openings, self.steady = state["openings"].tolist(), dict(state["steady"])

    @classmethod
    def from_state(cls, state: Mapping[str, Any] | None) -> Self:
        """Build an instance from a tree that `state` returned, or an empty one from None."""
        repeats = cls()
        if state:
            repeats.restore(state)
        return repeats
