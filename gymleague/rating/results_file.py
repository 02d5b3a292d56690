"""The results file that a tournament writes, and reads again."""

import csv
import io
import math
from pathlib import Path
from typing import Any

import numpy as np

from gymleague.rating.layout import COLUMNS, TABLE_NUMBERS, cell_for, side_columns
from gymleague.rating.reading.games import PlayerIndex, read_sheet
from gymleague.rating.reading.sheets import csv_sheet
from gymleague.rating.results import Results, table_size
from gymleague.rating.tables import first_two

HEADER = ",".join(COLUMNS) + "\n"


def header_of(dtype: np.dtype) -> str:
    """The first line of a file of such games."""
    if not (sides := table_size(dtype)):
        return HEADER
    columns = [c for kind in ("player", "return", "forfeit") for c in side_columns(kind, sides)]
    return ",".join([*COLUMNS[:3], *columns[2:], *TABLE_NUMBERS]) + "\n"


def csv_rows(results: Results) -> str:
    """The lines that follow the header."""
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
    """The games in the text of a tournament's file; `path` is for messages."""
    roster = PlayerIndex()
    return Results(roster.names, read_sheet(csv_sheet(text, str(path)), {}, roster).games)


def _number_cell(number: Any) -> str:
    return "" if math.isnan(number) else repr(float(number)).removesuffix(".0")
