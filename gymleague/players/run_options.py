"""Takes a game's arguments and teams from the runs that trained its players."""

import inspect
import json
import logging
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from gymleague.errors import InputError
from gymleague.games.options import GameOptions
from gymleague.games.references import import_object
from gymleague.players.contract import Player
from gymleague.players.names import split_name


def with_runs(options: GameOptions, game: Any, players: Any) -> GameOptions:
    """Return `options` with the arguments and teams that they lack, from runs of the same game.

    `players` is a PLAYER, or a list or mapping of them. What is taken is logged as a warning. If
    the runs disagree on something that `options` lack, this raises `InputError`.
    """
    players = players.values() if isinstance(players, Mapping) else players
    several = isinstance(players, Iterable) and not isinstance(players, str)
    runs = dict(filter(None, map(stored_run, players if several else [players])))
    if not any(run["game_args"] or _teams(run) for run in runs.values()):
        return options
    runs = {folder: run for folder, run in runs.items() if _is_run_of(run, game)}
    args, teams, taken = {}, options.teams, {}
    for key in sorted({key for run in runs.values() for key in run["game_args"]}):
        if key not in options.game_args and _takes(game, key):
            own = {folder: run["game_args"].get(key, "its default") for folder, run in runs.items()}
            args[key] = taken[key] = _agreed(own, key, f"--game-arg {key}=VALUE")
    if teams is None and (teams := next(filter(None, map(_teams, runs.values())), None)):
        own = {folder: _sides(run) for folder, run in runs.items()}
        _agreed(own, "the teams", "--set game.teams=TEAMS")
        taken["game.teams"] = teams
    if taken:
        said = ", ".join(f"{key}={value!r}" for key, value in taken.items())
        logging.getLogger("gymleague").warning("Using %s, as %s did.", said, next(iter(runs)))
    found = {"game_args": args | options.game_args, "teams": teams}
    return options.model_copy(update={key: value for key, value in found.items() if value})


def stored_run(player: Any) -> tuple[Path, dict[str, Any]] | None:
    """Return the folder and the record of the run that a player comes from, or None.

    The record is not migrated, so read only the keys that every version has.
    """
    if isinstance(player, Player):
        player = getattr(player.members[0][1], "file", None)
    if not isinstance(player, str | Path):
        return None
    path = Path(re.sub(r"^(search:[^:]+:)+", "", split_name(str(player))[1])).expanduser()
    if not path.exists():
        path = Path(str(path).rpartition("@")[0] or path)
    elif path.suffix == ".safetensors":
        path = path.parent.parent if path.parent.name == "snapshots" else path.parent
    if not (file := path / "run.json").is_file():
        return None
    try:
        return path, json.loads(file.read_bytes())
    except ValueError:
        raise InputError(f"{file} is damaged; restore it") from None


def _teams(run: dict[str, Any]) -> Any:
    return run["config"]["game"].get("teams")


def _sides(run: dict[str, Any]) -> list[list[str]]:
    return sorted([run["spec"]["agents"][seat] for seat in side] for side in run["sides"])


def _agreed(values: dict[Path, Any], what: str, flag: str) -> Any:
    (first, value), *others = values.items()
    for folder, other in others:
        if other != value:
            raise InputError(
                f"the runs differ in {what}: {first} had {value!r} and {folder} had {other!r}; "
                f"say which game to play, with {flag}"
            )
    return value


def _is_run_of(run: dict[str, Any], game: Any) -> bool:
    """Return whether the run's game is `game`, however each is spelled and wherever its file is."""
    if not isinstance(game, str) or (run["source"] is None and ":" not in run["game"]):
        name = game if isinstance(game, str) else getattr(game, "__name__", "")
        return name.rpartition(":")[2] == run["game"].rpartition(":")[2]
    return _short(run["game"]) == _short(game)


def _short(game: str) -> tuple[str, str]:
    place, _, name = game.strip().rpartition(":")
    if not place:  # An id may leave out its namespace, and PettingZoo's have two spellings.
        name = name.rpartition("/")[2].replace("-v", "_v")
    return re.split(r"[./\\]", place.removesuffix(".py"))[-1], name


def _takes(game: Any, key: str) -> bool:
    """Return whether a game still has this argument, which the user may since have removed."""
    if isinstance(game, str) and ".py:" in game:
        game = import_object(game.strip())
    if not callable(game):
        return True
    parameters = inspect.signature(game).parameters
    return key in parameters or any(one.kind is one.VAR_KEYWORD for one in parameters.values())
