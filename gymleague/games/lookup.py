"""The public way to find a game."""

from collections.abc import Callable, Mapping
from typing import Any, Unpack

from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.games.kit import Rules
from gymleague.games.options import GameKeywords, GameOptions
from gymleague.games.plain.env import PlainEnv


def find_game(
    game: str | Callable[..., Any] | Rules | Game,
    args: Mapping[str, Any] | None = None,
    *,
    render: bool = False,
    **options: Unpack[GameKeywords],
) -> Game:
    """Return the game for an id, `openspiel:NAME`, `module:factory`, `file.py:factory` or factory.

    `args` (or `game_args`) go to the game, and `render` lets it be drawn. A compiled twin stands in
    where there is one, unless `compiled` is false or your own `sensor` is given. Games are
    truncated after `max_steps` (10,000), and `action_bins` discretises continuous actions.
    `teams` is "together", "apart" or lists of agents, and overrides the game's own declaration.
    """
    return GameOptions.of_call(find_game, {"game_args": args, **options}).find(game, render)


def rules_env(
    game: Any, args: Mapping[str, Any] | None = None, *, render_mode: str | None = None
) -> AECEnv:
    """Return a PettingZoo AEC environment for a game of plain or compiled rules.

    `game` and `args` are as for `find_game`, and `render_mode` may be "ansi" or "human".
    """
    found = find_game(game, args)
    if found.plain:
        return OrderEnforcingWrapper(PlainEnv(found.plain, render_mode=render_mode))
    if found.rules:
        return found.rules.env(render_mode)
    raise InputError(f"{found.spec.name} is not given as rules; use its own environment")
