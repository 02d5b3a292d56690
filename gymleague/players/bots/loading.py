"""Turns the user's file, factory or function into an object with `act`."""

import copy
import dis
import importlib
import inspect
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from gymleague.errors import InputError, unknown
from gymleague.games.references import module_name
from gymleague.players.bots.source import BotSource
from gymleague.players.contract import Player

Act = Callable[[Any, dict[str, Any], str], Any]
"""A function from an observation, an info and the agent's name to an action."""


class NoPlayer(InputError):
    """The error raised when the user's code is found, but gives no player."""


class FileBot:
    """Wraps the `player` that a file defines. A module is copied by importing its file again."""

    def __init__(self, source: BotSource, player: Any) -> None:
        self._source, self.player = source, player
        self.act = getattr(player, "act", player)
        self.deterministic = getattr(player, "deterministic", False)
        if hasattr(player, "reset"):
            self.reset = player.reset

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        if isinstance(self.player, ModuleType):
            return file_bot(self._source)
        return FileBot(self._source, copy.deepcopy(self.player, memo))

    def __reduce__(self) -> Any:
        return file_bot, (self._source,)


def file_bot(source: BotSource, alone: bool = False) -> FileBot | Player:
    """Import a bot's file afresh, and make its player. `alone` says that the process is its own."""
    player = made_from(_entry(_imported(source, alone), source))
    return player if isinstance(player, Player) else FileBot(source, player)


def _imported(source: BotSource, alone: bool) -> ModuleType:
    """Run a bot's file, which finds the modules beside it before any others of the user's."""
    # A game in this file has this name too, so that the two share their classes.
    name, path = module_name(source.path.resolve(), source.text), source.path
    if source.name and name in sys.modules:
        return sys.modules[name]
    module = ModuleType(name if alone else f"{path.stem}_bot".replace(".", "_"))
    if not path.is_file():  # This is another machine.
        vars(module)["__folder__"] = scratch = tempfile.TemporaryDirectory(prefix="gymleague-bot-")
        for key, text in source.files.items():
            (file := Path(scratch.name, key)).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text)
        path = Path(scratch.name, path.name)
    module.__file__, folder = str(path), path.parent
    own = {key.partition("/")[0].removesuffix(".py") for key in source.files if key != path.name}
    clashes = {
        top
        for top in own & sys.modules.keys() - {"gymleague", *sys.stdlib_module_names}
        if folder.resolve() / top not in _homes(sys.modules[top])
    }
    hidden = {key: sys.modules.pop(key) for key in [*sys.modules] if key.split(".")[0] in clashes}
    sys.modules[module.__name__], before = module, sys.path[:]
    # A neighbour called random.py or json.py must not stand in for the standard library's.
    sys.path[:0] = sysconfig.get_path("stdlib"), str(folder)
    importlib.invalidate_caches()
    try:
        exec(compile(source.text, path, "exec", dont_inherit=True), vars(module))
    finally:
        if not alone:
            sys.path[:] = dict.fromkeys([*before, *sys.path])
            sys.modules.update(hidden)
    return module


def _homes(module: ModuleType) -> list[Path]:
    """Return a package's folders, or a module's file without its suffix."""
    places = getattr(module, "__path__", None) or [getattr(module, "__file__", None) or ""]
    return [Path(place.removesuffix(".py")).resolve() for place in places]


def _entry(module: ModuleType, source: BotSource) -> Any:
    """Return what was named, or else `act`'s module, `player`, or the only factory or class."""
    file, found = source.path.name, vars(module)
    if source.name:
        try:
            return reduce(getattr, source.name.split("."), module)
        except AttributeError:
            names = [name for name, value in found.items() if callable(value)]
            raise InputError(f"{file}: {unknown('name', source.name, names)}") from None
    if "act" in found or "player" in found:
        return module if "act" in found else module.player
    own = {k: v for k, v in found.items() if getattr(v, "__module__", 0) == module.__name__}
    classes = {k: v for k, v in own.items() if inspect.isclass(v) and hasattr(v, "act")}
    functions = [k for k, v in own.items() if k[0] != "_" and k != "main" and _gives_value(v)]
    names = (
        [name for name in functions if classes.keys() & own[name].__code__.co_names]
        or [name for name, kind in classes.items() if not kind.__subclasses__()]
        or functions
    )
    if len(names) > 1:
        raise NoPlayer(
            f"{file} could mean {' or '.join(names)}; say which, as in {file}:{names[0]}"
        )
    if not names:
        raise NoPlayer(
            f"{file} defines no player; give it a function act(observation, info), "
            "or a class with that method"
        )
    return found[names[0]]


def _gives_value(value: Any) -> bool:
    """Return whether this is a function that needs no arguments and returns something."""
    steps = dis.get_instructions(value) if isinstance(value, FunctionType) else ()
    returned = [last for last, step in pairwise(steps) if step.opname == "RETURN_VALUE"]
    return any(step.opname != "LOAD_CONST" for step in returned) and _takes(value)


def made_from(found: Any) -> Any:
    """Return the object if it is a player, or else the player that calling it makes."""
    if callable(found) and (inspect.isclass(found) or not hasattr(found, "act")) and _takes(found):
        found = found()
    require_player(found)
    return found


def require_player(player: Any) -> None:
    """Raise `InputError` unless the value is a function or an instance with `act`."""
    if inspect.isclass(player) and hasattr(player, "act"):
        raise NoPlayer(
            f"the class {player.__name__} is not a player; give an instance, "
            "or a function that makes one"
        )
    if not callable(getattr(player, "act", player)) or inspect.isclass(player):
        raise NoPlayer(f"{player!r} is not a player; give an object with act(observation, info)")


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
