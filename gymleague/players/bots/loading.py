"""Turns the user's file, factory or function into an object with `act`."""

import copy
import inspect
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from gymleague.errors import InputError
from gymleague.players.bots.modules import OwnModules
from gymleague.players.bots.source import BotSource
from gymleague.players.contract import Player

Act = Callable[[Any, dict[str, Any], str], Any]
"""A function from an observation, an info and the agent's name to an action."""


class FileBot:
    """Wraps the `player` that a file defines, so that it always imports its own modules."""

    def __init__(self, source: BotSource, modules: OwnModules, player: Any) -> None:
        self._source, self._modules, self.player = source, modules, player
        self._act = act_of(player)
        self.deterministic = getattr(player, "deterministic", False)
        if hasattr(player, "reset"):
            self.reset = self._reset

    def act(self, observation: Any, info: dict[str, Any], agent: str) -> Any:
        with self._modules:
            return self._act(observation, info, agent)

    def _reset(self) -> None:
        with self._modules:
            self.player.reset()

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        if isinstance(self.player, ModuleType):
            return file_bot(self._source)
        with self._modules:
            return FileBot(self._source, self._modules, copy.deepcopy(self.player, memo))

    def __reduce__(self) -> Any:
        return file_bot, (self._source,)


def file_bot(source: BotSource) -> FileBot | Player:
    """Import a bot's file afresh, and make its player."""
    modules = OwnModules(source)
    with modules:
        player = made_from(modules.run())
    if not isinstance(player, Player):
        return FileBot(source, modules, player)
    if str(source.path.parent) not in sys.path:  # The loop calls it directly.
        sys.path.append(str(source.path.parent))
    return player


def made_from(found: Any) -> Any:
    """Return the object if it is a player, or else the player that calling it makes."""
    if callable(found) and (inspect.isclass(found) or not hasattr(found, "act")) and _takes(found):
        found = found()
    require_player(found)
    return found


def require_player(player: Any) -> None:
    """Raise `InputError` unless the value is a function or an instance with `act`."""
    if inspect.isclass(player) and hasattr(player, "act"):
        raise InputError(
            f"the class {player.__name__} is not a player; give an instance, "
            "or a function that makes one"
        )
    if not callable(getattr(player, "act", player)) or inspect.isclass(player):
        raise InputError(f"{player!r} is not a player; give an object with act(observation, info)")


def act_of(player: Any) -> Act:
    """Return a player's `act`, or the function itself, passing `agent=` only if it takes that."""
    act = getattr(player, "act", player)
    if _takes(act, None, None, agent=None):
        return lambda observation, info, agent: act(observation, info, agent=agent)
    return lambda observation, info, _: act(observation, info)


def _takes(function: Callable[..., Any], *arguments: Any, **options: Any) -> bool:
    try:
        signature = inspect.signature(function)
        signature.bind(*arguments, **options)
    except (TypeError, ValueError):  # The second is for compiled code with no signature.
        return False
    # A wrapper's **kwargs would pass them on to something that may not take them.
    return options.keys() <= signature.parameters.keys() or not any(
        parameter.kind is parameter.VAR_POSITIONAL for parameter in signature.parameters.values()
    )
