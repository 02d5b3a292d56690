"""What a player thinks of numbered actions. N counts rows, and A actions."""

from typing import NamedTuple

import numpy as np

from gymleague.search.prior import PRIOR_TEMPERATURE


class Advice(NamedTuple):
    """A Q-network gives `q_values`, and an actor with a critic gives `logits` and `value`."""

    probabilities: np.ndarray | None  # [N, A] float64, with which it would play each
    q_values: np.ndarray | None = None  # [N, A] float32, the return after each, legal or not
    logits: np.ndarray | None = None  # [N, A] float32, 0 for the best legal action
    value: np.ndarray | None = None  # [N] float32, the return from here
    unit: float = 1.0
    """The reward that a return of 1 stands for."""

    def scores(self) -> np.ndarray | None:
        """Q-values, or else stand-ins whose best legal one is the value: [N, A] float32."""
        if self.q_values is None and self.logits is not None and self.value is not None:
            return self.value[:, None] + PRIOR_TEMPERATURE * self.logits
        return self.q_values
