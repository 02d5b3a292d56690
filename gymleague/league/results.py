"""The results of finished training games, before they are entered in the payoff table."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np


class GameResults(NamedTuple):
    """N games, in each of which a learner took one of S sides and an opponent all the others."""

    learner: np.ndarray  # [N] int64
    opponent: np.ndarray  # [N] int64
    side: np.ndarray  # [N] int64, the learner's
    returns: np.ndarray  # [N, S] float64

    @classmethod
    def joined(cls, parts: Sequence[Self], sides: int = 1) -> Self:
        """Concatenate several `GameResults` into one. `sides` sets the shape if there are none."""
        if not parts:
            return cls.from_table(np.zeros((0, 3 + sides)))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def from_table(cls, table: np.ndarray) -> Self:
        """Rebuild the results from the array that `table` returned."""
        learner, opponent, side = table[:, :3].astype(np.int64).T
        return cls(learner, opponent, side, table[:, 3:])

    def table(self) -> np.ndarray:
        """Return the columns as one array, as a checkpoint stores them: [N, 3 + S] float64."""
        return np.column_stack(self)

    def take(self, rows: np.ndarray) -> Self:
        """Return the results of the games that `rows` selects."""
        return type(self)(*(column[rows] for column in self))
