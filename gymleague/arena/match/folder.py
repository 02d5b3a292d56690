"""Writes and reads the folder that keeps a match's games and result."""

import csv
from pathlib import Path
from typing import Any

from gymleague.arena.game_log import HEAD_FILE, LINES_FILE, GameRecipe, append_games, begin_log
from gymleague.arena.match.balance import Balance
from gymleague.arena.records import GameRecord
from gymleague.errors import InputError
from gymleague.rating.layout import cell_for
from gymleague.storage import Format, filling, read_json, replacing, write_json, writing

MATCH_FILE = "match.json"
RESULTS_FILE = "results.csv"
OPENINGS_FOLDER = "openings"
"""The subfolder with the log of the games that began with random steps."""


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """Version 1 played one set of games, with random openings or without."""
    return {"balance": content["balance"] | {"random_openings": None}}


MATCH = Format("match", [_from_version_1])


def is_match(folder: str | Path) -> bool:
    """Return whether `match` made this folder."""
    return Path(folder, MATCH_FILE).is_file()


def write_match(
    folder: Path,
    balance: Balance,
    recipe: GameRecipe,
    names: list[str],
    records: list[GameRecord],
    opened: list[GameRecord],
) -> None:
    """Fill a new folder with the players' own games, and the games `opened` at random."""
    with filling(folder, [HEAD_FILE, LINES_FILE, RESULTS_FILE, OPENINGS_FOLDER, MATCH_FILE]):
        if balance.random_openings:
            with writing(folder):
                (folder / OPENINGS_FOLDER).mkdir()
            begin_log(folder / OPENINGS_FOLDER, recipe, names, balance.random_openings.steps)
            append_games(folder / OPENINGS_FOLDER, opened)
        begin_log(folder, recipe, names, balance.opening)
        append_games(folder, records)
        header = ["game", "seed", "moves", *(cell_for(f"return_{a}") for a in recipe.agents)]
        rows = ([n, r.seed, len(r.actions), *r.returns] for n, r in enumerate(records, start=1))
        with (
            replacing(folder / RESULTS_FILE) as scratch,
            scratch.open("w", encoding="utf-8", newline="") as file,
        ):
            csv.writer(file, lineterminator="\n").writerows([header, *rows])
        write_json(folder / MATCH_FILE, MATCH, {"balance": balance.to_json()})


def read_match(folder: str | Path) -> Balance:
    """Read the result from a folder that `match` made."""
    path = Path(folder, MATCH_FILE)
    content = read_json(path, MATCH)
    try:
        return Balance.from_json(content["balance"])
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}); restore it from a copy") from None
