"""Guesses the sides of a game that declares none, from random play and the agents' names.

Letters: N games, P seats. Rewards come first: names only join seats that rewards do not oppose.
"""

import re
from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal

import numpy as np

from gymleague.games.teams import Sides, side_of_seats, sides_by_label

Basis = Literal["declared", "rewards", "names", "nothing"]
"""The evidence for a game's sides. With "nothing", no reward told the seats apart."""

CLOSE = 0.9
"""The agreement of two seats whose own rewards are small beside those that they share."""
LOOSE = 0.45
"""The agreement that is enough for seats of one kind, such as `agent_0` and `agent_1`."""
MOST_REGRET, MOST_REGRET_IN_A_DISPUTE = 0.25, 0.05
"""Teammates have a game that is this near the best of each, as a share of the range of returns."""
FALSE_ALARMS = 0.005
"""How often chance alone may make any two seats of a game look linked."""
STRAY_SHARE = 0.05
"""A finding must hold for this share of the pairs of seats of the same two kinds."""

_COLOUR = re.compile("red|blue|green|yellow|black|white")
_CONTESTANT = re.compile(
    "player|team|side|home|away|left|right|adversar|enem|opponent|rival|"
    "predator|prey|attack|defen|hider|seeker|evader|buyer|seller"
)


def guess_sides(
    agents: Sequence[str], returns: np.ndarray, turnover: np.ndarray, steps: np.ndarray
) -> tuple[Sides, Basis]:
    """Return the guessed sides, and the evidence for them.

    `returns` ([N, P]) sums each seat's rewards, `turnover` ([N, P]) their sizes, and `steps` ([N])
    is the length of each game.
    """
    seats, kinds = len(agents), _kinds(agents)
    same_kind = kinds[:, None] == kinds
    contestant = np.array([bool(_CONTESTANT.search(k) or _COLOUR.match(k)) for k in kinds])
    # Rivals too are paid alike for the length of a game, so look at what length does not explain.
    unexplained = _beyond_length(returns, steps)
    # Long games outweigh short ones, so count by Kish's effective sample size.
    noise = _noise(steps.sum() ** 2 / np.square(steps).sum() - (np.ptp(steps) > 0), seats)
    agreement = _agreement(unexplained)
    opposed = _widespread(_correlation(unexplained) < -noise, kinds)
    close = np.maximum(_agreement(returns), agreement) > max(CLOSE, noise)
    loose = (agreement > max(LOOSE, noise)) & same_kind & ~contestant
    linked = _widespread(close | loose, kinds) & ~opposed
    for seat, other in np.argwhere(np.triu(linked, 1)).tolist():
        if _bargain(returns[:, [seat, other]]):
            linked[seat, other] = linked[other, seat] = False
    alike = _mates(sides_paid_alike(returns, turnover))
    if (_mates(_components(linked | alike)) & opposed).any():
        linked[:] = False
    sides = _components(linked | alike)

    named = _components(_mates(sides) | same_kind)
    if 1 < len(set(kinds)) < seats and named != sides and not (_mates(named) & opposed).any():
        # Several roles that only ever gain, and never at another's cost, face the game itself.
        only_gains = returns.any() and np.allclose(returns, turnover, 1e-3)
        party = len(sides) == seats and only_gains and not (contestant.any() or opposed.any())
        return (sides_by_label([0] * seats) if party else named), "names"
    return sides, "rewards" if len(sides) < seats or np.ptp(returns, axis=0).any() else "nothing"


def sides_paid_alike(returns: np.ndarray, turnover: np.ndarray) -> Sides:
    """Seats are a team if their returns are equal in games that went differently.

    Turnover shows that where returns cannot: in Hanabi, random play loses all its points again.
    """
    sides: list[list[int]] = []
    for seat in range(returns.shape[1]):
        mates = (s for s in sides if np.allclose(returns[:, s[0]], returns[:, seat], 1e-6, 0))
        side = next(mates, None)
        if side and (
            np.ptp(returns[:, seat]) > 0 or _alike(turnover[:, side[0]], turnover[:, seat])
        ):
            side.append(seat)
        else:
            sides.append([seat])
    return tuple(map(tuple, sides))


def _alike(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(np.ptp(first) > 0 and np.allclose(first, second, 1e-6, 0))


def _kinds(agents: Sequence[str]) -> np.ndarray:
    """Each agent's colour if all have one, or else its name without its number: [P] str."""
    names = [agent.lower() for agent in agents]
    colours = [found[0] for name in names if (found := _COLOUR.match(name))]
    if len(colours) == len(names):
        return np.array(colours)
    return np.array([name.rstrip("0123456789") for name in names])


def _widespread(found: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """`found` ([P, P] bool) without stray pairs: among many seats, rare rewards fool any test."""
    names, kind_of, sizes = np.unique(kinds, return_inverse=True, return_counts=True)
    found, members = found & ~np.eye(len(kinds), dtype=np.bool_), np.eye(len(names))[kind_of]
    common = members.T @ found @ members >= STRAY_SHARE * np.outer(sizes, sizes)
    return found & common[np.ix_(kind_of, kind_of)]


def _beyond_length(returns: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """What is left of `returns` after a straight-line fit to `steps`: [N, P]."""
    line = np.column_stack([np.ones(len(steps)), steps - steps.mean()])
    left = returns - line @ np.linalg.lstsq(line, returns, rcond=None)[0]
    return np.where(np.abs(left) > 1e-6 * np.abs(returns).max(axis=0), left, 0)


def _noise(games: float, seats: int) -> float:
    """The largest correlation that chance explains, by Fisher's transformation."""
    if games <= 3:
        return np.inf
    pairs = max(seats * (seats - 1) // 2, 1)
    return float(np.tanh(NormalDist().inv_cdf(1 - FALSE_ALARMS / pairs) / np.sqrt(games - 3)))


def _covariance(returns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Up to a factor, the covariances ([P, P]) and the variances ([P]), which are never 0."""
    centred = (returns - returns.mean(axis=0)) * (np.ptp(returns, axis=0) > 0)
    products = centred.T @ centred
    return products, np.maximum(products.diagonal(), 1e-100)


def _correlation(returns: np.ndarray) -> np.ndarray:
    products, squares = _covariance(returns)
    return products / np.sqrt(squares[:, None] * squares)


def _agreement(returns: np.ndarray) -> np.ndarray:
    """Like a correlation, but 1 only where two seats' returns also move by equal amounts."""
    products, squares = _covariance(returns)
    return 2 * products / (squares[:, None] + squares)


def _bargain(returns: np.ndarray) -> bool:
    """Whether two seats ([N, 2]) agree only on what is bad, and each wants another good game."""
    regret = ((returns.max(axis=0) - returns) / np.ptp(returns, axis=0)).max(axis=1).min()
    good = returns[returns.sum(axis=1) >= np.median(returns.sum(axis=1))]
    dispute = _correlation(good)[0, 1] < -max(CLOSE, _noise(len(good), 2))
    return bool(regret > (MOST_REGRET_IN_A_DISPUTE if dispute else MOST_REGRET))


def _mates(sides: Sides) -> np.ndarray:
    """Whether two seats are on one side: [P, P] bool."""
    side_of = side_of_seats(sides)
    return side_of[:, None] == side_of


def _components(linked: np.ndarray) -> Sides:
    """The sides that links ([P, P] bool, true on the diagonal) join, directly or not."""
    labels = np.arange(len(linked))
    while ((lowest := np.where(linked, labels, len(labels)).min(axis=1)) != labels).any():
        labels = lowest
    return sides_by_label(labels.tolist())
