"""The league of a self-play environment, which picks opponents and records the results."""

import copy
from collections.abc import Mapping
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.games.inspection.profile import sides_of
from gymleague.games.teams import side_of_seats, side_returns
from gymleague.gym.own_sensor import with_own_sensor
from gymleague.gym.policy import PolicyPlayer
from gymleague.league.manager import LeagueManager
from gymleague.players.contract import Player, by_value
from gymleague.players.lookup import load
from gymleague.players.names import named
from gymleague.players.outside import remembers
from gymleague.players.random import RandomPlayer

LEARNER = 0
"""The caller's id in the league. As an opponent's id, it stands for random play."""

# A player remembers its games by slot, and every environment numbers its slots from 0. So an
# object that remembers belongs to the first environment that seats it, and the others get copies.
_OWNERS: "WeakValueDictionary[int, Opponents]" = WeakValueDictionary()


class Opponents:
    """Draws opponents from a league by the caller's results, and records those results.

    `group` is the group of the caller's seats.
    """

    def __init__(self, game: Game, opponent: Any, group: int) -> None:
        self._game = game
        self._vacant = np.ones(len(game.spec.groups), np.bool_)  # [G] bool, has a seat to fill
        self._vacant[group] = len(game.spec.groups[group].seats) > 1
        self._fitting = np.ones((0, len(self._vacant)), np.bool_)  # [members, G] bool
        self.player = cache(self._load)
        self._names = np.array(["random"], object)  # [members] str
        self._probs: np.ndarray | None = None  # [members] float64
        self._pinned: tuple[Any, np.ndarray | None] = (None, None)
        self._sides = sides_of(game)
        self._side_of = side_of_seats(self._sides)  # [P] int64
        self.league = opponent if isinstance(opponent, LeagueManager) else _league_of(opponent)
        if self.league.payoffs.sides != 2:
            raise InputError("the caller plays against all the rest; use LeagueManager(sides=2)")
        for member in list(self.league.players):
            if self.league.players[member] is not None:
                self.player(member)  # A wrong name is refused now, not in mid-training.

    def names(self, members: np.ndarray) -> np.ndarray:
        """Return the names of league members: [N] str."""
        if len(self._names) < len(self.league.members):
            self._names = np.array(["random", *(m.name for m in self.league.members[1:])], object)
        return self._names[members]

    def refresh(self, seed: Any = None) -> None:
        """Recompute each opponent's probability. A repeated seed keeps those that it had."""
        key = (seed, len(self.league.members))
        if seed is not None and self._pinned[0] == key:
            self._probs = self._pinned[1]
            return
        ready = [member for member, player in self.league.players.items() if player is not None]
        if len(self._vacant) > 1:
            self._note_who_fits()
            ready = np.array(ready, int)[self._fitting[ready][:, self._vacant].any(axis=1)].tolist()
        probs = np.zeros(len(self.league.members))
        probs[ready] = self.league.odds(LEARNER)[ready] if len(ready) > 1 else 1
        if not probs.any():
            probs[ready or LEARNER] = 1
        self._probs = probs / probs.sum()
        if seed is not None:
            self._pinned = (key, self._probs)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return an opponent for each new game ([N] int64), and each seat's member ([N, P]).

        Seats that the opponent does not fit go to another member that does, or to random play.
        """
        assert self._probs is not None
        spec, opponents = self._game.spec, _sample(self._probs, count, rng)
        seating = opponents[:, None].repeat(len(spec.agents), axis=1)
        if not self._fitting.all():
            for group, fitting in zip(spec.groups, self._fitting.T, strict=True):
                probs, unfit = self._probs * fitting, np.flatnonzero(~fitting[opponents])
                others = _sample(probs, len(unfit), rng)[:, None] if probs.any() else LEARNER
                seating[unfit[:, None], list(group.seats)] = others
        return opponents, seating

    def has_seat_for(self, player: PolicyPlayer) -> bool:
        """Return whether a policy can play any seat other than the caller's."""
        return any(map(player.fits, np.flatnonzero(self._vacant).tolist()))

    def record(
        self, members: np.ndarray, seats: np.ndarray, returns: np.ndarray, forfeits: np.ndarray
    ) -> None:
        """Record N games, each as the caller's side against the best of the other sides.

        `members`, `seats` and `forfeits` are [N], and `returns` is [N, P].
        """
        games, side = np.arange(len(seats)), self._side_of[seats]
        totals = side_returns(returns, self._sides).astype(np.float64)
        own = totals[games, side]
        if len(self._sides) > 1:
            totals[games, side] = -np.inf
        best = totals.max(axis=1)
        own = np.where(forfeits, np.minimum(own, best - 1), own)
        later = np.minimum(side, 1)
        table = np.where(later[:, None], np.stack([best, own], 1), np.stack([own, best], 1))
        for member, rows in by_value(members):
            self.league.record(LEARNER, member, later[rows], table[rows])

    def release(self) -> None:
        """Let other environments use the stateful players that this one owned."""
        for key, owner in list(_OWNERS.items()):
            if owner is self:
                del _OWNERS[key]

    def _note_who_fits(self) -> None:
        groups = range(len(self._vacant))
        self._fitting = np.ones((len(self.league.members), len(groups)), np.bool_)
        for member, given in self.league.players.items():
            if given is not None and isinstance(player := self.player(member), PolicyPlayer):
                self._fitting[member] = list(map(player.fits, groups))

    def _load(self, member: int) -> Player:
        if member == LEARNER:
            return RandomPlayer(self._game.spec)
        given = self.league.players[member]
        if remembers(given) and _OWNERS.setdefault(id(given), self) is not self:
            given = copy.deepcopy(given)
        return load(with_own_sensor(given, self._game.spec), self._game)


def _sample(probs: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    total = probs.cumsum()
    return total.searchsorted(rng.random(count) * total[-1], side="right")


def _league_of(opponent: Any) -> LeagueManager:
    if isinstance(opponent, Mapping):
        given = list(opponent.items())
    else:
        given = list(map(named, opponent if isinstance(opponent, list | tuple) else [opponent]))
    if not given:
        raise InputError("the list of opponents is empty; give at least one, such as 'random'")
    league = LeagueManager()
    for name, player in given:
        if player is None:
            raise InputError("None is not an opponent; give a player, such as 'random'")
        taken = any(member.name == name for member in league.members)
        league.add(f"{name}#{len(league.members)}" if taken else name, player)
    return league
