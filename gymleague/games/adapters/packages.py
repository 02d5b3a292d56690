"""Finds a game in an installed package that nothing has imported yet."""

import importlib
import re
import warnings
from importlib.metadata import Distribution, EntryPoint, distributions

_LIBRARIES = re.compile("gymnasium|pettingzoo", re.IGNORECASE)


def register_ids_like(text: str) -> None:
    """Import the installed packages of games whose names hold the first word of the id `text`."""
    word = re.split(r"[-_/.]", text.casefold())[0]
    for package in _game_packages():
        modules = sorted({file.parts[0] for file in package.files or () if file.suffix == ".py"})
        modules = [name.removesuffix(".py") for name in modules]
        named = [name for name in modules if len(word) > 2 and word in _letters(name)]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Overriding environment")
            for name in filter(str.isidentifier, named):
                importlib.import_module(name)
            # Gymnasium called these itself before its version 1.
            for hook in _hooks(package) if named else ():
                hook.load()()


def module_named(text: str) -> str | None:
    """Return the full name of an installed module in PettingZoo's style, such as `battle_v4`."""
    if not re.fullmatch(r"[\w.]+_v\d+", text):
        return None
    for package in _game_packages():
        for file in package.files or ():
            name = ".".join(file.parts).removesuffix(".py").removesuffix(".__init__")
            if f".{name}".endswith(f".{text}"):
                return name
    return None


def _game_packages() -> list[Distribution]:
    """Return the installed packages that require Gymnasium or PettingZoo, or have their hooks."""
    return [
        package
        for package in distributions()
        if _hooks(package) or any(map(_LIBRARIES.match, package.requires or ()))
        if package.name.casefold() not in ("gymnasium", "pettingzoo", "gymleague")
    ]


def _hooks(package: Distribution) -> list[EntryPoint]:
    return [hook for hook in package.entry_points if hook.group.startswith("gymnasium.envs")]


def _letters(name: str) -> str:
    return name.casefold().replace("_", "")
