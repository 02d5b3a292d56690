"""Reads a bot's file, and inspects it without running it."""

import ast
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from gymleague.errors import InputError, unknown
from gymleague.parallel.sources import imported_modules, parsed

WHOLE_FILE = ""
"""The entry name which means that the module itself is the player, with its own `act`."""


@dataclass(frozen=True)
class BotSource:
    """The source of a bot's file when it was entered, with the sibling modules that it imports."""

    path: Path
    name: str | None
    """The name of the player or its factory, or None if it is to be inferred from the file."""
    files: dict[str, bytes]
    """The source of each file, by its path relative to the bot's folder."""

    @classmethod
    def of(cls, reference: str) -> Self:
        """Read the bot that "file.py" or "file.py:name" refers to."""
        place, name = (reference, None) if reference.endswith(".py") else reference.rsplit(":", 1)
        path = Path(place).expanduser().absolute()
        try:
            source = cls(path, name, _with_imports(path))
        except OSError as error:
            raise InputError(f"cannot read {place}: {error.strerror}; check the path") from None
        first = (name or "").partition(".")[0]
        if (tree := parsed(source.text)) and not re.search(
            rf"\b{re.escape(first)}\b|import \*".encode(), source.text
        ):
            raise InputError(f"{place}: {unknown('name', first, _public(_bound(tree)))}")
        return source

    @property
    def text(self) -> bytes:
        """The source of the bot's own file."""
        return self.files[self.path.name]

    def checksum(self) -> str:
        """Return a hash of the bot's code, which ignores its location and line endings."""
        others = sorted(self.files.keys() - {self.path.name})
        texts = [self.text, *map(self.files.__getitem__, others)]
        code = repr([self.name, [text.splitlines() for text in texts]])
        return hashlib.sha256(code.encode()).hexdigest()[:16]

    def defines_act(self) -> bool:
        """Return whether the file may be a bot, and not just a module that a bot imports."""
        return self.name is not None or bool(re.search(rb"\b(act|player)\b *[(=]", self.text))

    def entry(self) -> str:
        """Return the name of the player or its factory, or `WHOLE_FILE` if the module plays."""
        if self.name is not None or (tree := parsed(self.text)) is None:
            return self.name or WHOLE_FILE
        names = _bound(tree)
        if "act" in names:
            return WHOLE_FILE
        factories = ["player"] if "player" in names else _factories(tree)
        if len(factories) > 1:
            raise InputError(
                f"{self.path.name} could mean {' or '.join(factories)}; "
                f"say which, as in {self.path.name}:{factories[0]}"
            )
        if not factories:
            raise InputError(
                f"{self.path.name} defines no player; give it a function act(observation, info), "
                "or a class with that method"
            )
        return factories[0]


def names_file(reference: str) -> bool:
    """Return whether a PLAYER has the form "file.py" or "file.py:name"."""
    return reference.endswith(".py") or reference.rpartition(":")[0].endswith(".py")


def _with_imports(path: Path) -> dict[str, bytes]:
    files, waiting = {}, [path]
    while waiting:
        file = waiting.pop()
        if (key := file.relative_to(path.parent).as_posix()) not in files:
            files[key] = text = file.read_bytes()
            for module in imported_modules(text, ".".join(key.split("/")[:-1])):
                place = path.parent.joinpath(*module.split("."))
                waiting += filter(Path.is_file, [place.with_suffix(".py"), place / "__init__.py"])
    return files


def _bound(node: ast.AST) -> list[str]:
    """Return the names that a module's or a class's own statements bind."""
    names = []
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.ClassDef):
            names.append(child.name)
        elif isinstance(child, ast.alias):
            names.append(child.asname or child.name)
        elif isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
            names.append(child.id)
        elif not (isinstance(child, ast.If) and "__main__" in ast.unparse(child.test)):
            names += _bound(child)
    return names


def _factories(tree: ast.Module) -> list[str]:
    """Return likely factories: functions making a player, else player classes, else any other."""
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    players = {node.name for node in classes if "act" in _bound(node)}
    for node in classes:  # A subclass is preferred to its bases.
        if bases := players & set(map(ast.unparse, node.bases)):
            players = players - bases | {node.name}
    functions = [
        node
        for node in tree.body
        if isinstance(node, ast.FunctionDef)
        and len(node.args.posonlyargs + node.args.args) == len(node.args.defaults)
        and any(isinstance(part, ast.Return) and part.value for part in ast.walk(node))
        and node.name != "main"
    ]
    makers = [
        node.name
        for node in functions
        if any(isinstance(part, ast.Name) and part.id in players for part in ast.walk(node))
    ]
    subclasses = [node.name for node in classes if node.bases]
    named = [node.name for node in functions]
    return _public(makers) or sorted(players) or _public(named) or _public(subclasses)


def _public(names: list[str]) -> list[str]:
    return [name for name in names if not name.startswith("_")]
