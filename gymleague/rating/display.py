"""The tables of standings, built once for the terminal and the HTML report to render."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from gymleague.rating.formatting import MISSING, in_brackets, interval, number, percent, whole
from gymleague.rating.standings import Standing, Standings

Link = Callable[..., str]
"""A function from a kind of games and their players to the key of a report's list of them."""


@dataclass(frozen=True)
class Cell:
    """A table cell with extras. The terminal shows only `text` and `counts`."""

    text: str
    tooltip: str = ""
    shade: float | None = None  # from -1 for the worst value to 1 for the best
    link: str = ""  # a key that a `Link` gave
    counts: str = ""  # wins-draws-losses
    bar: tuple[float, float, float, float | None] | None = None
    """A value, its interval's two ends and a reference line, in percent of the cell's width."""


@dataclass(frozen=True)
class Table:
    """Formatted cells by column heading, with the estimates that a report draws as bars."""

    title: str
    note: str
    columns: dict[str, Sequence[str | Cell]]
    estimates: Sequence[Sequence[float | None]]  # [rows, 3]: the value, low and high


@dataclass(frozen=True)
class CrossTable:
    """Each player's result with each other, keyed by their (row, column) indices in `names`."""

    title: str
    note: str
    names: Sequence[str]
    cells: dict[tuple[int, int], Cell]


def no_link(*subject: str) -> str:
    """Stand in for a `Link` where there are no games to list."""
    return ""


def ranking_tables(standings: Standings, link: Link = no_link) -> Iterator[Table]:
    """Yield the table of the ranked players and that of the provisional ones, unless empty."""
    by_return, formats = standings.ranked_by == "return", _columns(standings, link)
    for provisional in (False, True):
        if not (players := [p for p in standings.players if p.provisional == provisional]):
            continue
        columns: dict[str, Sequence[str | Cell]] = {
            "#": ["" if provisional else f"{rank + 1:,}" for rank in range(len(players))],
            **{heading: list(map(write, players)) for heading, write in formats.items()},
        }
        estimates = [
            (p.mean_return, p.return_low, p.return_high) if by_return else (p.elo, p.low, p.high)
            for p in players
        ]
        if provisional:
            columns.pop("LOS", None)
            yield Table("Provisional", "These have too few games to be ranked.", columns, estimates)
        else:
            yield Table("Standings", _ranking_note(standings), columns, estimates)


def cross_table(standings: Standings, most: int, link: Link = no_link) -> CrossTable:
    """Build the cross table of the best `most` players, or a team's cross-play table."""
    partners = [name for entry in standings.cross_play or () for name in (entry.a, entry.b)]
    everyone = list(dict.fromkeys([*(player.name for player in standings.players), *partners]))
    index = {name: rank for rank, name in enumerate(everyone[:most])}
    table = (_cross_play if partners else _pairs)(standings, index, link)
    more = f" These are the first {most} of {len(everyone):,} players." * (len(everyone) > most)
    return replace(table, note=table.note + more)


def score_cell(score: float, tooltip: str, link: str = "", counts: str = "") -> Cell:
    """Return a cross table's cell for a score, shaded by its distance from 50%."""
    return Cell(f"{score:.0%}", tooltip, 2 * score - 1, link, counts)


def return_cell(
    value: float | None, extremes: Sequence[float], tooltip: str, link: str = "", counts: str = ""
) -> Cell:
    """Return a cross table's cell for a mean return, shaded between the table's `extremes`."""
    if value is None:  # Every game was forfeited.
        return Cell("?", tooltip, None, link, counts)
    least, most = extremes
    middle = 0 if least < 0 < most else (least + most) / 2
    shade = (value - middle) / (max(most - middle, middle - least) or 1)
    text = f"{value:z,.0f}" if abs(value) >= 100 else f"{value:z.3g}"
    return Cell(text, tooltip, shade, link, counts)


def _columns(standings: Standings, link: Link) -> dict[str, Callable[[Standing], str | Cell]]:
    players = standings.players
    columns: dict[str, Callable[[Standing], str | Cell]] = {"Player": lambda p: p.name}
    if standings.ranked_by == "return":
        columns["Mean return"] = lambda p: number(p.mean_return)
        columns["95% interval"] = lambda p: interval(p.return_low, p.return_high)
    if not standings.solo:
        columns["Elo"] = lambda p: whole(p.elo)
        columns.setdefault("95% interval", lambda p: interval(p.low, p.high, whole))
    if standings.table_size:
        columns["Wins"] = lambda p: percent(p.win_rate)
        columns["Place"] = lambda p: f"{p.mean_place:.2f}"
    elif not standings.solo:
        columns["Score"] = lambda p: percent(p.score)
    columns["Games"] = lambda p: Cell(f"{p.games:,}", link=link("of", p.name))
    if any(player.forfeits for player in players):
        columns["Forfeits"] = lambda p: Cell(
            f"{p.forfeits:,}", link=link("forfeits", p.name) if p.forfeits else ""
        )
    if any(player.seconds_per_move for player in players):
        columns["ms/move"] = lambda p: _milliseconds(p.seconds_per_move)
    if standings.cycle and players[0].nash_weight is not None:
        columns["Nash mix"] = lambda p: percent(p.nash_weight)
    if any(player.group for player in players):
        columns["Group"] = lambda p: f"{p.group + 1:,}"
    if not standings.solo:
        columns["LOS"] = lambda p: percent(p.superiority)
    return columns


def _milliseconds(seconds: float | None) -> str:
    return MISSING if seconds is None else f"{1000 * seconds:,.{3 if seconds < 0.01 else 0}f}"


def _ranking_note(standings: Standings) -> str:
    if standings.solo:
        return "All players played the same seeds."
    note = "The mean rating is 0."
    if standings.anchor:
        note = f"{standings.anchor[0]} is fixed at {standings.anchor[1]:g} Elo."
    if standings.table_size:
        note += " Elo gives the probability of finishing above another player."
    if any(player.group for player in standings.players):
        note += " Ratings compare only within a group."
    better = "earning more" if standings.ranked_by == "return" else "being stronger"
    return f"{note} LOS is the likelihood of {better} than the next player."


def _pairs(standings: Standings, index: dict[str, int], link: Link) -> CrossTable:
    pairs = [pair for pair in standings.pairs if pair.a in index and pair.b in index]
    returns = [r for p in pairs for r in (p.mean_return, p.mean_return_b) if r is not None]
    by_return = standings.ranked_by == "return" and not standings.solo and bool(returns)
    extremes, cells = (min(returns, default=0), max(returns, default=0)), {}
    for pair in pairs:
        for a, b, score, mean_return, wins, losses in [
            (pair.a, pair.b, pair.score, pair.mean_return, pair.wins, pair.losses),
            (pair.b, pair.a, 1 - pair.score, pair.mean_return_b, pair.losses, pair.wins),
        ]:
            extras = (
                f"{a} against {b}: {wins:,} won, {pair.draws:,} drawn, {losses:,} lost",
                "" if standings.solo else link("pair", pair.a, pair.b),
                f"{wins}-{pair.draws}-{losses}",
            )
            cells[index[a], index[b]] = (
                return_cell(mean_return, extremes, *extras)
                if by_return
                else score_cell(score, *extras)
            )
    note = "The row's score against the column; a draw counts half."
    if by_return:
        note = "The row's mean return against the column."
    elif standings.table_size:
        note = "How often the row finished above the column; a tie counts half."
    elif standings.solo:
        note = "The share of seeds on which the row got more than the column; a tie counts half."
    return CrossTable("Cross table", note, list(index), cells)


def _cross_play(standings: Standings, index: dict[str, int], link: Link) -> CrossTable:
    entries = standings.cross_play or []
    returns = [entry.mean_return for entry in entries if entry.mean_return is not None]
    extremes = min(returns, default=0), max(returns, default=0)
    cells = {
        (index[e.a], index[e.b]): return_cell(
            e.mean_return,
            extremes,
            f"{e.a} with {e.b}: {number(e.mean_return)}{in_brackets(e.low, e.high)}, "
            f"from {e.games:,} games",
            link("team", e.a, e.b),
        )
        for e in entries
        if e.a in index and e.b in index
    }
    note = (
        "The team's mean return, with the row in the first seat and the column in the others. "
        "Players that do well only on the diagonal rely on conventions of their own."
    )
    return CrossTable("Cross-play", note, list(index), cells)
