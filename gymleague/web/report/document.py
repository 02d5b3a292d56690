"""A report's content, and its rendering as one HTML file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Literal

import numpy as np
from plotly.offline import get_plotlyjs

from gymleague.rating.display import Cell
from gymleague.web.report.charts import Figure
from gymleague.web.templates import render


@dataclass(frozen=True)
class Section:
    """A card with a chart, a table, a list of warnings, or several of these."""

    title: str
    note: str = ""
    figure: Figure | None = None
    header: Sequence[str | Cell] = ()
    rows: Sequence[Sequence[str | Cell]] = ()
    layout: Literal["figures", "text", "cross", "ranking"] = "figures"
    warnings: list[str] = field(default_factory=list)
    half: bool = False
    """Whether the section may take half the page's width."""
    folded: bool = False
    games: dict[str, Any] | None = None
    """The lists of games for report-games.js to show, as `GameLists.section` builds them."""


@dataclass(frozen=True)
class Document:
    """A report. All its strings are text, never markup."""

    title: str
    subtitle: str
    answer: str
    """The report's conclusion, in one sentence."""
    certainty: str
    facts: list[tuple[str, str]]
    """A few headline figures, each as (its value, its label)."""
    sections: list[Section]
    caution: str = ""
    """A warning to show above the answer, such as that a run has not finished."""

    def html(self) -> str:
        """Return the whole page, with its styles, its data and, for charts, plotly.js inside."""
        plotly = get_plotlyjs() if any(section.figure for section in self.sections) else ""
        return render("report.html", report=self, plotly=plotly)


def fact(count: int, thing: str) -> tuple[str, str]:
    """Return a formatted count and its noun, which is plural unless the count is 1."""
    return f"{count:,}", thing + "s" * (count != 1)


def duration(seconds: float) -> str:
    """Format seconds as in "0:02:05"."""
    return str(timedelta(seconds=round(seconds)))


def pooling_note(bin_of: np.ndarray) -> str:
    """Return a sentence to add if any of a chart's bins holds several players, or else ""."""
    return " A name with +N stands for N more as well." if len(set(bin_of)) < len(bin_of) else ""
