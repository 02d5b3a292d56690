"""Writes a tournament's results file, and reads it back."""

import csv
import io
import math
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gymleague.errors import InputError
from gymleague.rating.layout import COLUMNS, TABLE_NUMBERS, cell_for, name_in, side_columns
from gymleague.rating.results import ALONE, GAME, Results, table_dtype, table_size
from gymleague.rating.tables import first_two

HEADER = ",".join(COLUMNS) + "\n"


def header_of(dtype: np.dtype) -> str:
    """Return the header line of a results file for games of this dtype."""
    if not (sides := table_size(dtype)):
        return HEADER
    columns = [c for kind in ("player", "return", "forfeit") for c in side_columns(kind, sides)]
    return ",".join([*COLUMNS[:3], *columns[2:], *TABLE_NUMBERS]) + "\n"


def csv_rows(results: Results) -> str:
    """Return the games as lines of CSV, without the header."""
    names, games = [cell_for(name) for name in results.names] + [""], results.games
    if results.table_size:
        seated = [[names[player] for player in table] for table in games["players"].tolist()]
        fields = ["returns", "forfeits", *TABLE_NUMBERS]
        numbers = np.column_stack([first_two(games), *(games[field] for field in fields)]).tolist()
        rows = [
            [*players[:2], _number_cell(score), *players[2:], *map(_number_cell, rest)]
            for players, (score, *rest) in zip(seated, numbers, strict=True)
        ]
    else:
        rows = [[names[a], names[b], *map(_number_cell, rest)] for a, b, *rest in games.tolist()]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def parse_results(text: str, path: Path) -> Results:
    """Parse the text of a results file as a tournament wrote it; `path` is for messages."""
    reader = csv.DictReader(io.StringIO(text, newline=""), restval="?")
    numbers: dict[str, int] = {}

    @cache
    def player(cell: str) -> int:
        return numbers.setdefault(name_in(cell), len(numbers))

    def game(row: dict[str, str]) -> tuple[Any, ...]:
        if len(row) > len(header):
            raise ValueError
        if sides:
            seated = [[read(row[c]) for c in columns] for read, columns in per_side]
            return *seated, *(_integer(row[column]) for column in TABLE_NUMBERS)
        a, b = player(row["player_a"]), player(row["player_b"]) if row["player_b"] else ALONE
        score, *returns = (_real(row[column]) for column in COLUMNS[2:5])
        if a == b or not (math.isnan(score) or (0 <= score <= 1 and b != ALONE)):
            raise ValueError
        return a, b, score, *returns, *(_integer(row[column]) for column in COLUMNS[5:])

    try:
        header = reader.fieldnames or []
        sides = sum(column.startswith("return_") for column in header) * ("deal" in header)
        readers: dict[str, Any] = {"player": player, "return": _real, "forfeit": _integer}
        per_side = [(read, side_columns(kind, sides)) for kind, read in readers.items()]
        games = np.fromiter(map(game, reader), table_dtype(sides) if sides else GAME)
        if sides or len(np.unique(np.isnan(games["score_a"]))) < 2:
            return Results(list(numbers), games)
        fault = "only some rows have a score"
    except (csv.Error, KeyError, ValueError):
        fault = f"line {reader.line_num} is not as the tournament wrote it"
    raise InputError(f"{path} was edited ({fault}); restore it, or read it with `gymleague rate`")


def _real(cell: str) -> float:
    if cell and not abs(float(cell)) < 1e100:
        raise ValueError
    return float(cell or "nan")


def _integer(cell: str) -> int:
    if not 0 <= (value := int(cell)) < 2**32:
        raise ValueError
    return value


def _number_cell(number: Any) -> str:
    return "" if math.isnan(number) else repr(float(number)).removesuffix(".0")
