"""The entrants of a tournament: their names, and how to load them in any process."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.players.bots.entry import Bot
from gymleague.players.bots.process import BotProcess
from gymleague.players.bots.terms import Terms
from gymleague.players.contract import Player
from gymleague.players.lookup import load, portable, snapshot_names
from gymleague.players.names import name_of, named, told_apart
from gymleague.players.user_code import UserCode
from gymleague.rating.results import MAX_GAMES, MAX_PLAYERS

BOT_BLOCK = 8
"""The most games in a bot's block. Bots gain nothing from batches, and small ones save sooner."""


class Entrant(NamedTuple):
    """A player's name and source. It is loaded only when needed, as there may be thousands."""

    name: str
    source: Any
    bot: Bot | None


class EntrantFacts(NamedTuple):
    """What is learned about an entrant by loading it once."""

    identity: str
    """The player's source and the checksum of its weights, which further training changes."""
    checksum: str | None
    """The checksum of a bot's source files; None for other players."""
    largest_block: int
    failure: str | None = None
    """The error for which a bot could not start."""
    acts_differently: bool = False
    """Whether a bot no longer makes the moves that it made in its stored games."""


@dataclass(frozen=True)
class Entrants:
    """A tournament's players, by number. `terms.log` is the folder for all the bots' logs."""

    entries: list[Entrant]
    code: UserCode
    terms: Terms

    @cached_property
    def names(self) -> list[str]:
        """The players' names, which are unique."""
        return [entry.name for entry in self.entries]

    @property
    def has_bots(self) -> bool:
        """Whether any player is the user's own code."""
        return any(entry.bot for entry in self.entries)

    def ordered_as(self, names: Iterable[str]) -> Self:
        """Return the same entrants, with those in `names` first and in that order."""
        place = {name: number for number, name in enumerate(names)}
        entries = sorted(self.entries, key=lambda entry: place.get(entry.name, len(place)))
        return replace(self, entries=entries)

    def without(self, names: Container[str]) -> Self:
        """Return the same entrants, except for those with these names."""
        return replace(self, entries=[entry for entry in self.entries if entry.name not in names])

    def logging_to(self, folder: Path | None) -> Self:
        """Return the same entrants, with bots that print to files in `folder`."""
        return replace(self, terms=self.terms._replace(log=folder))

    def load(self, number: int, game: Game) -> Player:
        """Load the player with this number, for the tournament's use."""
        _, source, bot = self.entries[number]
        if bot:
            return bot.seated(self._terms_of(number), game)
        return load(source, game, **self.code._asdict())

    def portable(self, number: int, game: Game) -> Callable[[Game], Player]:
        """Return a function that loads a player on a machine that has none of its files."""
        _, source, bot = self.entries[number]
        if bot:
            return partial(bot.seated, self._terms_of(number))
        return portable(source, game, self.code)

    def examine(self, number: int, game: Game) -> EntrantFacts:
        """Load a player before any game, so that a wrong one is refused at once."""
        _, source, bot = self.entries[number]
        text = source if isinstance(source, str) else name_of(source)
        if bot is None:
            weights = self.load(number, game).weights_checksum()
            identity = f"{text} (weights {weights:08x})" if weights else text
            return EntrantFacts(identity, None, MAX_GAMES)
        checksum, fault = bot.source.checksum() if bot.source else None, None
        if bot.has_process(self.terms):
            with self.on_trial(bot, game) as process:
                fault = process.start()
        return EntrantFacts(text, checksum, BOT_BLOCK, fault.detail if fault else None)

    def on_trial(self, bot: Bot, game: Game) -> AbstractContextManager[BotProcess]:
        """Return a context that holds a copy of a bot in a process, whose output is dropped."""
        return closing(BotProcess(game.spec, bot.make, self.terms._replace(log=Path(os.devnull))))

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
    """Return each player's name and source. Files that share a name get their folders in it."""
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
    """Drop the files that are only imported by bots, which `bots/*.py` matches too."""
    sources = {n: e.bot.source for n, e in enumerate(entrants) if e.bot and e.bot.source}
    imported = {
        source.path.parent / file
        for source in sources.values()
        for file in [*source.files.keys() - {source.path.name}, "__init__.py"]
    }
    helpers = [n for n, one in sources.items() if one.path in imported and not one.defines_act()]
    for number in helpers:
        warnings.warn(f"{entrants[number].source} is left out, as it defines no act", stacklevel=5)
    return [entrant for number, entrant in enumerate(entrants) if number not in helpers]
