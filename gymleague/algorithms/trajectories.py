"""Experience as a learner receives it.

A transition belongs to a seat: it runs from one decision of that seat to its next, with all the
reward that the seat got in between. Rows come in trajectories of one seat's consecutive decisions,
so a row's next observation and earlier frames are its neighbours, and each is stored once.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

LONGEST_TRAJECTORY = 48
"""The default cap on a trajectory's transitions, so a learner need not wait for a game's end."""


class Trajectories(NamedTuple):
    """N rows, one trajectory after another. Each ends with a `terminal` or a `bootstrap` row."""

    observation: np.ndarray  # [N, D], the sensor's dtype
    mask: np.ndarray  # [N, M] bool
    action: np.ndarray  # [N] int32, or [N, K] float32
    reward: np.ndarray  # [N] float32, up to the seat's next decision, in the policy's value unit
    seat: np.ndarray  # [N] int64
    place: np.ndarray  # [N] int64, the row's index in its trajectory
    terminal: np.ndarray  # [N] bool, the seat's last decision in an episode that really ended
    bootstrap: np.ndarray  # [N] bool, only there as the next observation of the row before
    burn_in: np.ndarray  # [N] bool, only there as an earlier frame of the rows after
    extras: dict[str, np.ndarray]  # each [N, ...], from the policy's `Decision`

    @property
    def trainable(self) -> np.ndarray:
        """The mask of the rows that are complete transitions, each delivered once: [N] bool."""
        return ~(self.bootstrap | self.burn_in)

    def stacked(self, frames: int) -> np.ndarray:
        """Return each row's frames, oldest first, as its policy saw them: [N, frames * D]."""
        if frames == 1:
            return self.observation
        back = np.minimum(np.arange(frames)[::-1], self.place[:, None])
        return self.observation[np.arange(len(back))[:, None] - back].reshape(len(back), -1)

    def take(self, rows: np.ndarray) -> Self:
        """Return a copy of the rows at these indices."""
        extras = {name: column[rows] for name, column in self.extras.items()}
        columns: list[Any] = [*(np.take(column, rows, axis=0) for column in self[:-1]), extras]
        return type(self)(*columns)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Concatenate several `Trajectories` into one."""
        extras = {name: np.concatenate([p.extras[name] for p in parts]) for name in parts[0].extras}
        return cls._make([*map(np.concatenate, zip(*(p[:-1] for p in parts), strict=True)), extras])


class Demonstrations(NamedTuple):
    """N moves to imitate, in sequences that each hold one seat's moves in one game of P seats."""

    observation: np.ndarray  # [N, D], the sensor's dtype
    mask: np.ndarray  # [N, M] bool
    action: np.ndarray  # [N] int32, or [N, K] float32
    seat: np.ndarray  # [N] int64
    place: np.ndarray  # [N] int64, the move's index in its sequence
    returns: np.ndarray  # [N, P] float32, discounted, from this move on; NaN where unknown

    def take(self, rows: np.ndarray) -> Self:
        """Return a copy of these rows."""
        return type(self)(*(column[rows] for column in self))


class Experience(NamedTuple):
    """The trajectories that one group of seats sends to its learner."""

    group: int
    held_out: bool
    """Whether these games are for validation, and must not be trained on."""
    rows: Trajectories
