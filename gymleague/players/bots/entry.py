"""A user's own player as a tournament entrant, which can be seated in any process."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.players.bots.inside import guarded
from gymleague.players.bots.loading import file_bot, require_player
from gymleague.players.bots.process import BotProcess
from gymleague.players.bots.source import BotSource, names_file
from gymleague.players.bots.terms import Terms
from gymleague.players.contract import Player
from gymleague.players.lookup import bot_maker, names_bot
from gymleague.players.outside import OutsidePlayer


@dataclass(frozen=True)
class Bot:
    """A factory, `make`, of an object with `act`, and its `source` if it was entered as a file."""

    make: Callable[[], Any]
    source: BotSource | None = None

    @classmethod
    def of(cls, player: Any) -> Self | None:
        """Return the bot that a PLAYER stands for, or None for a built-in or trained player."""
        if not isinstance(player, str):
            player = player.player if isinstance(player, OutsidePlayer) else player
            require_player(player)
            return None if isinstance(player, Player) else cls(lambda: player)
        if not names_bot(player):
            return None
        if names_file(player):
            source = BotSource.of(player)
            return cls(partial(file_bot, source), source)
        try:
            return cls(bot_maker(player))
        except InputError:
            raise
        except Exception:  # Its import fails again when it is seated, and forfeits there.
            return cls(bot_maker(player, imported=False))

    def seated(self, terms: Terms, game: Game) -> Player:
        """Return the bot as a player that forfeits a game whenever the bot fails."""
        return (BotProcess if terms.move_time else guarded)(game.spec, self.make, terms)
