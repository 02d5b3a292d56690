"""Equilibria of zero-sum matrix games, and Nash averaging (Balduzzi et al. 2018)."""

import numpy as np
from numpy.typing import ArrayLike


def solve_zero_sum(payoffs: ArrayLike) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the row mixture [M], column mixture [N] and value for the row's payoffs [M, N]."""
    table = payoff_matrix(payoffs)
    # The solver's tolerances are absolute, so the payoffs are scaled to [0, 1].
    lowest, scale = table.min(), np.ptp(table) or 1.0
    rows, columns, value = _maximin((table - lowest).T / scale)
    return _mixture(rows), _mixture(columns), float(lowest + scale * value)


def nash_averages(payoffs: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the maximum-entropy equilibrium [N], and each player's payoff against it [N].

    The payoffs [N, N] must be antisymmetric. Unlike Elo, this is unaffected by duplicate players.
    """
    from scipy.optimize import minimize
    from scipy.special import logsumexp, softmax

    table = payoff_matrix(payoffs, square=True)
    if not np.allclose(table, -table.T):
        raise ValueError("Nash averaging needs antisymmetric payoffs; pass (A - A.T) / 2")
    scaled = table / (np.abs(table).max() or 1.0)
    # By Tucker's theorem one equilibrium plays every player that it does not beat outright.
    widest, _, _ = _maximin(np.eye(len(table)) - scaled, at_most_zero=scaled)
    support = widest > -scaled @ widest
    against = scaled[:, support]

    def dual(multipliers: np.ndarray) -> tuple[float, np.ndarray]:
        logits = -multipliers @ against
        return logsumexp(logits), -against @ softmax(logits)

    multipliers = minimize(
        dual,
        np.zeros(len(table)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(None if played else 0, None) for played in support],
        options={"ftol": 0, "gtol": 1e-10},
    ).x
    mixture = np.zeros(len(table))
    mixture[support] = softmax(-multipliers @ against)
    return mixture, table @ mixture


def payoff_matrix(payoffs: ArrayLike, square: bool = False) -> np.ndarray:
    """Return the payoffs as a finite float matrix, or raise a ValueError."""
    table = np.asarray(payoffs, np.float64)
    if table.ndim != 2 or not table.size or (square and table.shape[0] != table.shape[1]):
        kind = "square matrix" if square else "matrix"
        raise ValueError(f"payoffs must be a non-empty {kind}, not of shape {table.shape}")
    if not np.isfinite(table).all():
        raise ValueError("payoffs must be finite; fill in the pairs that have not played")
    return table


def _maximin(
    gains: np.ndarray, at_most_zero: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the mixture x that maximises `min(gains @ x)`, the dual solution and the value."""
    from scipy.optimize import linprog

    size = gains.shape[1]
    limits = np.column_stack([-gains, np.ones(len(gains))])
    if at_most_zero is not None:
        limits = np.vstack([limits, np.pad(at_most_zero, [(0, 0), (0, 1)])])
    solved = linprog(
        c=np.append(np.zeros(size), -1.0),
        A_ub=limits,
        b_ub=np.zeros(len(limits)),
        A_eq=[np.append(np.ones(size), 0.0)],
        b_eq=[1.0],
        bounds=[(0, None)] * size + [(None, None)],
    )
    if not solved.success:
        raise ArithmeticError(f"no equilibrium was found: {solved.message}")
    return solved.x[:-1], -solved.ineqlin.marginals[: len(gains)], solved.x[-1]


def _mixture(weights: np.ndarray) -> np.ndarray:
    weights = np.where(weights > 1e-9, weights, 0.0)
    return weights / weights.sum()
