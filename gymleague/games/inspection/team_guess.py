"""Finds the sides of a game that declares none.

Teammates gain together when play differs on the same seed. Luck that all seats share is the same
in those games, so it is no evidence. Names only break ties. Letters: N games, P seats.
"""

import re
from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal

import numpy as np

from gymleague.games.teams import Sides, side_of_seats, sides_by_label

Basis = Literal["declared", "rewards", "names", "turns", "nothing"]
"""The evidence for a game's sides. With "turns", two seats alternate and play showed no more."""

CLOSE, LOOSE = 0.9, 0.45
"""The agreement that makes two seats a team alone, and that does with a name or rival in common."""
FALSE_ALARMS = 0.005
"""How often chance alone may make any two seats of a game look linked."""
STRAY_SHARE = 0.05
"""A finding must hold for this share of the pairs of seats of the same two kinds."""
SELDOM = 1 / 3
"""Seats that are paid in a smaller share of games are not taken for rivals without more proof."""

_COLOUR = re.compile("red|blue|green|yellow|black|white")
_SIDE = re.compile(f"^({_COLOUR.pattern})|player|team|side")


def guess_sides(
    agents: Sequence[str],
    returns: np.ndarray,
    turnover: np.ndarray,
    steps: np.ndarray,
    luck: np.ndarray,
) -> tuple[Sides, Basis]:
    """Return the sides and their evidence. With "nothing", each seat is returned as a side.

    `returns` ([N, P]) sums each seat's rewards, and `turnover` ([N, P]) their sizes. `steps` ([N])
    is each game's length. Games with the same label in `luck` ([N]) differ only in their play.
    """
    seats, kinds = len(agents), _kinds(agents)
    same_kind, sides_named = kinds[:, None] == kinds, np.array([*map(_SIDE.search, kinds)], bool)
    gains, longer = _due_to_play(returns, luck), _due_to_play(steps[:, None], luck)
    weights = (steps - longer[:, 0])[:, None] ** -0.5  # Or a few long games would outweigh all.
    gains, longer = weights * gains, weights * longer
    # Rivals too are paid alike for the length of a game, so look at what length does not explain.
    unexplained = gains - longer @ np.linalg.lstsq(longer, gains, rcond=None)[0]
    unexplained[np.abs(unexplained) <= 1e-6 * np.abs(returns).max(axis=0)] = 0
    # A seat's evidence is the games in which play changed its return, less one for each mean.
    freedom = [changed.sum() - len(set(luck[changed])) - longer.any() for changed in gains.T != 0]
    noise = np.array([_noise(own, seats) for own in freedom])
    noise = np.maximum(noise, noise[:, None])
    opposed = _widespread(_correlation(unexplained) < -noise, kinds)
    agreement = _agreement(unexplained)
    close = np.maximum(_agreement(gains), agreement) > np.maximum(CLOSE, noise)
    akin = (same_kind & ~sides_named) | opposed @ opposed
    loose = akin & (agreement > np.maximum(LOOSE, noise))
    linked = _widespread(close | loose, kinds) & ~opposed
    for seat, other in np.argwhere(np.triu(linked, 1)).tolist():
        linked[seat, other] = linked[other, seat] = not _dispute(returns[:, [seat, other]])
    moved = (gains != 0).any(axis=0) | (_due_to_play(turnover, luck) != 0).any(axis=0)
    equal = _widespread(_mates(sides_paid_alike(returns, turnover)) & moved & moved[:, None], kinds)
    sides = _components(linked | equal)
    if (_mates(sides) & opposed).any():
        sides = _components(equal)

    related, named = len(sides) < seats or opposed.any(), _components(_mates(sides) | same_kind)
    if 1 < len(set(kinds)) < seats and named != sides and not (_mates(named) & opposed).any():
        # Kinds that only ever gain may as well be the roles in one party.
        if related or sides_named.any() or (gains.any() and not np.allclose(returns, turnover)):
            return named, "names"
        return sides, "nothing"
    paid_apart = gains.any() and (turnover > 0).mean() >= SELDOM
    return sides, "rewards" if related or paid_apart else "nothing"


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


def _due_to_play(values: np.ndarray, luck: np.ndarray) -> np.ndarray:
    """Return `values` ([N, K]) less their mean in the games with the same `luck` ([N])."""
    same = luck[:, None] == luck
    left = values - same @ values.astype(np.float64) / same.sum(axis=1, keepdims=True)
    return np.where(np.abs(left) > 1e-6 * np.abs(values).max(axis=0), left, 0)


def _noise(freedom: int, seats: int) -> float:
    """Return the largest correlation that chance explains, with these degrees of freedom."""
    if freedom <= 2:
        return np.inf
    pairs = max(seats * (seats - 1) // 2, 1)
    return float(np.tanh(NormalDist().inv_cdf(1 - FALSE_ALARMS / pairs) / np.sqrt(freedom - 2)))


def _correlation(gains: np.ndarray) -> np.ndarray:
    """Return the correlations ([P, P]) of centred `gains` ([N, P])."""
    sizes = np.maximum(np.linalg.norm(gains, axis=0), 1e-50)
    return gains.T @ gains / (sizes[:, None] * sizes)


def _agreement(gains: np.ndarray) -> np.ndarray:
    """Return a correlation ([P, P]) that is 1 only where two seats also gain equal amounts."""
    squares = np.maximum(np.square(gains).sum(axis=0), 1e-100)
    return 2 * gains.T @ gains / (squares[:, None] + squares)


def _dispute(returns: np.ndarray) -> bool:
    """Return whether two seats ([N, 2]) agree only on what is bad, as in the game of chicken."""
    good = returns[returns.sum(axis=1) >= returns.sum(axis=1).mean()]
    gains = _due_to_play(good, np.zeros(len(good)))
    return bool(_correlation(gains)[0, 1] < -max(CLOSE, _noise(len(good) - 1, 2)))


def _mates(sides: Sides) -> np.ndarray:
    """Return whether two seats are on one side: [P, P] bool."""
    side_of = side_of_seats(sides)
    return side_of[:, None] == side_of


def _components(linked: np.ndarray) -> Sides:
    """Return the sides that links ([P, P] bool) join, directly or not."""
    labels = np.arange(len(linked))
    while ((lowest := np.where(linked, labels, labels[:, None]).min(axis=1)) < labels).any():
        labels = np.minimum(labels, lowest)
    return sides_by_label(labels.tolist())
