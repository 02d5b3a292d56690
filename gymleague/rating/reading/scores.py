"""Reads the first player's score from a row's cells. A ValueError says what is wrong."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from operator import itemgetter

from gymleague.rating.reading.columns import Columns, plain

Scorer = Callable[[list[str]], float | None]
"""A function from a row to its score, or to None if its game was not played."""
FORFEIT = math.inf
"""The score of a game that `b` forfeited. Its negative is that of one that `a` forfeited."""

_PLAIN_SPELLING = str.maketrans(
    {"½": ".5", ",": ".", ":": "-"} | dict.fromkeys("\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}", "-")
)
_UNSIGNED = r"(?:\d{1,40}(?:\.\d*)?|\.\d+)"
_NUMBER = re.compile(rf"[+-]?{_UNSIGNED}(?:e[+-]?\d{{1,3}})?")
_TWO_NUMBERS = re.compile(rf"({_UNSIGNED})-({_UNSIGNED})")
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([.,])\d{3}(?![\d.,eE])")
_CALLED_OFF = {"tbd", "tba", "bye", "wo", "walkover", "postponed", "cancelled", "canceled", "void"}
_CALLED_OFF |= {"abandoned", "unplayed", "notplayed", "invalid", "scheduled", "timed", "upcoming"}
_CALLED_OFF |= {"notstarted", "pending", "suspended", "live", "inplay", "inprogress", "skipped"}
_UNPLAYED = _CALLED_OFF | {"", "na", "nan", "null", "v", "vs", "pp"}
_FORFEITS = dict.fromkeys(["+-", "+--", "+/-", "1f-0f", "1-0f"], FORFEIT)
_FORFEITS |= dict.fromkeys(["-+", "--+", "-/+", "0f-1f", "0-1f"], -FORFEIT)
_DRAWS = {"draw", "drawn", "tie", "tied", "d", "t", "x", "bothbad", "bothgood"}
_DRAWS |= {"allbad", "allgood"}
_WINS_AND_LOSSES = dict.fromkeys(["w", "win", "won", "true"], 1.0) | dict.fromkeys(
    ["l", "loss", "lose", "lost", "false"], 0.0
)
_CACHED = 2**16


class Points:
    """Reads a sheet's numbers, and refuses one such as 1,200 that could mean two things.

    The comma counts as a decimal mark only if another of the sheet's `cells()` is like 0,5.
    """

    def __init__(self, cells: Callable[[], Iterable[str]]) -> None:
        self._is_decimal = cache(
            lambda mark: any(mark in c and number_in(_GROUPED.sub("?", c)) for c in cells())
        )

    def read(self, cell: str) -> float | None:
        """Return the number in a cell, or None."""
        self._require_clear(cell)
        return number_in(cell)

    def compare(self, cell: str, both: Callable[[str], Iterable[float]]) -> float:
        """Return the score for the two numbers that `both` finds, if they have only one order."""
        score = _compared(*both(cell))
        if score != _compared(*both(_GROUPED.sub(lambda n: n[0].replace(n[1], ""), cell))):
            self._require_clear(cell)
        return score

    def _require_clear(self, cell: str) -> None:
        for found in _GROUPED.finditer(cell):
            if not self._is_decimal(found[1]):
                whole = found[0].replace(found[1], "")
                raise ValueError(
                    f"{found[0]!r} could be {whole} or {int(whole) / 1000:g}; write numbers "
                    f"without a thousands separator, or if it is a fraction as {found[0]}0"
                )


def scorer_for(columns: Columns, points: Points) -> Scorer:
    """Return the function that reads a row's score, and refuses a row whose columns disagree."""
    roles = columns.roles
    first, *others = (_scorer(columns, form, points) for form in [roles, *columns.checks])
    remarks = [column for form in columns.checks for column in form.values()]
    remarks += [roles["status"]] if "status" in roles else []
    if not (remarks or "played" in roles):
        return first

    def score(row: list[str]) -> float | None:
        if "played" in roles and plain(row[roles["played"]]) in ("false", "no", "n", "0"):
            return None
        if any(_is_called_off(row[c]) and row[c] not in _players(roles, row) for c in remarks):
            return None
        if (found := first(row)) is None:
            return None
        for other, form in zip(others, columns.checks, strict=True):
            try:
                second = other(row)
            except ValueError:  # Such a cell holds something other than a result.
                continue
            if second is not None and (found > 0.5, found < 0.5) != (second > 0.5, second < 0.5):
                raise _disagreement(columns, row, form)
        return found

    return score


def _players(roles: Mapping[str, int], row: list[str]) -> list[str]:
    return [row[roles[role]] for role in ("a", "b") if role in roles]


def _disagreement(columns: Columns, row: list[str], other: Mapping[str, int]) -> ValueError:
    roles = ("score", "winner", "loser", "points_a", "points_b")
    used = [columns.roles[role] for role in roles if role in columns.roles] + [*other.values()]
    cells = ", ".join(f"{columns.header[c].strip()} {row[c].strip()[:40]!r}" for c in used)
    return ValueError(
        f"the columns disagree on who won ({cells}); mend the row, or name those that count "
        "with --columns, as in winner=NAME"
    )


def _scorer(columns: Columns, roles: Mapping[str, int], points: Points) -> Scorer:
    by_points = lru_cache(_CACHED)(lambda a, b: _by_points(a, b, points))

    def won(row: list[str]) -> float | None:
        score = _won(*(row[roles[r]] if r in roles else "" for r in ("draw", "remark")))
        if score is None or "points_a" not in roles:
            return score
        if (counted := by_points(row[roles["points_a"]], row[roles["points_b"]])) is None:
            return score
        if counted < 0.5 or score < counted:
            raise _disagreement(columns, row, {})
        return counted

    if "loser" in roles:
        return won
    if "points_a" in roles:
        cells = itemgetter(roles["points_a"], roles["points_b"])
        return lambda row: by_points(*cells(row))
    a, b, words = columns.roles["a"], columns.roles["b"], _side_words(columns)
    result = roles["winner" if "winner" in roles else "score"]
    by_word = lru_cache(_CACHED)(lambda cell: _winner(cell, words))
    by_score = lru_cache(_CACHED)(lambda cell: _score(cell, words, columns, points))
    by_text, named = (by_word, _name) if "winner" in roles else (by_score, _name_unless_number)

    def score(row: list[str]) -> float | None:
        if (name := named(row[result])) and name in (first := _name(row[a]), _name(row[b])):
            return float(name == first)
        return by_text(row[result])

    return score


def number_in(cell: str) -> float | None:
    """Return the finite number in a cell, with a decimal point or comma, or None."""
    text = _normalised(cell)
    return float(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


@lru_cache(_CACHED)
def is_yes(cell: str) -> bool:
    """Read a cell that says yes or no."""
    number = number_in(cell)
    if number in (0, 1):
        return bool(number)
    if (word := plain(cell)) in ("yes", "y", "x", "no", "n", "", *_WINS_AND_LOSSES):
        return word in ("yes", "y", "x") or bool(_WINS_AND_LOSSES.get(word))
    raise ValueError(f"{cell[:40]!r} is neither yes nor no; write TRUE or FALSE")


def is_draw(cell: str) -> bool:
    """Return whether a cell calls its game a draw, perhaps with a reason in brackets."""
    word = plain(cell.partition("(")[0])
    return cell.strip() == "=" or not _DRAWS.isdisjoint([word, word.removeprefix("tie")])


@lru_cache(_CACHED)
def is_blank(cell: str) -> bool:
    """Return whether a cell is empty, or says that there is no result."""
    return plain(cell) in _UNPLAYED


@lru_cache(_CACHED)
def _is_called_off(cell: str) -> bool:
    return plain(cell).removeprefix("status") in _CALLED_OFF


def _side_words(columns: Columns) -> dict[str, float]:
    """Map each word that names a side as the winner, such as `home`, to the score of `a`."""
    a, b = columns.sides
    words = {plain(columns.header[columns.roles[role]]): float(role == "a") for role in "ab"}
    words |= {a: 1.0, b: 0.0}
    if (a, b) in [("home", "away"), ("white", "black")]:
        words |= {a[0]: 1.0, b[0]: 0.0}
    words |= {word + end: won for word, won in words.items() if word for end in ("win", "wins")}
    return {word: won for word, won in words.items() if word}


def _score(cell: str, words: dict[str, float], columns: Columns, points: Points) -> float | None:
    text, word = _normalised(cell), plain(cell)
    chess = "white" in columns.sides
    if is_draw(cell):
        return 0.5
    if text.replace(" ", "") in _FORFEITS:
        return _FORFEITS[text.replace(" ", "")]
    if word in _UNPLAYED or (chess and text == "0-0"):
        return None
    if not word.isdigit() and word in words:
        return words[word]
    if chess and text[:2] in ("w+", "b+"):  # as in Go
        return words["white" if text[0] == "w" else "black"]
    score = _WINS_AND_LOSSES.get(word, number_in(cell))
    if text.endswith("%") and (percentage := number_in(text[:-1])) is not None:
        score = percentage / 100
    if _TWO_NUMBERS.fullmatch(text):
        score = points.compare(cell, lambda text: map(float, _normalised(text).split("-")))
    if score is None or not 0 <= score <= 1:
        raise ValueError(
            f"the score is {cell[:40]!r}; write 1, 0.5, 0, a share between them, or a result "
            "such as 2-1, or choose other columns with --columns"
        )
    if not columns.seen_from_a:
        heading = columns.headings["score"]
        raise ValueError(
            f"it is unclear whose score {cell[:40]!r} is; give --columns "
            f"a=NAME,b=NAME,score={heading}, where a is the side that it speaks of first"
        )
    return score


def _winner(cell: str, words: dict[str, float]) -> float | None:
    word = plain(cell)
    if word in words:
        return words[word]
    if is_draw(cell):
        return 0.5
    if word in _UNPLAYED:
        return None
    raise ValueError(f"the winner is {cell[:40]!r}; write the name of one of its players, or tie")


def _by_points(a: str, b: str, points: Points) -> float | None:
    if {_normalised(a), _normalised(b)} == {"+", "-"}:
        return FORFEIT if "+" in a else -FORFEIT
    if plain(a) in _UNPLAYED | {"p"} and plain(b) in _UNPLAYED | {"p"}:
        return None
    if number_in(a) is None or number_in(b) is None:
        raise ValueError(
            f"the points are {a[:40]!r} and {b[:40]!r}; write two numbers, or leave both empty"
        )
    return points.compare(f"{a}|{b}", lambda text: (number_in(n) or 0 for n in text.split("|")))


@lru_cache(_CACHED)
def _won(draw: str, remark: str) -> float | None:
    if plain(remark) in ("wo", "walkover"):
        return None
    return 0.5 if is_yes(draw) or plain(remark) in ("draw", "tie") else 1.0


def _compared(a: float, b: float) -> float:
    if min(a, b) >= 0 and math.isclose(a + b, 1):  # shares of one point
        return a
    return (1 + (a > b) - (a < b)) / 2


def _normalised(cell: str) -> str:
    text = cell.strip().casefold().translate(_PLAIN_SPELLING)
    return re.sub(r"(?<![\d/])1/2(?![\d/])", ".5", re.sub(r"\s*([-%])\s*", r"\1", text[:200]))


@lru_cache(_CACHED)
def _name(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())


@lru_cache(_CACHED)
def _name_unless_number(cell: str) -> str:
    """Return the winner named in a score cell. A number or a single letter is not a name."""
    return "" if number_in(cell) is not None or len(cell.strip()) < 2 else _name(cell)
