"""Imports the object that `package.module:name` or `path/to/file.py:name` refers to."""

import hashlib
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from gymleague.errors import InputError, unknown
from gymleague.parallel.sources import imported_modules


def import_object(reference: str) -> Any:
    """Import a named object. One from the user's own files is pickled by value for workers."""
    place, _, name = reference.rpartition(":")
    if not place or not name:
        example = reference.rstrip(":") if ".py" in reference else "file.py"
        raise InputError(f"{reference!r} names no object; write it as {example}:NAME")
    found: Any = import_place(place)
    for part in name.split("."):
        if not hasattr(found, part):
            names = [key for key in dir(found) if callable(getattr(found, key)) and key[0] != "_"]
            raise InputError(f"{place}: {unknown('name', part, names)}")
        found = getattr(found, part)
    return found


def import_place(place: str) -> ModuleType:
    """Import a .py file, which may import its siblings and its package, or else a module."""
    if place.endswith(".py"):
        return _import_file(Path(place).expanduser())
    if not all(part.isidentifier() for part in place.split(".")):
        raise InputError(f"{place!r} is neither a module nor a .py file; check the spelling")
    try:
        with _importing_from(Path.cwd()):
            return importlib.import_module(place)
    except ModuleNotFoundError as error:
        if not f"{place}.".startswith(f"{error.name}."):
            raise
        raise InputError(f"there is no module {place!r}; check the name or install it") from None


def module_name(path: Path, source: bytes) -> str:
    """Return the name to import a file under, which differs by its resolved path and its text."""
    return f"{path.stem.replace('.', '_')}_{hashlib.sha256(bytes(path) + source).hexdigest()[:12]}"


def _import_file(given: Path) -> ModuleType:
    path = given.resolve()
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {given}: {error.strerror}; check the path") from None
    if (name := module_name(path, source)) not in sys.modules:
        root = _package_root(path)
        package = path.parent.relative_to(root).parts
        spec = spec_from_file_location(".".join([*package, name]), path)
        assert spec is not None
        module = sys.modules[name] = module_from_spec(spec)
        module.__name__ = name
        if str(Path.cwd()) not in sys.path:  # As for a game that is named by its module.
            sys.path.append(str(Path.cwd()))
        try:
            with _importing_from(path.parent), _importing_from(root):
                exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        cloudpickle.register_pickle_by_value(module)
    return sys.modules[name]


def _package_root(file: Path) -> Path:
    """Return the folder from which a file's own package is imported, or else the file's folder."""
    inside = [folder for folder in file.parents[:2] if (folder / "__init__.py").is_file()]
    if inside:
        return next(f for f in inside[0].parents if not (f / "__init__.py").is_file())
    # A package needs no `__init__.py`, so go by what the file imports.
    imported = imported_modules(file.read_bytes(), file.parent.name)
    return next((f.parent for f in file.parents[::-1] if _is_named(f, file, imported)), file.parent)


def _is_named(folder: Path, file: Path, imported: tuple[str, ...]) -> bool:
    """Return whether `file` imports a module that lies in `folder`, by that folder's name."""
    inner = (name.split(".") for name in imported if name.startswith(f"{folder.name}."))
    return folder.name.isidentifier() and any(
        folder.parent.joinpath(*parts).with_suffix(".py").is_file() for parts in inner
    )


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Put `folder` first on `sys.path` within the block, as for a script, and last afterwards."""
    before = set(sys.modules)
    importlib.invalidate_caches()
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
    for name in set(sys.modules) - before:
        top = name.partition(".")[0]
        file = Path(getattr(sys.modules[name], "__file__", None) or "")
        local = file == folder / f"{top}.py" or file.is_relative_to(folder / top)
        if local and file.suffix == ".py" and top != "gymleague":
            cloudpickle.register_pickle_by_value(sys.modules[name])
