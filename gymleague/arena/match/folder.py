"""Writes and reads the folder that keeps a match's games and result."""

import csv
from pathlib import Path

from gymleague.arena.arguments import require_vacant
from gymleague.arena.game_log import GameRecipe, append_games, begin_log
from gymleague.arena.match.balance import Balance
from gymleague.arena.records import GameRecord
from gymleague.errors import InputError
from gymleague.rating.layout import cell_for
from gymleague.storage import Format, locked, read_json, replacing, write_json

MATCH_FILE = "match.json"
MATCH = Format("match")


def is_match(folder: str | Path) -> bool:
    """Return whether `match` made this folder."""
    return Path(folder, MATCH_FILE).is_file()


def write_match(
    folder: Path, balance: Balance, recipe: GameRecipe, names: list[str], records: list[GameRecord]
) -> None:
    """Fill a new folder. Its results file has a row for each game, with each seat's return."""
    with locked(folder, f"a match is being written to {folder}; choose another --out"):
        require_vacant(folder)
        begin_log(folder, recipe, names, balance.opening)
        append_games(folder, records)
        header = ["game", "seed", "moves", *(cell_for(f"return_{a}") for a in recipe.agents)]
        rows = ([n, r.seed, len(r.actions), *r.returns] for n, r in enumerate(records, start=1))
        with (
            replacing(folder / "results.csv") as scratch,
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
