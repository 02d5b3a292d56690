"""The entrants of a tournament: their names, and how to load them in any process."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.players.bots.entry import Bot
from gymleague.players.bots.source import BotSource
from gymleague.players.bots.terms import Terms
from gymleague.players.contract import Player
from gymleague.players.lookup import load, portable, snapshot_names
from gymleague.players.names import name_of, named, told_apart
from gymleague.players.outside import OutsidePlayer
from gymleague.players.user_code import UserCode
from gymleague.rating.results import MAX_GAMES, MAX_PLAYERS

BOT_BLOCK = 8
"""A bot gains nothing from a batch of games, and small blocks are saved sooner."""


class Entrant(NamedTuple):
    """Only its source is kept, since there may be thousands."""

    name: str
    source: Any
    bot: Bot | None


class Examined(NamedTuple):
    """What loading an entrant shows."""

    identity: str
    """Changes when the player is another, or has been trained further."""
    checksum: str | None
    """Of a bot's files."""
    largest_block: int


@dataclass(frozen=True)
class Entrants:
    """Players by number. The `log` of the `terms` is the folder for all the bots' logs."""

    entries: list[Entrant]
    code: UserCode
    terms: Terms

    @cached_property
    def names(self) -> list[str]:
        """All are different."""
        return [entry.name for entry in self.entries]

    @property
    def has_bots(self) -> bool:
        """Whether any is the user's own code."""
        return any(entry.bot for entry in self.entries)

    def after(self, names: Iterable[str]) -> Self:
        """The same entrants, with those of these `names` first and in that order."""
        place = {name: number for number, name in enumerate(names)}
        entries = sorted(self.entries, key=lambda entry: place.get(entry.name, len(place)))
        return replace(self, entries=entries)

    def logging_to(self, folder: Path | None) -> Self:
        """The same entrants, whose bots print to files in `folder`."""
        return replace(self, terms=self.terms._replace(log=folder))

    def load(self, number: int, game: Game) -> Player:
        """A player that the tournament may use as its own."""
        _, source, bot = self.entries[number]
        if bot:
            return bot.seated(self._terms_of(number), game)
        return load(source, game, **self.code._asdict())

    def portable(self, number: int, game: Game) -> Callable[[Game], Player]:
        """A way to load a player on a machine that has none of its files."""
        _, source, bot = self.entries[number]
        if bot:
            return partial(bot.seated, self._terms_of(number))
        return portable(source, game, self.code)

    def examine(self, number: int, game: Game) -> Examined:
        """Load a player before any game, so that a wrong one is refused at once."""
        _, source, bot = self.entries[number]
        quietly = self.terms._replace(log=Path(os.devnull))
        player = bot.seated(quietly, game) if bot else self.load(number, game)
        text, weights = (
            source if isinstance(source, str) else name_of(source),
            player.weights_checksum(),
        )
        one_by_one = bot and (self.terms.move_time or isinstance(player, OutsidePlayer))
        return Examined(
            f"{text} (weights {weights:08x})" if weights else text,
            bot.source.checksum() if bot and bot.source else None,
            BOT_BLOCK if one_by_one else MAX_GAMES,
        )

    def _terms_of(self, number: int) -> Terms:
        if self.terms.log is None:
            return self.terms
        return self.terms._replace(log=self.terms.log / f"{self._log_names[number]}.log")

    @cached_property
    def _log_names(self) -> list[str]:
        return told_apart([re.sub(r"[^\w.@#-]", "_", name)[:60].casefold() for name in self.names])


def enter(
    players: Iterable[Any] | Mapping[str, Any], snapshots: bool, code: UserCode, terms: Terms
) -> Entrants:
    """Name the players, and with `snapshots` add each run's snapshots after it."""
    if isinstance(players, str) or not isinstance(players, Iterable):
        raise InputError(f"players must be a list; write [{players!r}, 'random']")
    given = list(players.items()) if isinstance(players, Mapping) else _named(list(players))
    entries = []
    for name, source in given:
        name, source = str(name).strip(), str(source) if isinstance(source, Path) else source
        if not name or not name.isprintable():
            raise InputError(f"{name!r} cannot name a player; give it a name with NAME=PLAYER")
        entries.append((name, source))
        if snapshots and isinstance(source, str):
            run = Path(source).expanduser()
            entries += [(f"{name.rstrip('/')}@{s}", f"{run}@{s}") for s in snapshot_names(run)]
    if len(entries) > MAX_PLAYERS:
        raise InputError(f"{len(entries):,} players are too many; enter at most {MAX_PLAYERS:,}")
    entrants = _without_helpers([Entrant(name, one, Bot.of(one)) for name, one in entries])
    names = told_apart([entrant.name for entrant in entrants])
    return Entrants([e._replace(name=n) for e, n in zip(entrants, names, strict=True)], code, terms)


def _named(players: list[Any]) -> list[tuple[str, Any]]:
    """Files of one name in several folders are shown with their folders."""
    entries = list(map(named, players))
    bare = [
        source == str(player) != name
        for player, (name, source) in zip(players, entries, strict=True)
    ]
    files = Counter(
        name for name, _ in {entry for entry, is_bare in zip(entries, bare, strict=True) if is_bare}
    )
    return [
        (source.removesuffix(".py") if is_bare and files[name] > 1 else name, source)
        for (name, source), is_bare in zip(entries, bare, strict=True)
    ]


def _without_helpers(entrants: list[Entrant]) -> list[Entrant]:
    """`bots/*.py` takes in the modules that the bots import, too."""
    sources = [entrant.bot.source if entrant.bot else None for entrant in entrants]
    imported = {
        source.path.parent / file
        for source in filter(None, sources)
        for file in [*source.files.keys() - {source.path.name}, "__init__.py"]
    }

    def is_helper(source: BotSource | None) -> bool:
        return source is not None and source.path in imported and not source.defines_act()

    for entrant, source in zip(entrants, sources, strict=True):
        if is_helper(source):
            warnings.warn(f"{entrant.source} is left out, as it defines no act", stacklevel=5)
    return [one for one, source in zip(entrants, sources, strict=True) if not is_helper(source)]
