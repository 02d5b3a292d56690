"""Reads games of any number of players, with a row for each game or for each of its players."""

import math
import re
from collections.abc import Callable, Mapping
from itertools import takewhile
from string import ascii_lowercase

import numpy as np

from gymleague.rating.reading.columns import Columns, Header, joined, plain
from gymleague.rating.reading.scores import Points, is_blank, is_draw, is_yes
from gymleague.rating.reading.sheets import Rows, Sheet
from gymleague.rating.results import ALONE, MAX_GAMES, MAX_SIDES, bare_games, table_dtype

_PLAYERS = ["player", "name", "driver", "bot", "agent", "model", "participant", "user", "team"]
_MEASURES = {
    "place": ["place", "position", "rank", "placement", "finish", "pos"],
    "return": ["return"],
    "points": ["points", "score", "pts", "vp", "total"],
    "winner": ["winner", "won", "win", "iswinner", "result"],
}
_PLACE = re.compile(r"[t=#]?-?(\d+)(?:st|nd|rd|th|\.|=)?")
_UNFINISHED = {"dnf", "dq", "dsq", "nc", "ret", "retired"}
_ORDINALS = ["1st", "2nd", "3rd", *(f"{place}th" for place in range(4, 21))]

Seat = tuple[int, str, dict[str, str]]
"""One player of a game: the row's number, the name, and the cell of each measure."""


def find_seats(cells: list[str]) -> Columns | None:
    """Return the columns of a header that has three or more players side by side, or None."""
    header = Header(cells)
    counts = (list(map(str, range(first, MAX_SIDES + 1))) for first in (0, 1))
    for labels in (*counts, list(ascii_lowercase), _ORDINALS):
        kinds = ["", "place"] if labels is _ORDINALS else [*_PLAYERS, "p", "seat"]
        keys = (joined([label], kinds) for label in labels)
        found = (header.first(names + [name + "name" for name in names]) for names in keys)
        if len(players := list(takewhile(lambda column: column is not None, found))) < 3:
            continue
        seats: list[dict[str, int]] = [{"player": column or 0} for column in players]
        for measure, words in _MEASURES.items():
            own = [header.first(joined([n, f"player{n}", f"p{n}"], words)) for n in labels]
            if None in (own := own[: len(seats)]):
                own = [header.first(["winner", "winners"] * (measure == "winner"))] * len(seats)
            for seat, column in zip(seats, own, strict=True):
                seat |= {} if column is None else {measure: column}
        if len(seats[0]) > 1 or labels is _ORDINALS:
            return Columns(header.cells, seats[0], ("", ""), seats=seats)
    return None


def find_row_per_player(cells: list[str], declared: Mapping[str, str]) -> Columns | None:
    """Return the columns of a header under which each row is one player of a game, or None."""
    header = Header(cells)
    given = header.declare(declared)
    if given is None or not set(given) <= {"game", "player", "place", "points", "winner"}:
        return None
    usual = {"player": [word + end for word in _PLAYERS for end in ("", "name", "id")]}
    usual |= {} if set(given) & set(_MEASURES) else _MEASURES
    found = {role: header.first(keys) for role, keys in usual.items()}
    seat = {role: column for role, column in found.items() if column is not None} | given
    game = [seat.pop("game")] if "game" in given else header.game_columns()
    against = not given and any(key.startswith(("opp", "vs")) for key in header.keys)
    if against or not game or "player" not in seat or len(seat) < 2:
        return None
    return Columns(header.cells, {"game": game[0]} | seat, ("", ""), game=game, seats=[seat])


def read_tables(
    sheet: Sheet, columns: Columns, rows: Rows, points: Points, player: Callable[[str], int]
) -> tuple[np.ndarray, list[int]]:
    """Return the games ([M] GAME if all have two players) and the unplayed rows' numbers."""
    games: dict[object, list[Seat]] = {}
    key = [""] * len(columns.game)
    for number, row in rows:
        # A spreadsheet often names a game only in its first row.
        key = [row[column].strip() or last for column, last in zip(columns.game, key, strict=True)]
        seats = games.setdefault(tuple(key) or number, [])
        for seat in columns.seats:
            cells = {role: row[column].strip() for role, column in seat.items()}
            name = cells.pop("player")
            own = [cell for role, cell in cells.items() if role != "winner" or key]
            if (name or not all(map(is_blank, own))) and "dns" not in map(plain, own):
                seats.append((number, name, cells))
    size = max([2, *map(len, games.values())])
    if size > MAX_SIDES or size * len(games) > MAX_GAMES:
        raise sheet.error(number, f"{len(games):,} games of up to {size:,} players are too many")
    unplayed: list[int] = []
    tables = np.zeros(len(games), table_dtype(size))
    tables["players"], tables["returns"] = ALONE, np.nan
    for table, seats in zip(tables, games.values(), strict=True):
        if (merits := _merits(sheet, columns, seats, points)) is None:
            unplayed += dict.fromkeys(number for number, _, _ in seats)
            continue
        table["returns"][: len(seats)] = merits
        for at, (number, name, _) in enumerate(seats):
            with sheet.refusing(number):
                seated = player(name)
                if len(seats) < 2 or ((key or size == 2) and seated in table["players"]):
                    raise ValueError(
                        f"{name[:40]!r} is {'twice' if at else 'alone'} in this game; mend it, "
                        "or name the column that tells games apart with --columns game=NAME"
                    )
            table["players"][at] = seated
    tables = tables[tables["players"][:, 0] != ALONE]
    if size == 2:
        lead = np.sign(tables["returns"][:, 0] - tables["returns"][:, 1])
        return bare_games(
            tables["players"][:, 0], tables["players"][:, 1], (1 + lead) / 2
        ), unplayed
    tables["game_number"] = tables["deal"] = tables["start_id"] = np.arange(len(tables))
    return tables, unplayed


def _merits(sheet: Sheet, columns: Columns, seats: list[Seat], points: Points) -> np.ndarray | None:
    """Return a number for each seat ([S], higher is better), or None if no result is given."""
    if not (measures := [measure for measure in _MEASURES if measure in columns.roles]):
        return -np.arange(len(seats), dtype=float)  # The headings are 1st, 2nd and 3rd.
    found: dict[str, np.ndarray] = {}
    names = {name for _, name, _ in seats}
    shared = not columns.game and columns.seats[0].get("winner") == columns.seats[1].get("winner")
    for measure in measures:
        if all(is_blank(cells[measure]) for _, _, cells in seats):
            continue
        merits = []
        for number, name, cells in seats:
            with sheet.refusing(number):
                if measure == "winner":
                    merits.append(_won(cells[measure], name, names, shared))
                else:
                    merits.append(_merit(measure, cells[measure], points, bool(found)))
        found[measure] = np.array(merits)
    if not found:
        return None
    (first, ranking), *others = found.items()
    for measure, other in others:
        if len(wrong := np.argwhere((ranking[:, None] > ranking) & (other[:, None] < other))):
            (number, one, _), (_, two, _) = (seats[seat] for seat in wrong[0])
            raise sheet.error(
                number,
                f"{one[:40]!r} is above {two[:40]!r} by {first} but below by {measure}; mend the "
                "row, or keep one of those columns (in a row for each player, with --columns)",
            )
    if first == "return":
        return ranking
    # Later measures break the ties of the first, as a winner's name does with equal points.
    kept = [found[measure] for measure in found if measure in (first, "winner")]
    return np.unique(np.column_stack(kept), axis=0, return_inverse=True)[1].ravel().astype(float)


def _merit(measure: str, cell: str, points: Points, optional: bool) -> float:
    if measure != "return" and plain(cell) in _UNFINISHED:
        return -math.inf
    place = measure == "place" and _PLACE.fullmatch(cell.casefold())
    if (number := float(place[1]) if place and cell[0] != "-" else points.read(cell)) is not None:
        return -number if measure == "place" else number
    if optional and is_blank(cell):
        return math.nan
    raise ValueError(f"{cell[:40]!r} is no {measure}; give a number for each player, or for none")


def _won(cell: str, name: str, names: set[str], shared: bool) -> float:
    """Read a winner's name or, unless the cell is `shared` by all seats, a yes or a no."""
    winners = {cell} if cell in names else set(re.split(r"\s*[,;&/]\s*", cell))
    if winners <= names:
        return name in winners
    if is_draw(cell):
        return 0.5
    if shared:
        raise ValueError(f"the winner is {cell[:40]!r}; write the name of one of its players")
    return is_yes(cell)
