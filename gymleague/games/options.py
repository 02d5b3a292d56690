"""The options that, together with its name, say which game is played."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

from gymleague.games.contract import Game
from gymleague.games.lookup import find_game
from gymleague.games.references import import_object
from gymleague.settings import Settings


class GameKeywords(TypedDict, total=False):
    """The keywords of `GameOptions`, for public functions that take `**options`."""

    game_args: Mapping[str, Any] | None
    compiled: bool
    max_steps: int
    action_bins: int | None
    teams: str | Sequence[Sequence[str]] | None
    sensor: str | Callable[..., Any] | None


class GameOptions(Settings):
    """How a named game is made. Each option is explained in `find_game`."""

    game_args: Any = None
    compiled: bool = True
    max_steps: int = 10_000
    action_bins: int | None = None
    teams: Any = None
    sensor: Any = None

    def find(self, game: Any, render: bool = False) -> Game:
        """Look up `game`, a name or a factory, and make it with these options."""
        sensor = import_object(self.sensor) if isinstance(self.sensor, str) else self.sensor
        options = dict(self) | {"sensor": sensor}
        return find_game(game, options.pop("game_args"), render=render, **options)
