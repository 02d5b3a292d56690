"""Reads the first player's score from a row's cells. A ValueError says what is wrong."""

import math
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from operator import itemgetter

from gymleague.rating.reading.columns import Columns, plain

Scorer = Callable[[list[str]], float | None]
"""A function from a row to its score, or to None if its game was not played."""

_PLAIN_SPELLING = str.maketrans(
    {"½": ".5", ",": ".", ":": "-"} | dict.fromkeys("\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}", "-")
)
_UNSIGNED = r"(?:\d{1,40}(?:\.\d*)?|\.\d+)"
_NUMBER = re.compile(rf"[+-]?{_UNSIGNED}(?:e[+-]?\d{{1,3}})?")
_TWO_NUMBERS = re.compile(rf"({_UNSIGNED})-({_UNSIGNED})")
_UNPLAYED = {"", "na", "nan", "null", "tbd", "tba", "v", "vs", "pp", "bye", "wo", "walkover"}
_UNPLAYED |= {"postponed", "cancelled", "canceled", "abandoned", "unplayed", "notplayed", "void"}
_DRAWS = {"draw", "drawn", "tie", "tied", "d", "t", "x", "tiebothbad", "bothbad", "bothgood"}
_WINS_AND_LOSSES = dict.fromkeys(["w", "win", "won", "true"], 1.0) | dict.fromkeys(
    ["l", "loss", "lose", "lost", "false"], 0.0
)
_CACHED = 2**16


def scorer_for(columns: Columns) -> Scorer:
    """Return the function that reads the score of a row with these columns."""
    roles = columns.roles
    if "loser" in roles:
        return lambda row: _won(*(row[roles[r]] if r in roles else "" for r in ("draw", "remark")))
    if "points_a" in roles:
        points = itemgetter(roles["points_a"], roles["points_b"])
        return lambda row: _by_points(*points(row))
    a, b, words = roles["a"], roles["b"], _side_words(columns)
    result = roles["winner" if "winner" in roles else "score"]
    by_word = lru_cache(_CACHED)(lambda cell: _winner(cell, words))
    by_score = lru_cache(_CACHED)(lambda cell: _score(cell, words, columns))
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
    if (word := plain(cell)) in ("true", "yes", "y", "x", "false", "no", "n", ""):
        return word in ("true", "yes", "y", "x")
    raise ValueError(f"{cell[:40]!r} is neither yes nor no; write TRUE or FALSE")


def _side_words(columns: Columns) -> dict[str, float]:
    """Map each word that names a side as the winner, such as `home`, to the score of `a`."""
    a, b = columns.sides
    words = {plain(columns.header[columns.roles[role]]): float(role == "a") for role in "ab"}
    words |= {a: 1.0, b: 0.0}
    if (a, b) in [("home", "away"), ("white", "black")]:
        words |= {a[0]: 1.0, b[0]: 0.0}
    words |= {word + end: won for word, won in words.items() if word for end in ("win", "wins")}
    return {word: won for word, won in words.items() if word}


def _score(cell: str, words: dict[str, float], columns: Columns) -> float | None:
    text, word = _normalised(cell), plain(cell)
    chess = "white" in columns.sides
    if text == "=" or word in _DRAWS:
        return 0.5
    if word in _UNPLAYED or (chess and text == "0-0"):
        return None
    if not word.isdigit() and word in words:
        return words[word]
    if chess and text[:2] in ("w+", "b+"):  # as in Go
        return words["white" if text[0] == "w" else "black"]
    score = _WINS_AND_LOSSES.get(word, number_in(cell))
    if text.endswith("%") and (percentage := number_in(text[:-1])) is not None:
        score = percentage / 100
    if both := _TWO_NUMBERS.fullmatch(text):
        score = _compared(float(both[1]), float(both[2]))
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
    if word in _DRAWS or cell.strip() == "=":
        return 0.5
    if word in _UNPLAYED:
        return None
    raise ValueError(f"the winner is {cell[:40]!r}; write the name of one of its players, or tie")


@lru_cache(_CACHED)
def _by_points(a: str, b: str) -> float | None:
    if plain(a) in _UNPLAYED | {"p"} and plain(b) in _UNPLAYED | {"p"}:
        return None
    first, second = number_in(a), number_in(b)
    if first is None or second is None:
        raise ValueError(
            f"the points are {a[:40]!r} and {b[:40]!r}; write two numbers, or leave both empty"
        )
    return _compared(first, second)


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
