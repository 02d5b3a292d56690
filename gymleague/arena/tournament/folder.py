"""A tournament's folder: its description, and the results and games so far."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gymleague.arena.game_log import (
    GameRecipe,
    append_games,
    begin_log,
    read_log,
    replace_games,
    title_of,
)
from gymleague.arena.records import GameRecord
from gymleague.errors import InputError
from gymleague.rating.cross_play import cross_play
from gymleague.rating.ranking import rank, sequential_test
from gymleague.rating.results import ALONE, GAME, Results, by_side, renumbered, table_dtype
from gymleague.rating.results_file import csv_rows, header_of, parse_results
from gymleague.rating.sprt import Sprt
from gymleague.rating.standings import Standings
from gymleague.storage import (
    LITTER,
    LOCK_FILE,
    SCRATCH_SUFFIX,
    Format,
    locked,
    read_json,
    replacing,
    write_json,
)

DESCRIPTION_FILE = "tournament.json"
RESULTS_FILE = "results.csv"
CHECKED_GAMES = 32
"""The number of latest games whose players are compared with the log's, to detect removed rows."""


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had one stage, sized its openings for that, and stored no `GameFacts`."""
    stage = [len(content["players"]), content["games"], False]
    unknown = dict.fromkeys(["reading", "rules", "move_time", "anchor"])
    fresh: dict[str, Any] = {"stages": [stage], "tables": False, "code": {}, "thinking": {}}
    return content | unknown | fresh | {"openings_for": content["games"]}


def _from_version_2(content: dict[str, Any]) -> dict[str, Any]:
    """Version 2 seated late entrants at tables with those whom they had met least."""
    return content | {"stages": [[*stage[:3], False] for stage in content["stages"]], "failed": {}}


TOURNAMENT = Format("tournament", [_from_version_1, _from_version_2])
_KEYS = (
    "game game_args players code games stages gauntlet tables sprt move_time seed opening "
    "openings_for total reading rules anchor thinking"
)


def read_tournament(folder: str | Path, anchor: tuple[str, float] | None = None) -> Standings:
    """Return the standings in a folder made by `tournament`, finished or not."""
    description = read_description(Path(folder))
    return standings_of(description, _read_games(Path(folder), description)[0], anchor)


def read_description(folder: Path) -> dict[str, Any]:
    """Return the content of a folder's `tournament.json`, which says what is to be played."""
    path = folder / DESCRIPTION_FILE
    description = read_json(path, TOURNAMENT)
    if missing := set(_KEYS.split()) - set(description):
        raise InputError(f"{path} is damaged (no {min(missing)}); restore it from a copy")
    return description


def standings_of(
    description: dict[str, Any], games: np.ndarray, anchor: tuple[str, float] | None = None
) -> Standings:
    """Return the standings after `games`, anchored by `anchor` or else as the description says."""
    names, own = list(description["players"]), description["anchor"]
    played, failed = len(games), description.get("failed", {})
    absent = [number for number, name in enumerate(names) if name in failed]
    games = games[~np.isin(by_side(games)[0], absent).any(axis=1)]
    if not anchor and own and (by_side(games)[0] == names.index(own[0])).any():
        anchor = own[0], own[1]
    results = Results(names, games)
    standings = rank(results, anchor)
    standings.game = title_of(description["game"], description["game_args"])
    standings.seed, standings.opening = description["seed"], description["opening"]
    standings.teams = (description["reading"] or {}).get("teams")
    if description["stages"][-1][2]:
        standings.cross_play = standings.cross_play or cross_play(results)
    for player in standings.players:
        seconds, moves = description["thinking"].get(player.name, (0, 0))
        player.seconds_per_move = seconds / moves if moves else None
    if description["sprt"] and len(games):
        standings.sprt = sequential_test(Sprt(**description["sprt"]), games, names)
    if played < description["total"] and not (standings.sprt and standings.sprt.accepted):
        standings.notes.append(f"Only {played:,} of {description['total']:,} games are played.")
    standings.failed = failed
    standings.notes[:0] = [
        f"{name} failed to start, and is rated with nobody: {error.splitlines()[-1]}"
        for name, error in failed.items()
    ]
    return standings


def earlier_description(folder: Path) -> dict[str, Any] | None:
    """Return the description in `folder`, or None if it is empty. Refuse other contents."""
    with _using(folder):
        if (folder / DESCRIPTION_FILE).exists():
            return read_description(folder)
        leftovers = {LOCK_FILE, *LITTER, f".{DESCRIPTION_FILE}{SCRATCH_SUFFIX}"}
        if folder.exists() and {path.name for path in folder.iterdir()} - leftovers:
            raise InputError(f"{folder} holds files that are no tournament; choose another --out")
    return None


@dataclass(frozen=True)
class TournamentFolder:
    """A tournament's folder, locked for writing by one call."""

    path: Path
    description: dict[str, Any]

    def stored_games(self) -> np.ndarray:
        """Return the rows of the results file. Refuse them if they no longer match the log."""
        games, log = _read_games(self.path, self.description)[0], read_log(self.path)
        last = min(len(games), len(log or ()))
        for row in range(max(last - CHECKED_GAMES, 0), last):
            seated = set(by_side(games[row : row + 1])[0][0].tolist()) - {ALONE}
            if log and (record := log.record(row + 1)) and set(record.players) != seated:
                raise edited(self.path)
        return games

    def begin(self, recipe: GameRecipe, renewed: list[int]) -> np.ndarray:
        """Prepare for `append`, dropping the games of `renewed` players. Return the rest."""
        if not (self.path / DESCRIPTION_FILE).exists():
            self.write_description()
        games, length = _read_games(self.path, self.description)
        names, header = list(self.description["players"]), header_of(games.dtype)
        with _using(self.path), (self.path / RESULTS_FILE).open("ab") as file:
            file.truncate(length)
            file.write(b"" if length else header.encode())
        begin_log(self.path, recipe, names, self.description["opening"], keep=len(games))
        if renewed:
            # Two files change. If a kill comes between them, `claiming` finds this and finishes.
            renewing = self.description | {"renewing": renewed}
            write_json(self.path / DESCRIPTION_FILE, TOURNAMENT, renewing)
            games = _drop_renewed(self.path, renewing)
        self.write_description()
        return games

    def append(self, games: np.ndarray, records: list[GameRecord]) -> None:
        """Add games. A kill between the two files leaves the log ahead, which `begin` mends."""
        append_games(self.path, records)
        with _using(self.path), (self.path / RESULTS_FILE).open("ab") as file:
            file.write(csv_rows(Results(list(self.description["players"]), games)).encode())

    def write_description(self) -> None:
        """Write the present description to `tournament.json`."""
        write_json(self.path / DESCRIPTION_FILE, TOURNAMENT, self.description)


@contextmanager
def claiming(
    folder: Path, earlier: dict[str, Any] | None, description: dict[str, Any]
) -> Iterator[TournamentFolder]:
    """Lock `folder`, which must still hold the `earlier` description."""
    with locked(folder, f"a tournament is running in {folder}; wait for it to end"):
        if earlier_description(folder) != earlier:
            raise InputError(f"another call has just written to {folder}; try again")
        if earlier and "renewing" in earlier:
            _drop_renewed(folder, earlier)
        yield TournamentFolder(folder, description)


def _drop_renewed(folder: Path, description: dict[str, Any]) -> np.ndarray:
    """Remove the games of the players under "renewing" from both files, and return the rest."""
    games, renewed = _read_games(folder, description)[0], description["renewing"]
    games = games[~np.isin(by_side(games)[0], renewed).any(axis=1)]
    kept = [r for _, r in read_log(folder) or () if set(r.players).isdisjoint(renewed)]
    replace_games(folder, [*[None] * (len(games) - len(kept)), *kept])
    with replacing(folder / RESULTS_FILE) as scratch:
        rows = csv_rows(Results(list(description["players"]), games))
        scratch.write_bytes((header_of(games.dtype) + rows).encode())
    return games


def require_same(folder: Path, earlier: dict[str, Any], wanted: dict[str, Any]) -> None:
    """Refuse a call if any value in `wanted` differs from that in the `earlier` description."""
    for key, value in json.loads(json.dumps(wanted)).items():
        before = earlier.get(key)
        if before != value:
            raise InputError(
                f"{folder} holds another tournament, with {key} {json.dumps(before):.200} and not "
                f"{json.dumps(value):.200}; repeat its command to go on, or choose another --out"
            )


def _read_games(folder: Path, description: dict[str, Any]) -> tuple[np.ndarray, int]:
    """Return the games in the results file, and its length in bytes without a torn last line."""
    path = folder / RESULTS_FILE
    with _using(folder):
        data = path.read_bytes() if path.exists() else b""
    data = data[: data.rfind(b"\n") + 1]
    dtype = table_dtype(len(description["reading"]["teams"])) if description["tables"] else GAME
    if not data:
        return np.zeros(0, dtype), 0
    results = parse_results(data.decode(errors="replace"), path)
    numbers = {name: number for number, name in enumerate(description["players"])}
    if not data.startswith(header_of(dtype).encode()) or not set(results.names) <= set(numbers):
        raise edited(folder)
    known = np.array([numbers[name] for name in results.names], np.int64)
    return renumbered(results.games, known), len(data)


def edited(folder: Path) -> InputError:
    """Return the error for a results file that is not as the tournament wrote it."""
    return InputError(
        f"{folder / RESULTS_FILE} was edited, so its tournament cannot go on; "
        "restore it, or read it with `gymleague rate`"
    )


@contextmanager
def _using(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot use {folder}: {error.strerror}; choose another --out") from None
