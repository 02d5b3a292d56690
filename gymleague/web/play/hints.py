"""The number that the page shows on each move, from a player's advice."""

from typing import Literal

import numpy as np

from gymleague.algorithms.advice import Advice

Kind = Literal["values", "probabilities", "preferences"]
"""Q-values, the probabilities of a sampling policy, or the softmax of a greedy policy's logits."""


def hints(advice: Advice | None, mask: np.ndarray) -> tuple[Kind | None, np.ndarray]:
    """Return the kind of hint, and one for each action ([A]), from `advice` for one decision."""
    if advice is None:
        return None, np.zeros(0)
    probs = advice.probabilities
    # A greedy player's probabilities are one-hot, so its values or logits say more.
    greedy = probs is None or np.count_nonzero(probs[0]) == 1
    if advice.q_values is not None and greedy:
        return "values", advice.q_values[0] * advice.unit
    if advice.logits is not None and greedy:
        logits = np.where(mask, advice.logits[0].astype(np.float64), -np.inf)
        weights = np.exp(logits - logits.max())
        return "preferences", weights / weights.sum()
    return (None, np.zeros(0)) if probs is None else ("probabilities", probs[0])
