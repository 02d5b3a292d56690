"""The frozen players that join a league from outside: its guests and its baseline."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Self

from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.players.contract import Player
from gymleague.players.lookup import load, portable, snapshot_names
from gymleague.players.names import split_name
from gymleague.players.user_code import UserCode
from gymleague.training.monitoring.evaluation import BASELINE_PREFIX
from gymleague.training.setup.config import LeagueSettings


@dataclass(frozen=True)
class Guests:
    """The source of each guest by name, with the game and the user's code needed to load it."""

    sources: Mapping[str, str]
    game: Game
    code: UserCode

    @classmethod
    def of(cls, settings: LeagueSettings, game: Game, code: UserCode) -> Self:
        """Collect the guests in `settings`, loading each once to refuse a bad one early."""
        sources = {}
        for name, source in map(split_name, settings.players):
            run = source.removesuffix("@*")
            if run == source:
                sources[name] = source
            elif snapshots := snapshot_names(run):
                sources |= {f"{name.removesuffix('@*')}@{s}": f"{run}@{s}" for s in snapshots}
            else:
                raise InputError(f"{run} has no snapshots; name a folder made by train --out")
        if settings.baseline:
            sources[BASELINE_PREFIX + settings.baseline] = settings.baseline
        guests = cls(sources, game, code)
        for name in sources:
            guests.load(name)
        return guests

    def load(self, name: str) -> Player:
        return load(self._source(name), self.game, **self.code._asdict())

    def portable(self, name: str) -> Callable[[], Player]:
        return partial(portable(self._source(name), self.game, self.code), self.game)

    def _source(self, name: str) -> str:
        # A baseline that the run has moved on to is not among the sources.
        return self.sources.get(name, name.removeprefix(BASELINE_PREFIX))
