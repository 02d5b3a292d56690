"""The players that the play page offers. It can load these and no others."""

import copy
from collections.abc import Sequence
from pathlib import Path

from gymleague.arena.levels.folder import is_levels, read_levels
from gymleague.errors import InputError, unknown
from gymleague.games.contract import Game
from gymleague.players.contract import Player
from gymleague.players.lookup import load, snapshot_names
from gymleague.players.names import split_name
from gymleague.players.outside import OutsidePlayer
from gymleague.players.search.players import can_search
from gymleague.players.user_code import UserCode


class Roster:
    """The players named on the command line, their levels and snapshots, and the baselines."""

    def __init__(
        self,
        game: Game,
        players: Sequence[str],
        code: UserCode | None = None,
    ) -> None:
        self.game = game
        self.named: list[str] = []
        """The name shown for each of `players`. A folder of levels gives its middle one's."""
        self._named: dict[str, str] = {}
        self._levels: dict[str, str] = {}
        for name, source in map(split_name, players):
            if levels := _levels_of(source, f"{name}: " if len(players) > 1 else ""):
                self._levels |= levels
                name = list(levels)[(len(levels) - 1) // 2]
            elif self._named.setdefault(name, source) != source:
                raise InputError(f"two players are called {name}; name each, as in NAME={source}")
            self.named.append(name)
        self._code = code or UserCode()
        # `can_search` closes a game, which is unsafe while others render, so it runs only here.
        self._searchers = ["alphabeta:2", "alphabeta:4", "mcts:1000"] if can_search(game) else []
        # Loading them now refuses a wrong name before the page opens.
        given = self._named | self._levels
        self._originals = {name: self._load(source) for name, source in given.items()}

    def groups(self) -> dict[str, dict[str, str]]:
        """Return each heading's PLAYER strings by name shown, with each run's snapshots."""
        runs = [_run_of(source) for source in self._named.values()]
        others = {
            "Baselines": ["random", *self._searchers],
            "Snapshots": [f"{run}@{name}" for run in runs for name in snapshot_names(run)[::-1]],
        }
        return {"Players": self._named, "Levels, weakest first": self._levels} | {
            heading: {name: name for name in names if name not in self._named}
            for heading, names in others.items()
        }

    def fresh(self, name: str) -> Player:
        """Load the named player so that it shares no state with its copies in other games."""
        sources = {key: value for group in self.groups().values() for key, value in group.items()}
        if name not in sources:
            raise unknown("player", name, sources)
        player, original = self._load(sources[name]), self._originals.get(name)
        if (
            isinstance(player, OutsidePlayer)
            and isinstance(original, OutsidePlayer)
            and player.remembers
            and player.player is original.player
        ):
            player.player = copy.deepcopy(player.player)
        return player

    def _load(self, source: str) -> Player:
        return load(source, self.game, **self._code._asdict())


def action_bins_of(players: Sequence[str], code: UserCode) -> int | None:
    """Return the `game.action_bins` that all the trained players share, or None if they differ."""
    sources = [source for _, source in map(split_name, players)]
    bins = {
        load(file, **code._asdict()).spec.action_bins
        for source in sources
        for file in list(_levels_of(source).values())[:1] or [source]
        if file != "random" and _run_of(file).exists() and not file.endswith(".py")
    }
    return bins.pop() if len(bins) == 1 else None


def _levels_of(source: str, prefix: str = "") -> dict[str, str]:
    """Return each level's file by the name shown, if `source` is a folder of levels."""
    if not is_levels(folder := Path(source).expanduser()):
        return {}
    found, files = read_levels(folder), {}
    for level in found.levels:
        by_elo = found.spaced_by == "elo"
        strength = f"Elo {level.elo:.0f}" if by_elo else f"return {level.mean_return:.3g}"
        files[f"{prefix}{level.name} ({strength})"] = level.file
    return files


def _run_of(source: str) -> Path:
    path = Path(source).expanduser()
    return path if path.exists() or "@" not in source else Path(str(path).rpartition("@")[0])
