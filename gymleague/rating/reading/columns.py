"""Finds the role of each column in a header, by its usual name or as the user declares it."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gymleague.errors import InputError, unknown

ROLES = ("a", "b", "score", "points_a", "points_b", "winner", "loser")

# A heading is a word for a side, with a word for what the column holds before or after it.
_SIDES = [
    *[("a", "b"), ("white", "black"), ("home", "away"), ("home", "visitor"), ("home", "visiting")],
    *[("host", "guest"), ("1", "2"), ("one", "two"), ("left", "right"), ("first", "second")],
    *[("red", "blue"), ("p1", "p2"), ("player", "opponent"), ("team", "opponent")],
]
_NAMES = ["player", "", "team", "model", "name", "bot", "agent", "engine", "club", "side", "id"]
_POINTS = ["score", "goals", "goal", "points", "pts", "runs", "teamscore", "teamgoals"]
_POINTS += ["playerscore", "winnermodel"]
_SHORT_POINTS = {"home": ["fthg", "hg"], "away": ["ftag", "ag"]}
_SCORES = ["score", "result", "winrate"]
_RESULTS = ["result", "outcome", "ftr", "res", "ft"]
_WINNERS = ["winner", "winning", "won", "victor"]
_LOSERS = ["loser", "losing", "lost"]
_VOTES = ["vote", "preference", "preferred", "choice"]
_EXTRAS = {
    "neutral": ["neutral", "neutralsite", "neutralvenue"],
    "draw": ["draw", "tie", "isdraw", "istie", "drawn"],
    "remark": ["score", "comment", "result"],
}
_ALL_SIDES = list(dict.fromkeys(word for pair in _SIDES for word in pair))


@dataclass(frozen=True)
class Columns:
    """A sheet's header, with the role of each column that is used."""

    header: list[str]
    roles: dict[str, int]
    """The column of each of `ROLES` that is used, and of `neutral`, `draw` and `remark`."""
    sides: tuple[str, str]
    """The words in the headings of `a` and `b`, such as home and away; empty if unusual."""
    seen_from_a: bool = True
    """Whether a result such as 1-0 surely puts `a` first."""

    @property
    def headings(self) -> dict[str, str]:
        """The heading that was taken for each role."""
        return {role: self.header[column].strip() for role, column in self.roles.items()}


def plain(text: str) -> str:
    """Return the text in lower case, without spaces and punctuation, for matching."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def parse_columns(columns: str | Mapping[str, str] | None) -> dict[str, str]:
    """Return the heading declared for each role, from the text of `--columns` or a mapping."""
    if isinstance(columns, str):
        pairs = [part.partition("=") for part in columns.split(",")]
        if not all(name.strip() for _, _, name in pairs):
            raise InputError(f"{columns!r} names no columns; write ROLE=NAME, as in a=Home,b=Away")
        if len({role.strip() for role, _, _ in pairs}) < len(pairs):
            raise InputError(f"{columns!r} gives a role twice; give each once")
        columns = {role.strip(): name for role, _, name in pairs}
    declared = {role: str(name).strip() for role, name in (columns or {}).items()}
    for role in declared:
        if role not in ROLES:
            raise unknown("role of a column", str(role), ROLES)
    forms = [{"a", "b", "score"}, {"a", "b", "points_a", "points_b"}, {"a", "b", "winner"}]
    if not any(set(declared) <= form for form in [*forms, {"winner", "loser"}]):
        raise InputError(
            f"the roles {', '.join(declared)} do not go together; give winner and loser, or a and "
            "b with score, with winner, or with points_a and points_b"
        )
    if len(set(declared.values())) < len(declared):
        raise InputError("one column is given for two roles; give each role its own")
    return declared


def find_columns(cells: list[str], declared: Mapping[str, str]) -> Columns | None:
    """Return the roles of this row's cells, or None if the row is not a usable header."""
    header = _Header(cells)
    roles = {role: header.named(name) for role, name in declared.items()}
    given = {role: column for role, column in roles.items() if column is not None}
    if len(cells) < 2 or len(given) < len(roles):
        return None
    header.taken = set(given.values())
    found = None if "loser" in given else _two_sides(header, given)
    if found is None and set(given) <= {"winner", "loser"}:
        found = _winner_and_loser(header, given)
    return found


def count_known(cells: list[str], declared: Mapping[str, str]) -> int:
    """Count the cells that are known or declared headings."""
    known = _KNOWN | set(map(plain, declared.values()))
    return sum(plain(cell) in known for cell in cells)


class _Header:
    def __init__(self, cells: list[str]) -> None:
        self.cells = list(cells)
        while self.cells and not self.cells[-1].strip():
            self.cells.pop()
        self.keys = [plain(cell) for cell in self.cells]
        self.taken: set[int] = set()
        self._column = {key: column for column, key in reversed(list(enumerate(self.keys)))}

    def named(self, name: str) -> int | None:
        exact = [cell.strip() for cell in self.cells]
        return exact.index(name) if name in exact else self.first([plain(name)] * bool(plain(name)))

    def first(self, keys: Iterable[str]) -> int | None:
        columns = (self._column[key] for key in keys if key in self._column)
        return next((column for column in columns if column not in self.taken), None)

    def pick(self, given: dict[str, int], **wanted: list[str]) -> dict[str, int] | None:
        """Return a different column for each role, or None if a role has none."""
        columns = {role: given.get(role, self.first(keys)) for role, keys in wanted.items()}
        found = {role: column for role, column in columns.items() if column is not None}
        return found if len(set(found.values())) == len(wanted) else None

    def extras(self, *roles: str) -> dict[str, int]:
        found = {role: self.first(_EXTRAS[role]) for role in roles}
        return {role: column for role, column in found.items() if column is not None}


def _two_sides(header: _Header, given: dict[str, int]) -> Columns | None:
    picks = (header.pick(given, a=_PLAYERS[a], b=_PLAYERS[b]) for a, b in _SIDES)
    if not (players := next(filter(None, picks), None)):
        return None
    a, b = (_side_of(header.keys[players[role]]) for role in "ab")
    usual = (b, a) not in _SIDES
    numbered = [("a", "b"), ("1", "2")] * (usual and players["a"] < players["b"])
    forms: list[dict[str, list[str]]] = [
        {"points_a": ["scorea"] * (a == "a"), "points_b": ["scoreb"]},
        {"score": ["scorea"] * (a == "a")},
        {"score": _RESULTS},
        {"points_a": _points(a), "points_b": _points(b)},
        *({"points_a": _points(x), "points_b": _points(y)} for x, y in numbered),
        {"winner": _joined(_WINNERS, _NAMES) + _VOTES},
        {"score": [*_joined([a], _SCORES), "score", "winrate"]},
    ]
    if "playerc" in header.keys and not given:  # a table of many, which has no one score
        return Columns(header.cells, players, (a, b))
    header.taken |= set(players.values())
    for form in forms:
        if set(given) - {"a", "b"} <= set(form) and (outcome := header.pick(given, **form)):
            labelled = "score" in outcome and header.keys[outcome["score"]] in _joined([a], _SCORES)
            settled = bool(a and labelled) or {"a", "score"} <= set(given) or bool(numbered)
            neutral = header.extras("neutral") if a in ("home", "host") else {}
            return Columns(header.cells, players | outcome | neutral, (a, b), settled)
    header.taken = set(given.values())
    return None


def _winner_and_loser(header: _Header, given: dict[str, int]) -> Columns | None:
    # Two passes, so that `winner_name` is not paired with `loser_id`.
    for names in [*([name] for name in _NAMES), _NAMES]:
        winner, loser = _joined(_WINNERS, names), _joined(_LOSERS, names)
        if roles := header.pick(given, winner=winner, loser=loser):
            header.taken |= set(roles.values())
            return Columns(header.cells, roles | header.extras("draw", "remark"), ("", ""))
    return None


def _joined(words: list[str], kinds: list[str]) -> list[str]:
    return [key for kind in kinds for word in words for key in (kind + word, word + kind)]


def _points(side: str) -> list[str]:
    return _joined([side], _POINTS) + _SHORT_POINTS.get(side, []) if side else []


def _side_of(key: str) -> str:
    return next((side for side in _ALL_SIDES if key in _PLAYERS[side]), "")


_PLAYERS = {
    side: [key + end for end in ("", "name") for key in _joined([side], _NAMES[:-1])]
    + [key + "id" for key in _joined([side], _NAMES[:-1])]
    for side in _ALL_SIDES
}
_KNOWN = {
    *(key for side in _ALL_SIDES for key in _PLAYERS[side] + _points(side) if len(key) > 1),
    *_joined(_WINNERS + _LOSERS, _NAMES),
    *_RESULTS + _SCORES + _VOTES,
}
