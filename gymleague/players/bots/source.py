"""A bot's file, and what can be told of it without running it."""

import ast
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from gymleague.errors import InputError, unknown
from gymleague.parallel.sources import imported_modules, parsed

WHOLE_FILE = ""
"""In place of a name: the module is the player, with its own `act` and perhaps `reset`."""


@dataclass(frozen=True)
class BotSource:
    """A file as it was when it was entered, with the modules beside it that it imports."""

    path: Path
    name: str | None
    """Of the player or its factory; None if the file is to show which that is."""
    files: dict[str, bytes]
    """By their paths within the file's folder."""

    @classmethod
    def of(cls, reference: str) -> Self:
        """From "file.py" or "file.py:name"."""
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
        """Of the bot's own file."""
        return self.files[self.path.name]

    def checksum(self) -> str:
        """Changes with its code, but not with where that is or with its line endings."""
        others = sorted(self.files.keys() - {self.path.name})
        texts = [self.text, *map(self.files.__getitem__, others)]
        code = repr([self.name, [text.splitlines() for text in texts]])
        return hashlib.sha256(code.encode()).hexdigest()[:16]

    def defines_act(self) -> bool:
        """Whether it may be a bot, and not just a module that one imports."""
        return self.name is not None or bool(re.search(rb"\b(act|player)\b *[(=]", self.text))

    def entry(self) -> str:
        """The name of the player or its factory. A file that cannot be parsed is left to say so."""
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
    """Whether a PLAYER has the form "file.py" or "file.py:name"."""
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
    """The names that a module's or a class's own statements bind."""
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
    """A function that makes one of the file's players, else such a class, else any function."""
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    players = {node.name for node in classes if "act" in _bound(node)}
    for node in classes:  # The last of a line of descent is the one that is meant.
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
    heirs = [node.name for node in classes if node.bases]
    named = [node.name for node in functions]
    return _public(makers) or sorted(players) or _public(named) or _public(heirs)


def _public(names: list[str]) -> list[str]:
    return [name for name in names if not name.startswith("_")]
