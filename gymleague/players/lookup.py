"""From any way of naming a player to a `Player`."""

import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gymleague.errors import InputError, unknown
from gymleague.games.contract import Game
from gymleague.games.lookup import find_game
from gymleague.games.references import import_object
from gymleague.players.contract import Player
from gymleague.players.outside import OutsidePlayer
from gymleague.players.random import RandomPlayer

DELIVERED_FILE = "player.safetensors"
SNAPSHOT_FOLDER = "snapshots"


def load(
    player: Any,
    game: Any = None,
    *,
    seed: int | None = None,
    network: str | Callable[..., Any] | None = None,
    sensor: str | Callable[..., Any] | None = None,
) -> Player:
    """Get a player, ready to `act`.

    `player` is a run folder, one of its snapshots ("runs/c4@main-0007"), a saved player's file,
    "random", "alphabeta:4", "mcts:1000", "file.py:factory", or your own object with `act`. All but
    trained players need the `game`; given one, a trained player is checked against it. A player
    trained with your own `network` or `sensor` needs it again, as loading runs no code from a run.
    """
    own_sensor = resolve(sensor)
    found = None if game is None else find_game(game, sensor=own_sensor)
    if isinstance(player, str | Path):
        text = str(player)
        kind, _, setting = text.partition(":")
        if text == "random":
            return RandomPlayer(_needed(found, text).spec, seed)
        if kind in ("alphabeta", "mcts") and not Path(text).exists():
            return _search_player(kind, setting, _needed(found, text), seed)
        if path := _saved_file(text):
            from gymleague.players.saved import load_player  # Only trained players need torch.

            player = load_player(path, seed, resolve(network), own_sensor)
        else:
            player = _made_by(text)
    if isinstance(player, Player):
        if found:
            player.spec.require_same_spaces(found.spec)
        return player
    if not callable(getattr(player, "act", player)) or inspect.isclass(player):
        raise InputError(f"{player!r} is not a player; give an object with act(observation, info)")
    return OutsidePlayer(_needed(found, "your own player").spec, player)


def resolve(code: str | Callable[..., Any] | None) -> Callable[..., Any] | None:
    """A user's class or function, given as itself or as "file.py:name"."""
    return import_object(code) if isinstance(code, str) else code


def split_name(text: str) -> tuple[str, str]:
    """The name to show and the player, from "NAME=PLAYER" or "PLAYER"."""
    match = re.fullmatch(r"(.+)=([^=]+)", text, re.DOTALL)
    if not match or Path(text).exists() or Path(text.rpartition("@")[0] or text).exists():
        return text, text
    return match[1], match[2]


def snapshot_path(run: str | Path, name: str) -> Path:
    """Where a run keeps a snapshot."""
    return Path(run, SNAPSHOT_FOLDER, f"{name}.safetensors")


def snapshot_names(run: str | Path) -> list[str]:
    """The names of a run's snapshots, oldest first."""
    names = [path.stem for path in Path(run, SNAPSHOT_FOLDER).glob("*-[0-9]*.safetensors")]
    return sorted(names, key=lambda name: (len(number := name.rpartition("-")[2]), number))


def _needed(game: Game | None, player: str) -> Game:
    if game is None:
        raise InputError(f"{player} needs to know the game; pass game=, as in game='tictactoe_v3'")
    return game


def _search_player(kind: str, setting: str, game: Game, seed: int | None) -> Player:
    from gymleague.players.search import AlphaBetaPlayer, MCTSPlayer  # Compiled on first use.

    player, example = (AlphaBetaPlayer, 4) if kind == "alphabeta" else (MCTSPlayer, 1000)
    if not setting.isdecimal():
        raise InputError(f"{kind} needs a whole number after a colon, as in {kind}:{example}")
    return player(game, int(setting), seed)


def _saved_file(text: str) -> Path | None:
    path = Path(text).expanduser()
    if path.is_file():
        if path.suffix == ".py":
            raise InputError(f"name the factory in {text} too, as in {text}:player")
        return path
    if path.is_dir():
        if not (path / DELIVERED_FILE).exists():
            raise InputError(f"{text} holds no {DELIVERED_FILE}; name a folder made by train --out")
        return path / DELIVERED_FILE
    run, _, name = str(path).rpartition("@")
    if run and Path(run).is_dir():
        if name not in (names := snapshot_names(run)):
            raise unknown(f"snapshot of {run}", name, names)
        return snapshot_path(run, name)
    return None


def _made_by(reference: str) -> Any:
    """What "file.py:name" names, called if it is a factory and not already a player."""
    source, colon, name = reference.rpartition(":")
    if not colon or not source or not name.isidentifier():
        beside = Path(reference).parent
        runs = [str(file.parent) for file in beside.glob(f"*/{DELIVERED_FILE}")]
        raise unknown("player", reference, ["random", "alphabeta:4", "mcts:1000", *runs])
    found = import_object(reference)
    if not callable(found) or (hasattr(found, "act") and not inspect.isclass(found)):
        return found
    try:
        inspect.signature(found).bind()
    except TypeError:
        return found
    return found()
