"""Turns any way of naming a player into a `Player`."""

import copy
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from gymleague.errors import InputError, unknown
from gymleague.games.contract import Game
from gymleague.games.options import GameOptions
from gymleague.games.references import import_object
from gymleague.parallel.sources import Source, offer_sources, sources_of
from gymleague.players.binned import fitted
from gymleague.players.bots.loading import file_bot, made_from, require_player
from gymleague.players.bots.source import BotSource, names_file
from gymleague.players.contract import Player
from gymleague.players.outside import OutsidePlayer
from gymleague.players.random import RandomPlayer
from gymleague.players.run_options import with_runs
from gymleague.players.user_code import Classes, Code, UserCode, resolve

DELIVERED_FILE = "player.safetensors"
SNAPSHOT_FOLDER = "snapshots"
SEARCHES = ("alphabeta", "mcts", "search")


def load(
    player: Any,
    game: Any = None,
    *,
    seed: int | None = None,
    network: Classes = None,
    sensor: Code = None,
    algorithm: Classes = None,
) -> Player:
    """Return a player that is ready to `act`.

    `player` is a run folder, one of its snapshots ("runs/c4@main-0007"), a saved player's file,
    "random", "alphabeta:4", "mcts:1000", "search:200:runs/c4", "bot.py", "file.py:factory", or your
    own object with `act`. All but trained players need the `game`; given one, a trained player is
    checked against it. A player trained with your own `network`, `sensor` or `algorithm` needs it
    again, as loading runs no code from a run.
    """
    own_sensor = resolve(sensor)
    code = UserCode(network, own_sensor, algorithm)
    found = game
    if not (game is None or isinstance(game, Game)):
        found = with_runs(GameOptions(sensor=own_sensor), game, player).find(game)
    if isinstance(player, str | Path):
        text = str(player)
        if text == "random":
            return RandomPlayer(_needed(found, text).spec, seed)
        if _names_search(text):
            guide = partial(load, game=found, seed=seed, **code._asdict())
            return _search_player(text, _needed(found, text), seed, guide)
        if path := _saved_file(text):
            from gymleague.players.saved import load_player  # Only trained players need torch.

            player = load_player(path, seed, code)
        else:
            player = bot_maker(text)()
    if isinstance(player, Player):
        return fitted(player, found.spec, seed) if found else player
    require_player(player)
    return OutsidePlayer(_needed(found, "your own player").spec, player)


def portable(player: Any, game: Game, code: UserCode) -> Callable[[Game], Player]:
    """Return a function that makes the player for a game, and can be pickled for a worker.

    A user's factory is called where the player is to play, so what it makes need not pickle.
    """
    if not isinstance(player, str):
        return partial(load, player)
    if not names_bot(player):
        return partial(_copy_of, load(player, game, **code._asdict()))
    return partial(_load_made_by, bot_maker(player))


def names_bot(text: str) -> bool:
    """Return whether a PLAYER names the user's own code, and not a built-in or trained player."""
    return not (text == "random" or _names_search(text) or _saved_file(text))


def bot_maker(reference: str) -> Callable[[], Any]:
    """Return a function that makes the user's player in any process, and carries its source."""
    if names_file(reference):
        return partial(file_bot, BotSource.of(reference))
    source, colon, name = reference.rpartition(":")
    if not colon or not source or not name.isidentifier():
        beside = Path(reference).parent
        runs = [str(file.parent) for file in beside.glob(f"*/{DELIVERED_FILE}")]
        raise unknown("player", reference, ["random", "alphabeta:4", "mcts:1000", *runs])
    if str(Path.cwd()) not in sys.path:  # As importing it would leave it.
        sys.path.append(str(Path.cwd()))
    return partial(_made_from_module, reference, sources_of([source]))


def snapshot_path(run: str | Path, name: str) -> Path:
    """Return the path of a run's snapshot."""
    return Path(run, SNAPSHOT_FOLDER, f"{name}.safetensors")


def snapshot_names(run: str | Path) -> list[str]:
    """Return the names of a run's snapshots, oldest first."""
    names = [path.stem for path in Path(run, SNAPSHOT_FOLDER).glob("*-[0-9]*.safetensors")]
    return sorted(names, key=lambda name: (len(number := name.rpartition("-")[2]), number))


def _needed(game: Game | None, player: str) -> Game:
    if game is None:
        raise InputError(f"{player} needs to know the game; pass game=, as in game='tictactoe_v3'")
    return game


def _names_search(text: str) -> bool:
    return text.partition(":")[0] in SEARCHES and not Path(text).exists()


def _search_player(
    text: str, game: Game, seed: int | None, guide: Callable[[str], Player]
) -> Player:
    kind, _, setting = text.partition(":")
    if kind == "search":
        from gymleague.players.search.guided import guided

        budget, _, trained = setting.partition(":")
        if not trained:
            raise InputError("search needs a budget and a trained player, as in search:200:runs/c4")
        return guided(game, guide(trained), budget, seed)
    from gymleague.players.search.players import (  # Compiled on first use.
        AlphaBetaPlayer,
        MCTSPlayer,
    )

    player, example = (AlphaBetaPlayer, 4) if kind == "alphabeta" else (MCTSPlayer, 1000)
    if not setting.isdecimal():
        raise InputError(f"{kind} needs a whole number after a colon, as in {kind}:{example}")
    return player(game, int(setting), seed)


def _saved_file(text: str) -> Path | None:
    path = Path(text).expanduser()
    if path.is_file():
        return None if path.suffix == ".py" else path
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


def _made_from_module(reference: str, sources: dict[str, Source]) -> Any:
    offer_sources(sources)
    return made_from(import_object(reference))


def _copy_of(player: Player, _: Game) -> Player:
    return copy.deepcopy(player)


def _load_made_by(make: Callable[[], Any], game: Game) -> Player:
    return load(make(), game)
