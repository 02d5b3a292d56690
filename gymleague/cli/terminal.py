"""Keeps text as text: control characters that reach the terminal are written out, as in `\\x1b`."""

import re
from collections.abc import Iterable
from typing import IO, Any

import rich.console
from rich.segment import Segment

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escaped(text: str) -> str:
    """Return `text` with its control characters written out, except for tabs and newlines."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


class PlainStream:
    """A text stream that escapes what it writes. It denies being a terminal, to get no colours."""

    def __init__(self, stream: IO[str]) -> None:
        self.unescaped = stream

    def write(self, text: str) -> int:
        return self.unescaped.write(escaped(text) if isinstance(text, str) else text)

    def isatty(self) -> bool:
        return False

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unescaped, name)


class Console(rich.console.Console):
    """A console that escapes its text, while its own colours and cursor moves get through."""

    @property  # type: ignore[misc]
    def file(self) -> IO[str]:
        return getattr(stream := super().file, "unescaped", stream)

    def render(self, *args: Any, **kwargs: Any) -> Iterable[Segment]:
        for segment in super().render(*args, **kwargs):
            yield segment if segment.control else segment._replace(text=escaped(segment.text))
