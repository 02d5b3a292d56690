"""Chooses the names under which players appear in a tournament or a league."""

import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

from gymleague.players.bots.loading import FileBot
from gymleague.players.outside import OutsidePlayer


def split_name(text: str) -> tuple[str, str]:
    """Split "NAME=PLAYER" or "PLAYER" into the name to show and the player."""
    match = re.fullmatch(r"(.+)=([^=]+)", text, re.DOTALL)
    if not match or Path(text).exists() or Path(text.rpartition("@")[0] or text).exists():
        return Path(text).stem if text.endswith(".py") else text, text
    return match[1], match[2]


def named(player: Any) -> tuple[str, Any]:
    """Return the name to show for anything that `load` takes, and the value to load."""
    return split_name(str(player)) if isinstance(player, str | Path) else (name_of(player), player)


def name_of(player: Any) -> str:
    """Return the name of a player's function or class."""
    if isinstance(player, OutsidePlayer):
        player = player.player
    if isinstance(player, FileBot):
        player = player.player
    return getattr(player, "__name__", type(player).__name__)


def told_apart(names: list[str]) -> list[str]:
    """Return the names with "#2", "#3"... after repeats, compared in Unicode normal form."""
    keys = [unicodedata.normalize("NFC", name) for name in names]
    taken, uses, distinct = set(keys), Counter[str](), []
    for name, key in zip(names, keys, strict=True):
        uses[key] += 1
        while uses[key] > 1 and f"{key}#{uses[key]}" in taken:
            uses[key] += 1
        distinct.append(name if uses[key] == 1 else f"{name}#{uses[key]}")
    return distinct
