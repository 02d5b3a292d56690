"""The league inside a self-play environment: whom the caller meets, and how it fares."""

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
"""The caller's id in the league. Seated as an opponent, it stands for random play."""

# A player remembers its games by slot, and every environment numbers its slots from 0. So an
# object that remembers belongs to the first environment that seats it, and the others get copies.
_KEEPERS: "WeakValueDictionary[int, Opponents]" = WeakValueDictionary()


class Opponents:
    """Draws opponents from a league by the caller's results, and records those results."""

    def __init__(self, game: Game, opponent: Any, group: int) -> None:
        """`group` is that of the caller's seats."""
        self._game = game
        self._vacant = np.ones(len(game.spec.groups), np.bool_)  # [G] bool, has a seat to fill
        self._vacant[group] = len(game.spec.groups[group].seats) > 1
        self._fitting = np.ones((0, len(self._vacant)), np.bool_)  # [members, G] bool
        self.player = cache(self._load)
        self._names = np.array(["random"], object)  # [members] str
        self._odds: np.ndarray | None = None  # [members] float64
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
        """The members' names: [N] str."""
        if len(self._names) < len(self.league.members):
            self._names = np.array(["random", *(m.name for m in self.league.members[1:])], object)
        return self._names[members]

    def refresh(self, seed: Any = None) -> None:
        """Work out the odds anew. A seed that is repeated gets the odds that it had."""
        key = (seed, len(self.league.members))
        if seed is not None and self._pinned[0] == key:
            self._odds = self._pinned[1]
            return
        ready = [member for member, player in self.league.players.items() if player is not None]
        if len(self._vacant) > 1:
            self._note_who_fits()
            ready = np.array(ready, int)[self._fitting[ready][:, self._vacant].any(axis=1)].tolist()
        odds = np.zeros(len(self.league.members))
        odds[ready] = self.league.odds(LEARNER)[ready] if len(ready) > 1 else 1
        if not odds.any():
            odds[ready or LEARNER] = 1
        self._odds = odds / odds.sum()
        if seed is not None:
            self._pinned = (key, self._odds)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """An opponent for each of `count` games ([N] int64), and who sits where ([N, P] int64).

        Seats that the opponent does not fit go to another member that does, or to random play.
        """
        assert self._odds is not None
        spec, met = self._game.spec, _drawn(self._odds, count, rng)
        seating = met[:, None].repeat(len(spec.agents), axis=1)
        if not self._fitting.all():
            for group, fitting in zip(spec.groups, self._fitting.T, strict=True):
                odds, unfit = self._odds * fitting, np.flatnonzero(~fitting[met])
                others = _drawn(odds, len(unfit), rng)[:, None] if odds.any() else LEARNER
                seating[unfit[:, None], list(group.seats)] = others
        return met, seating

    def has_seat_for(self, player: PolicyPlayer) -> bool:
        """Whether it fits any seat but the caller's."""
        return any(map(player.fits, np.flatnonzero(self._vacant).tolist()))

    def record(
        self, members: np.ndarray, seats: np.ndarray, returns: np.ndarray, forfeits: np.ndarray
    ) -> None:
        """Enter N games: the caller's side against the best of the other sides.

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
        """Let other environments have the objects that this one kept."""
        for key, keeper in list(_KEEPERS.items()):
            if keeper is self:
                del _KEEPERS[key]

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
        if remembers(given) and _KEEPERS.setdefault(id(given), self) is not self:
            given = copy.deepcopy(given)
        return load(with_own_sensor(given, self._game.spec), self._game)


def _drawn(odds: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    total = odds.cumsum()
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
