"""Reads a bot's file, and the files beside it that it imports, without running them."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from gymleague.errors import InputError
from gymleague.parallel.sources import imported_modules


@dataclass(frozen=True)
class BotSource:
    """The source of a bot's file when it was entered, with the sibling modules that it imports."""

    path: Path
    name: str | None
    """The name of the player or its factory, or None if the file is entered without one."""
    files: dict[str, bytes]
    """The source of each file, by its path relative to the bot's folder."""

    @classmethod
    def of(cls, reference: str) -> Self:
        """Read the bot that "file.py" or "file.py:name" refers to."""
        place, name = (reference, None) if reference.endswith(".py") else reference.rsplit(":", 1)
        path = Path(place).expanduser().absolute()
        try:
            return cls(path, name, _with_imports(path))
        except OSError as error:
            raise InputError(f"cannot read {place}: {error.strerror}; check the path") from None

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
