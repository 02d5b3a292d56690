"""Alpha-rank (Omidshafiei et al. 2019): where an evolving population spends its time."""

import numpy as np
from numpy.typing import ArrayLike

from gymleague.rating.nash import payoff_matrix


def alpha_rank(payoffs: ArrayLike, alpha: float = 100.0, population: int = 50) -> np.ndarray:
    """The mass [N] on each player of a symmetric game, from the row player's payoffs [N, N].

    `alpha` is the strength of selection, per unit of payoff.
    """
    table = payoff_matrix(payoffs, square=True)
    edge = alpha * (table.T - table)  # [resident, mutant]
    size = np.maximum(np.abs(edge), 1e-100)
    # The chance that one mutant takes over, in a form that cannot overflow.
    flow = np.expm1(-size) / np.expm1(-population * size)
    flow *= np.exp((population - 1) * np.minimum(edge, 0))
    balance = flow.T - np.diag(flow.sum(axis=1))
    balance[-1] = 1
    mass = np.maximum(np.linalg.solve(balance, np.eye(len(table))[-1]), 0)
    return mass / mass.sum()
