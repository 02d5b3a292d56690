"""A folder of levels: a saved player for each, and the measurements that they were chosen by."""

import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from gymleague.errors import InputError
from gymleague.storage import Format, read_json, write_json

LEVELS_FILE = "levels.json"
LEVELS = Format("levels")


@dataclass(frozen=True)
class Level:
    """One level, as it did against the others and random play. Intervals are 95%."""

    name: str
    file: str
    """The level as a PLAYER: its file, "search:BUDGET:" and its file, or such as "mcts:30"."""
    temperature: float
    """The temperature of the level's softmax over actions. The full player has 0."""
    elo: float
    """The level's Elo rating above random play."""
    low: float
    high: float
    mean_return: float | None
    return_low: float | None
    return_high: float | None


@dataclass(frozen=True)
class Levels:
    """The result of `levels`."""

    game: str
    player: str
    seed: int
    games: int
    """The number of games in the tournament that the figures come from."""
    spaced_by: Literal["elo", "return"]
    levels: list[Level]
    """The levels, weakest first."""
    notes: list[str]

    def to_json(self) -> dict[str, Any]:
        """Return the fields as plain dicts and lists, which is what `--json` prints."""
        return asdict(self)


def is_levels(folder: str | Path) -> bool:
    """Return whether `levels` made this folder."""
    return Path(folder, LEVELS_FILE).is_file()


def write_levels(folder: Path, levels: Levels) -> None:
    """Write the folder's index, with bare file names so that the folder can be moved."""
    bare = [replace(level, file=_moved(level.file, "")) for level in levels.levels]
    write_json(folder / LEVELS_FILE, LEVELS, replace(levels, levels=bare).to_json())


def read_levels(folder: str | Path) -> Levels:
    """Read a folder's index of levels, with each file's path under `folder`."""
    path = Path(folder, LEVELS_FILE)
    content = read_json(path, LEVELS)
    try:
        levels = [
            Level(**level | {"file": _moved(level["file"], folder)})
            for level in content.pop("levels")
        ]
        return Levels(**content, levels=levels)
    except (LookupError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}); restore it from a copy") from None


def _moved(player: str, folder: str | Path) -> str:
    """Return a level's PLAYER with its file in `folder`."""
    if not player.endswith(".safetensors"):
        return player
    search = re.match(r"search:[^:]*:", player)
    prefix = search[0] if search else ""
    return prefix + str(Path(folder, Path(player.removeprefix(prefix)).name))
