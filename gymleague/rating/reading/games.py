"""Turns the rows of one sheet into games."""

import math
import re
import unicodedata
from array import array
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from gymleague.errors import InputError
from gymleague.rating.layout import COLUMNS, TABLE_NUMBERS, name_in, side_columns
from gymleague.rating.reading.columns import Columns, count_known, find_columns, plain
from gymleague.rating.reading.many import find_row_per_player, find_seats, read_tables
from gymleague.rating.reading.mirrored import second_views
from gymleague.rating.reading.scores import FORFEIT, Points, is_yes, number_in, scorer_for
from gymleague.rating.reading.sheets import Rows, Sheet
from gymleague.rating.results import (
    ALONE,
    MAX_GAMES,
    MAX_PLAYERS,
    MAX_SIDES,
    bare_games,
    table_dtype,
)

_FURTHER_PLAYER = re.compile(r".*(partner|teammate).?|playerc|.*player3|p3")
_COUNTED = ("points", "return", "place", "score")


class NoHeader(InputError):
    """A sheet has no row that says what its columns hold."""


class PlayerIndex:
    """Numbers the players of all the files. Each distinct cell is examined once."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._numbers: dict[str, int] = {}

    def finder(self, exact: bool) -> Callable[[str], int]:
        """Return a function from a cell to its player. `exact` skips Unicode normalisation."""

        @lru_cache(None)
        def player(cell: str) -> int:
            if not (name := name_in(cell)):
                raise ValueError("a player's name is empty; fill it in or drop the row")
            # An accent is one character or two, depending on the system that it was typed on.
            key = name if exact else " ".join(unicodedata.normalize("NFC", name).split())
            if key not in self._numbers:
                if len(self.names) == MAX_PLAYERS:
                    raise ValueError(f"there are over {MAX_PLAYERS:,} players; rate a part of them")
                self._numbers[key] = len(self.names)
                self.names.append(name)
            return self._numbers[key]

        return player


@dataclass(frozen=True)
class SheetGames:
    """The games of one sheet, and how they were read."""

    games: np.ndarray  # [M] GAME or a `table_dtype`
    columns: Columns
    unplayed: list[int]
    """The line numbers of the rows that have no result."""
    detailed: bool
    """Whether the sheet has a tournament's columns, and so more than a score for each game."""
    neutral: np.ndarray  # [M] bool: neither side was at home
    partners: np.ndarray  # [M, 2] int32, of `a` and `b` in doubles, and else ALONE


def read_sheet(sheet: Sheet, declared: Mapping[str, str], index: PlayerIndex) -> SheetGames:
    """Read a sheet's games. Each row becomes a game, is listed as unplayed, or is refused."""
    columns, below = _below_header(sheet, declared)
    keys, roles = [plain(cell) for cell in columns.header], columns.roles
    for role, column in roles.items():
        if role not in declared and keys.count(keys[column]) > 1:
            raise InputError(f"{sheet.name} has the column {keys[column]!r} twice; rename one")
    counted = [c for s in columns.seats or [roles] for r, c in s.items() if r.startswith(_COUNTED)]
    points = Points(lambda: (row[c] for _, row in below() for c in counted if c < len(row)))
    rows = _fitted(sheet, below(), keys)
    if (form := _form_of(columns, keys, declared, sheet.name, index, points)) is None:
        games, unplayed = read_tables(sheet, columns, rows, points, index.finder(exact=False))
        return _without_venues(games, columns, unplayed, detailed=False)
    unplayed, values, views = [], array("d"), []
    numbers_in, most = form.numbers_in, MAX_GAMES * form.width
    two_views = columns.sides[1] == "opponent"
    for number, row in rows:
        try:
            if (numbers := numbers_in(row)) is None:
                unplayed.append(number)
                continue
            if len(values) == most:
                raise ValueError(f"there are over {MAX_GAMES:,} games; rate a part of them")
        except ValueError as error:
            raise sheet.error(number, error) from None
        values.extend(numbers)
        if two_views:
            views.append((number, tuple(row[column].strip() for column in columns.game)))
    parsed = np.array(values).reshape(-1, form.width).T
    if not isinstance(form, _Scores):
        return _without_venues(form.games(parsed), columns, unplayed, detailed=True)
    if views and (repeats := second_views(sheet, form.games(parsed), views)):
        parsed = np.delete(parsed, repeats, axis=1)
        sheet.notes.append(f"{sheet.name} lists games from both sides; each is counted once.")
    partners = parsed[4:].T.astype(np.int32)
    return SheetGames(form.games(parsed), columns, unplayed, False, parsed[3] > 0, partners)


def _without_venues(
    games: np.ndarray, columns: Columns, unplayed: list[int], detailed: bool
) -> SheetGames:
    neutral, partners = np.ones(len(games), bool), np.full((len(games), 2), ALONE, np.int32)
    return SheetGames(games, columns, unplayed, detailed, neutral, partners)


def _below_header(sheet: Sheet, declared: Mapping[str, str]) -> tuple[Columns, Callable[[], Rows]]:
    likeliest: list[str] = []
    best = (0, False)
    for cells, rows in sheet.headers():
        known = count_known(cells, declared)
        if (known or declared or len(cells) > 2) and (
            columns := (None if declared else find_seats(cells))
            or find_columns(cells, declared)
            or find_row_per_player(cells, declared)
        ):
            return columns, rows
        if (known, len(cells) > 1) > best:
            likeliest, best = cells, (known, len(cells) > 1)
    found = ", ".join(repr(cell.strip()[:30]) for cell in likeliest[:30] if cell.strip())
    found += ", ..." * (len(likeliest) > 30)
    if not found:
        raise NoHeader(
            f"{sheet.name} has no header; put the line player_a,player_b,score_a above the games"
        )
    keys = set(map(plain, likeliest))
    if lacking := [name for name in declared.values() if plain(name) not in keys]:
        raise NoHeader(f"{sheet.name} has no column {lacking[0]!r}; its columns are {found}")
    raise NoHeader(
        f"{sheet.name} has the columns {found}, which do not say who played and who won; name "
        "them, as in --columns a=NAME,b=NAME,score=NAME (or points_a and points_b, or winner) or "
        "game=NAME,player=NAME,place=NAME, or if it has no header add player_a,player_b,score_a"
    )


def _fitted(sheet: Sheet, rows: Rows, keys: list[str]) -> Rows:
    """Yield each row with a cell for each heading, except empty rows and repeated headers."""
    width = len(keys)
    for number, row in rows:
        if len(row) != width:
            if any(cell.strip() for cell in row[width:]):
                raise sheet.error(
                    number,
                    f"{len(row)} cells under {width} headings; "
                    "put quotes around a name or a score that holds the separator",
                )
            row = row[:width] + [""] * (width - len(row))
        if any(map(str.strip, row)) and not all(map(_is_heading, row, keys)):
            yield number, row


def _form_of(
    columns: Columns,
    keys: list[str],
    declared: Mapping[str, str],
    name: str,
    index: PlayerIndex,
    points: Points,
) -> "_Scores | PairRows | TableRows | None":
    """Return the parser of the sheet's rows, or None for games of many that no tournament wrote."""
    at = {key: i for i, key in reversed(list(enumerate(keys)))}
    if columns.seats:
        sides = _sides_in(at)
        ours = side_columns("return", sides) + side_columns("forfeit", sides) + TABLE_NUMBERS
        recorded = not declared and sides > 2 and set(map(plain, ours)) <= set(at)
        return TableRows(at, index) if recorded else None
    used = [keys[column] for column in columns.roles.values()]
    further = [key for key in keys if _FURTHER_PLAYER.fullmatch(key) and key not in used]
    if further and not {"a", "b"} <= set(declared):
        raise InputError(
            f"{name} has a further player in the column {further[0]!r}; give each player a place "
            "or points, as in place_1, or for doubles --columns a=NAME,partner_a=NAME,b=NAME,"
            "partner_b=NAME"
        )
    ours = list(map(plain, COLUMNS))
    if not declared and used[:3] == ours[:3] and set(ours) <= set(keys):
        return PairRows(at, index)
    return _Scores(columns, keys, index, points)


def _sides_in(keys: Container[str]) -> int:
    present = [plain(heading) in keys for heading in side_columns("player", MAX_SIDES)]
    return [*present, False].index(False)


class _Scores:
    """Parses rows of two players, perhaps with partners, and a result."""

    width = 6

    def __init__(
        self, columns: Columns, keys: list[str], index: PlayerIndex, points: Points
    ) -> None:
        roles = columns.roles
        self._a, self._b = (roles[r] for r in (("a", "b") if "a" in roles else ("winner", "loser")))
        self._neutral = roles.get("neutral")
        self._scorer = scorer_for(columns, points)
        self._partners = [(s == "b", roles[r]) for s in "ab" if (r := f"partner_{s}") in roles]
        self._player = index.finder(exact=False)
        self._heading = keys[self._a], keys[self._b]
        self._is_game = lru_cache(None)(lambda cell: cell.strip().casefold() not in ("bye", "?"))
        self._by_winner = "loser" in roles

    def numbers_in(self, row: list[str]) -> tuple[float, ...] | None:
        a, b, score = row[self._a], row[self._b], self._scorer(row)
        if score is None or not (self._is_game(a) and self._is_game(b)):
            return None
        if self._by_winner:
            # Such rows have no score by which to tell an empty one, or a repeated header.
            if not (a + b).strip():
                return None
            if _is_heading(a, self._heading[0]) and _is_heading(b, self._heading[1]):
                raise ValueError("the header is repeated with other columns; split the file here")
        first, second, partners = self._player(a), self._player(b), [ALONE, ALONE]
        for side, column in self._partners:
            if plain(row[column]) not in ("", "na", "nan", "null"):
                if (partner := self._player(row[column])) in (first, second, *partners):
                    raise ValueError(f"{row[column][:40]!r} is twice in this game; mend the row")
                partners[side] = partner
        if first == second:
            raise ValueError(f"{a.strip()[:40]!r} plays itself; rename one side or drop the row")
        neutral = self._neutral is not None and is_yes(row[self._neutral])
        return first, second, score, neutral, *partners

    def games(self, columns: np.ndarray) -> np.ndarray:
        games = bare_games(columns[0], columns[1], columns[2].clip(0, 1))
        games["forfeit_a"], games["forfeit_b"] = columns[2] == -FORFEIT, columns[2] == FORFEIT
        return games


class PairRows:
    """Parses a two-player tournament's rows. `at` maps each `plain` heading to its key in a row."""

    width = len(COLUMNS)

    def __init__(self, at: Mapping[str, Any], index: PlayerIndex) -> None:
        self._player = index.finder(exact=True)
        self._a, self._b, self._score, *self._details = (at[plain(name)] for name in COLUMNS)
        self._solo: bool | None = None

    def numbers_in(self, row: Any) -> tuple[float, ...]:
        a, b, cell = row[self._a], row[self._b], row[self._score]
        details = list(map(_detail, COLUMNS[3:], [row[column] for column in self._details]))
        solo, score = not cell.strip(), _detail("score_a", cell)  # One side has no score.
        if not (solo or 0 <= score <= 1):
            raise ValueError(f"the score is {cell[:40]!r}; write 1, 0.5 or 0")
        first, second = self._player(a), ALONE if solo and not b.strip() else self._player(b)
        if first == second:
            raise ValueError(f"{a.strip()[:40]!r} plays itself; rename one side or drop the row")
        if self._solo not in (None, solo):
            raise ValueError("some rows have a score and some do not; fill it in")
        self._solo = solo
        return first, second, score, *details

    def games(self, columns: np.ndarray) -> np.ndarray:
        games = bare_games(*columns[:3])
        for field, column in zip(COLUMNS[3:], columns[3:], strict=True):
            games[field] = column
        return games


class TableRows:
    """Parses the rows of a tournament at tables of three or more."""

    def __init__(self, at: Mapping[str, Any], index: PlayerIndex) -> None:
        self._sides = sides = _sides_in(at)
        self._player = index.finder(exact=True)
        self._players = [at[plain(heading)] for heading in side_columns("player", sides)]
        self._headings = side_columns("return", sides) + side_columns("forfeit", sides)
        self._headings += TABLE_NUMBERS
        self._details = [at[plain(heading)] for heading in self._headings]
        self.width = sides + len(self._headings)

    def numbers_in(self, row: Any) -> tuple[float, ...]:
        details = map(_detail, self._headings, [row[column] for column in self._details])
        return *(self._player(row[column]) for column in self._players), *details

    def games(self, columns: np.ndarray) -> np.ndarray:
        sides, count = self._sides, columns.shape[1]
        tables = np.zeros(count, table_dtype(sides))
        tables["players"], tables["returns"] = columns[:sides].T, columns[sides : 2 * sides].T
        tables["forfeits"] = columns[2 * sides : 3 * sides].T
        for field, column in zip(TABLE_NUMBERS, columns[3 * sides :], strict=True):
            tables[field] = column
        return tables


@lru_cache(2**16)
def _is_heading(cell: str, key: str) -> bool:
    return plain(cell) == key


@lru_cache(2**16)
def _detail(heading: str, cell: str) -> float:
    number = number_in(cell)
    if heading.startswith(("return", "score")):
        if not cell.strip():
            return math.nan
        if number is not None and abs(number) < 1e100:
            return number
    elif number is not None and number.is_integer() and 0 <= number < 2**32:
        return number
    raise ValueError(f"{heading} is {cell[:40]!r}; restore the number, or drop that column")
