"""Writes a tournament's results file, and reads it back."""

import csv
import io
import math
from array import array
from pathlib import Path
from typing import Any

import numpy as np

from gymleague.errors import InputError
from gymleague.rating.layout import COLUMNS, TABLE_NUMBERS, cell_for, side_columns
from gymleague.rating.reading.columns import plain
from gymleague.rating.reading.games import PairRows, PlayerIndex, TableRows
from gymleague.rating.results import GAME, Results, table_dtype, table_size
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
    reader, index = csv.DictReader(io.StringIO(text, newline="")), PlayerIndex()
    try:
        header = reader.fieldnames or []
        sides = sum(column.startswith("return_") for column in header)
        if ",".join(header) + "\n" != header_of(table_dtype(sides) if sides > 2 else GAME):
            raise ValueError("the header was edited; restore it, or use `gymleague rate`")
        form = (TableRows if sides > 2 else PairRows)({plain(c): c for c in header}, index)
        values = array("d")
        for row in reader:
            if None in row or None in row.values():
                raise ValueError(f"the row does not have {len(header)} cells; restore it")
            values.extend(form.numbers_in(row) or ())
    except (csv.Error, ValueError) as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    return Results(index.names, form.games(np.array(values).reshape(-1, form.width).T))


def _number_cell(number: Any) -> str:
    return "" if math.isnan(number) else repr(float(number)).removesuffix(".0")
