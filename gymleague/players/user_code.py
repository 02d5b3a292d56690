"""The user's own classes that a trained player may need."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gymleague.games.references import import_object

Code = str | Callable[..., Any] | None
"""A user's class or function, as itself or as "file.py:name"."""
Classes = Code | Sequence[Code]
"""A user's network or algorithm, or a list of them, in which each saved player finds its own."""


class UserCode(NamedTuple):
    """The user's classes behind a player. Saved files hold no code, so loading needs them again."""

    network: Any = None  # `Classes`, but only one for a new run
    sensor: Code = None
    algorithm: Classes = None


def resolve(code: Code) -> Callable[..., Any] | None:
    """Return the class or function itself, importing it if it is given as text."""
    return import_object(code) if isinstance(code, str) else code
