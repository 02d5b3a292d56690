"""The two exceptions that gymleague reports in one line, and helpers that build their messages."""

import difflib
import importlib
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

PAGE_SIGNATURE = " · gymleague</title>".encode()
"""The end of the title of every page that gymleague writes, for `require_ours`."""


class InputError(ValueError):
    """A wrong call or bad input. The message names the cause and the fix; commands exit 2."""


class GameError(RuntimeError):
    """A game or player broke its contract, or failed in a worker; commands exit 1."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Return the error for a failed lookup, naming the nearest valid name or else the first few."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    if nearest := difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5):
        return InputError(f"unknown {kind} {name!r}; did you mean {by_folded[nearest[0]]!r}?")
    names = list(by_folded.values())
    listed = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
    return InputError(f"unknown {kind} {name!r}; choose from {listed}")


def require_ours(path: Path, signature: bytes) -> None:
    """Refuse to replace a file that holds anything but lacks the `signature` of those we write."""
    if path.is_file() and (held := path.read_bytes()) and signature not in held:
        raise InputError(f"{path} exists and is not gymleague's; move it, or choose another --out")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"{error.name} is not installed; install gymleague with its {extra!r} extra: "
            f"pip install '.[{extra}]' in its checkout"
        ) from error
