"""A user's own player as an entrant of a tournament or a match, to be seated in any process."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from gymleague.errors import GameError
from gymleague.games.contract import Game
from gymleague.players.bots.inside import GuardedPlayer
from gymleague.players.bots.loading import file_bot, require_player
from gymleague.players.bots.process import BotProcess
from gymleague.players.bots.source import BotSource, names_file
from gymleague.players.bots.terms import Terms
from gymleague.players.contract import Player
from gymleague.players.lookup import bot_maker, load, names_bot
from gymleague.players.outside import OutsidePlayer
from gymleague.players.user_code import UserCode


@dataclass(frozen=True)
class Bot:
    """A factory, `make`, of an object with `act`, and its `source` if it was entered as a file."""

    make: Callable[[], Any]
    source: BotSource | None = None
    is_object: bool = False
    """Whether the bot is a Python object, which stays in this process if there is no clock."""

    @classmethod
    def of(cls, player: Any) -> Self | None:
        """Return the bot that a PLAYER stands for, or None for a built-in or trained player."""
        if not isinstance(player, str | Path):
            player = player.player if isinstance(player, OutsidePlayer) else player
            require_player(player)
            return None if isinstance(player, Player) else cls(lambda: player, is_object=True)
        if not names_bot(text := str(player)):
            return None
        if names_file(text):
            source = BotSource.of(text)
            return cls(partial(file_bot, source, alone=True), source)
        return cls(bot_maker(text))

    def has_process(self, terms: Terms) -> bool:
        """Return whether the bot plays from a process of its own."""
        return not self.is_object or terms.move_time is not None

    def seated(self, terms: Terms, game: Game) -> Player:
        """Return the bot as a player that forfeits a game whenever the bot fails."""
        if not self.has_process(terms):
            return GuardedPlayer(game.spec, self.make(), terms.timeout)
        return BotProcess(game.spec, self.make, terms)


@contextmanager
def seated_in_match(source: Any, game: Game, code: UserCode) -> Iterator[Player]:
    """Yield any player. A bot plays one game at a time, has no clock, and raises if it fails."""
    if (bot := Bot.of(source)) is None or bot.is_object:
        player = load(bot.make() if bot else source, game, **code._asdict())
        player.batched = player.batched and bot is None
        yield player
        return
    with closing(BotProcess(game.spec, bot.make, Terms(None, math.inf))) as process:
        if fault := process.start():
            raise GameError(f"{source} failed to start:\n{fault.detail}")
        process.forfeits = False
        yield process
