"""Alpha-rank (Omidshafiei et al. 2019), which ranks players by evolutionary dynamics."""

import numpy as np
from numpy.typing import ArrayLike

from gymleague.rating.nash import payoff_matrix


def alpha_rank(payoffs: ArrayLike, alpha: float = 100.0, population: int = 50) -> np.ndarray:
    """Return the stationary distribution [N] for a symmetric game's row payoffs [N, N].

    `alpha` is the selection intensity, per unit of payoff.
    """
    table = payoff_matrix(payoffs, square=True)
    advantage = alpha * (table.T - table)  # [resident, mutant]
    size = np.maximum(np.abs(advantage), 1e-100)
    # The fixation probability of one mutant, in a form that cannot overflow.
    fixation = np.expm1(-size) / np.expm1(-population * size)
    fixation *= np.exp((population - 1) * np.minimum(advantage, 0))
    balance = fixation.T - np.diag(fixation.sum(axis=1))
    balance[-1] = 1
    mass = np.maximum(np.linalg.solve(balance, np.eye(len(table))[-1]), 0)
    return mass / mass.sum()
