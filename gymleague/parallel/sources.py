"""Sends the source of the user's modules to a worker on a machine that lacks their files.

Ray's `runtime_env` cannot do this: it uploads files only in `ray.init`, which the caller may have
run already, and it offers a file only under its own name, not the one that `import_place` gave it.
"""

import ast
import sys
import sysconfig
import warnings
from collections.abc import Iterable
from functools import lru_cache
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, spec_from_loader
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple


class Source(NamedTuple):
    """The path and source of a module. A package with no `__init__.py` has empty source."""

    file: str
    text: bytes


def sources_of(modules: Iterable[str]) -> dict[str, Source]:
    """Return the source of the user's own modules among these, and of those that they import."""
    found: dict[str, Source] = {}
    waiting = list(modules)
    seen = set(waiting)
    while waiting:
        if (file := _own_file(name := waiting.pop())) is None:
            continue
        found[name] = source = Source(str(file), file.read_bytes() if file.is_file() else b"")
        parent = name.rpartition(".")[0]
        package = name if file.stem == "__init__" else parent
        package = getattr(sys.modules.get(name), "__package__", None) or package
        needed = {parent, *imported_modules(source.text, package)}
        waiting += needed - seen
        seen |= needed
    found.pop("__main__", None)  # A worker never runs the caller's script.
    return found


def offer_sources(sources: dict[str, Source]) -> None:
    """Make these modules importable in this process, for when their files cannot be found."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.append(_Finder())
    next(finder for finder in sys.meta_path if isinstance(finder, _Finder)).sources |= sources


class _Finder(MetaPathFinder):
    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return spec_from_loader(name, _Loader(self.sources[name])) if name in self.sources else None


class _Loader(SourceLoader):
    def __init__(self, source: Source) -> None:
        self._source = source

    def get_filename(self, name: str) -> str:
        return self._source.file

    def get_data(self, path: str) -> bytes:
        return self._source.text


def _own_file(name: str) -> Path | None:
    """Return the file of a user's own module without importing it, or None for any other."""
    top, *inner = name.split(".")
    if not top or top == "gymleague" or top in sys.stdlib_module_names - {"__main__"}:
        return None
    if top in sys.modules:
        file, folders = (getattr(sys.modules[top], key, None) for key in ("__file__", "__path__"))
    elif spec := find_spec(top):
        file, folders = spec.origin, spec.submodule_search_locations
    else:
        return None
    places = [Path(folder) for folder in folders or ()]
    if not inner and file:
        files = [Path(file)]
    else:
        places = [place.joinpath(*inner) for place in places]
        files = [place.with_suffix(".py") for place in places if inner]
        files = [place / "__init__.py" for place in places] + files
    choices = [file for file in files if file.is_file()]
    choices += [place / "__init__.py" for place in places if place.is_dir()]
    own = choices and choices[0].suffix == ".py" and not _is_installed(choices[0])
    return choices[0] if own else None


def _is_installed(file: Path) -> bool:
    """Return whether a file belongs to the standard library or to an installed package."""
    in_package = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    return in_package or file.is_relative_to(sysconfig.get_path("stdlib"))


@lru_cache(1024)
def imported_modules(text: bytes, package: str) -> tuple[str, ...]:
    """Return every module that source code in `package` may import, with their parent packages."""
    tree, above, names = _parsed(text), package.split(".") if package else [], list[str]()
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Import | ast.ImportFrom):
            base: list[str] = []
            if isinstance(node, ast.ImportFrom):
                base = above[: max(len(above) + 1 - node.level, 0)] if node.level else []
                base += node.module.split(".") if node.module else []
            for alias in node.names:
                names += accumulate(base + alias.name.split("."), "{}.{}".format)
    return tuple(names)


def _parsed(text: bytes) -> ast.Module | None:
    """Return the syntax tree of source code, or None if it is invalid, which importing reports."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Importing it gives them again.
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
