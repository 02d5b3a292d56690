"""A player's evaluation of discrete actions. N counts rows, and A actions."""

from typing import NamedTuple

import numpy as np

from gymleague.search.prior import PRIOR_TEMPERATURE


class Advice(NamedTuple):
    """A policy's outputs: `q_values` from a Q-network, `logits` and `value` from actor-critic."""

    probabilities: np.ndarray | None  # [N, A] float64, of playing each action
    q_values: np.ndarray | None = None  # [N, A] float32, meaningless where an action is illegal
    logits: np.ndarray | None = None  # [N, A] float32, 0 for the best legal action
    value: np.ndarray | None = None  # [N] float32, the state value
    offsets: np.ndarray | None = None  # [N, S] float32
    """Set if the S sides' values sum to zero, each being its return less their mean. An action
    of value q to the mover's side is then worth `offsets - q / (S - 1)` to each of the others."""
    unit: float = 1.0
    """The factor that converts these values to the game's own rewards."""

    def scores(self) -> np.ndarray | None:
        """Return the Q-values, or estimates of them from `logits` and `value`: [N, A] float32."""
        if self.q_values is None and self.logits is not None and self.value is not None:
            return self.value[:, None] + PRIOR_TEMPERATURE * self.logits
        return self.q_values
