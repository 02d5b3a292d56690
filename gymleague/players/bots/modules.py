"""Gives a bot modules of its own, so that two bots may each have a `utils.py`."""

import importlib
import sys
import sysconfig
import tempfile
import threading
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from gymleague.errors import InputError, unknown
from gymleague.games.references import import_place
from gymleague.parallel.sources import is_installed
from gymleague.players.bots.source import WHOLE_FILE, BotSource

_SWAPPING = threading.RLock()


class OwnModules:
    """A context in which imports find this bot's modules, and no other bot's.

    Installed packages stay shared, and so does a file that the game has already imported.
    """

    def __init__(self, source: BotSource) -> None:
        self._source = source
        self._folder = self._place()
        # A neighbour called random.py or json.py must not stand in for the standard library's.
        self._path = [sysconfig.get_path("stdlib"), str(self._folder), *sys.path]
        self._given = set(self._path)
        self._modules: dict[str, ModuleType] = {}
        self._hidden: dict[str, ModuleType] = {}
        self._clashes: list[str] = []
        self._others_seen = -1
        self._count = 0
        self._outer_path: list[str] = []

    def run(self) -> Any:
        """Import the bot's file, and return its player or factory. Call it in the context."""
        entry, path = self._source.entry(), self._folder / self._source.path.name
        if entry != WHOLE_FILE and any(
            name.startswith(f"{path.stem}_") and _file_of(module) == path.resolve()
            for name, module in list(sys.modules.items())
        ):
            module = import_place(str(path))  # It is the game's file too.
        else:
            importlib.invalidate_caches()
            name = f"{path.stem.replace('.', '_')}_bot"
            module = self._modules[name] = sys.modules[name] = ModuleType(name)
            module.__file__ = str(path)
            exec(compile(self._source.text, path, "exec", dont_inherit=True), vars(module))
        try:
            return reduce(getattr, entry.split("."), module) if entry else module
        except AttributeError:
            names = [key for key, value in vars(module).items() if callable(value)]
            raise InputError(f"{path.name}: {unknown('name', entry, names)}") from None

    def __enter__(self) -> None:
        _SWAPPING.acquire()
        if len(sys.modules) != self._others_seen:
            self._clashes, self._others_seen = self._find_clashes(), len(sys.modules)
        names = [*self._clashes, *self._modules]
        self._hidden = {name: sys.modules.pop(name) for name in names if name in sys.modules}
        sys.modules.update(self._modules)
        self._outer_path, sys.path = sys.path, self._path
        self._count = len(sys.modules)

    def __exit__(self, *_: object) -> None:
        try:
            self._path, sys.path = sys.path, self._outer_path
            if len(sys.modules) != self._count:
                self._claim(list(sys.modules)[self._count :])
            for name in self._modules:
                sys.modules.pop(name, None)
            sys.modules.update(self._hidden)
        finally:
            _SWAPPING.release()

    def _claim(self, new: list[str]) -> None:
        """Keep as the bot's own the new modules from its folder, or from one that it added."""
        folders = [self._folder, *(Path(e).absolute() for e in self._path if e not in self._given)]
        for name in new:
            top, file = name.partition(".")[0], _file_of(sys.modules[name])
            shared = top == "gymleague" or not file or is_installed(file)
            if file and not shared and any(_holds(folder, top, file) for folder in folders):
                self._modules[name] = sys.modules[name]

    def _find_clashes(self) -> list[str]:
        """Return the user's other modules, such as the game's, named like one of the bot's."""
        own = {key.partition("/")[0].removesuffix(".py") for key in self._source.files}
        own -= {self._source.path.stem, "gymleague", *sys.stdlib_module_names}
        tops = {
            top
            for top in own & sys.modules.keys()
            if (file := _file_of(sys.modules[top]))
            and not _holds(self._folder, top, file)
            and not is_installed(file)
        }
        return (
            [name for name in list(sys.modules) if name.partition(".")[0] in tops] if tops else []
        )

    def _place(self) -> Path:
        """Return the bot's folder, or a temporary copy of its code on a machine without it."""
        if self._source.path.is_file():
            return self._source.path.parent
        self._copy = tempfile.TemporaryDirectory(prefix="gymleague-bot-")
        for key, text in self._source.files.items():
            (file := Path(self._copy.name, key)).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text)
        return Path(self._copy.name)


def _file_of(module: Any) -> Path | None:
    """Return a module's file or a namespace package's folder, without loading a lazy module."""
    spec = getattr(module, "__dict__", {}).get("__spec__")
    place = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
    return Path(place).absolute() if place else None


def _holds(folder: Path, top: str, file: Path) -> bool:
    """Return whether `file` belongs to the module or package `top` in `folder`."""
    return any(
        file.is_relative_to(place / top)
        or (file.parent == place and file.name.split(".")[0] == top)
        for place in (folder, folder.resolve())
    )
