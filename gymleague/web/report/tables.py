"""Renders tables as sections of a report, with bars for their intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gymleague.rating.display import Cell, CrossTable, Table
from gymleague.web.report.document import Section


def bars(
    estimates: Sequence[Sequence[float | None]] | np.ndarray,
    mark: float | None = None,
    span: ArrayLike = (),
) -> list[Cell]:
    """Return a bar for each (value, low, high), all on one scale. None means unknown.

    The scale includes `span`, and has a reference line at `mark`.
    """
    values = np.array(estimates, np.float64).reshape(-1, 3)
    values = np.where(np.isfinite(values), values, values[:, :1])
    points = np.r_[values.ravel(), span, np.nan if mark is None else mark]
    if not np.isfinite(values).any():
        return [Cell("")] * len(values)
    least, most = np.nanmin(points), np.nanmax(points)
    percents = 100 * (points - least) / (most - least) if most > least else points * 0 + 50
    line = None if mark is None else round(float(percents[-1]), 1)
    return [
        Cell("", bar=(value, low, high, line) if np.isfinite(value) else None)
        for value, low, high in percents[: values.size].reshape(-1, 3).round(1).tolist()
    ]


def table_section(table: Table, bar_column: list[Cell], **options: Any) -> Section:
    """Render a table as a section, with the bars after its fourth column, the 95% interval."""
    header, columns = list(table.columns), list(table.columns.values())
    header.insert(4, "")
    columns.insert(4, bar_column)
    rows = list(zip(*columns, strict=True))
    return Section(table.title, header=header, rows=rows, **options)


def cross_section(table: CrossTable, more_note: str = "") -> Section:
    """Render a cross table. Its columns are headed by the rows' numbers, since names are long."""
    names, ranks = table.names, range(len(table.names))
    header: list[str | Cell] = ["", *(Cell(str(rank + 1), names[rank]) for rank in ranks)]
    rows = [
        (f"{row + 1}. {names[row]}", *(table.cells.get((row, other), "") for other in ranks))
        for row in ranks
    ]
    note, half = table.note + more_note, len(names) <= 6
    return Section(table.title, note, header=header, rows=rows, layout="cross", half=half)
