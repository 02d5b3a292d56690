"""The matchmaking rules: each gives the probability of meeting every member of a league."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gymleague.league.pfsp import pfsp, uniform
from gymleague.league.roles import Matchmaking, OpponentPool

FORGOTTEN_BELOW = 0.7


@dataclass(frozen=True)
class LeagueView:
    """The facts about a league of M members that matchmaking needs for one learner."""

    learner: int
    win_rates: np.ndarray  # [M] float64
    frozen: np.ndarray  # [M] bool, snapshots and guests
    main: np.ndarray  # [M] bool, main learners and their snapshots
    parents: np.ndarray  # [M] int64, -1 for all but snapshots
    equilibrium: np.ndarray  # [M] float64, all zero until the league has been solved

    @property
    def live_mains(self) -> np.ndarray:
        return self.main & ~self.frozen


def odds(rules: list[Matchmaking], view: LeagueView) -> np.ndarray:
    """Return the probability of meeting each member under a role's rules: [M] float64."""
    total = np.sum([rule.share * _POOLS[rule.pool](rule, view) for rule in rules], axis=0)
    return total / total.sum()


def _itself(_: Matchmaking, view: LeagueView) -> np.ndarray:
    return _only(view.learner, view)


def _snapshots(rule: Matchmaking, view: LeagueView) -> np.ndarray:
    return _weigh(view.frozen, rule, view)


def _guests(rule: Matchmaking, view: LeagueView) -> np.ndarray:
    return _weigh(view.frozen & (view.parents < 0), rule, view)


def _main(rule: Matchmaking, view: LeagueView) -> np.ndarray:
    """Pick a main learner, or its snapshots if the win rate against it is at most `threshold`."""
    choices = []
    for main in np.flatnonzero(view.live_mains).tolist():
        past = view.parents == main
        outmatched = view.win_rates[main] <= rule.threshold and past.any()
        choices.append(_weigh(past, rule, view) if outmatched else _only(main, view))
    return np.mean(choices, axis=0)


def _weaknesses(rule: Matchmaking, view: LeagueView) -> np.ndarray:
    """Pick exploiters that win, else main snapshots no longer beaten, else a main learner."""
    snapshots = view.parents >= 0
    exploiters = snapshots & ~view.main & (view.win_rates < rule.threshold)
    forgotten = snapshots & view.main & (view.win_rates < FORGOTTEN_BELOW)
    for pool in (exploiters, forgotten):
        if pool.any():
            return _weigh(pool, rule, view)
    return view.live_mains / view.live_mains.sum()


def _equilibrium(rule: Matchmaking, view: LeagueView) -> np.ndarray:
    return view.equilibrium if view.equilibrium.any() else _snapshots(rule, view)


def _weigh(pool: np.ndarray, rule: Matchmaking, view: LeagueView) -> np.ndarray:
    """Return PFSP probabilities over a pool. If the pool is empty, the learner plays itself."""
    if not pool.any():
        return _only(view.learner, view)
    rates, result = view.win_rates[pool], np.zeros(len(pool))
    result[pool] = uniform(rates) if rule.weighting == "uniform" else pfsp(rates, rule.weighting)
    return result


def _only(member: int, view: LeagueView) -> np.ndarray:
    return (np.arange(len(view.frozen)) == member).astype(np.float64)


_POOLS: dict[OpponentPool, Callable[[Matchmaking, LeagueView], np.ndarray]] = {
    "self": _itself,
    "snapshots": _snapshots,
    "guests": _guests,
    "main": _main,
    "weaknesses": _weaknesses,
    "equilibrium": _equilibrium,
}
