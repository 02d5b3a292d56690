"""Finds the role of each column in a header, by its usual name or as the user declares it."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from gymleague.errors import InputError, unknown

_FORMS = [
    *({"a", "b", "partner_a", "partner_b", *outcome} for outcome in (["score"], ["winner"])),
    {"a", "b", "partner_a", "partner_b", "points_a", "points_b"},
    {"winner", "loser", "partner_a", "partner_b"},
    *({"game", "player", measure} for measure in ("place", "points", "winner")),
]
ROLES = sorted({role for form in _FORMS for role in form})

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
_PARTNERS = ["partner", "teammate"]
_VOTES = ["vote", "preference", "preferred", "choice"]
_EXTRAS = {
    "neutral": ["neutral", "neutralsite", "neutralvenue"],
    "draw": ["draw", "tie", "isdraw", "istie", "drawn"],
    "remark": ["score", "comment", "result"],
    "status": ["status", "gamestatus", "matchstatus", "state", "termination"],
    "played": ["played", "finished", "completed", "isfinished"],
}
_GAME = re.compile(
    "(game|match|race|track|event|tournament|session|season|week|round|heat|table|play|episode|date)"
    "(id|no|nr|num|number|name|date)?"
)
_ALL_SIDES = list(dict.fromkeys(word for pair in _SIDES for word in pair))


@dataclass(frozen=True)
class Columns:
    """A sheet's header, with the role of each column that is used."""

    header: list[str]
    roles: dict[str, int]
    """The column of each of `ROLES` that is used, and of extras such as `neutral` and `status`."""
    sides: tuple[str, str]
    """The words in the headings of `a` and `b`, such as home and away; empty if unusual."""
    seen_from_a: bool = True
    """Whether a result such as 1-0 surely puts `a` first."""
    checks: list[dict[str, int]] = field(default_factory=list)
    """Further columns that give the result, by role. They must agree with those in `roles`."""
    game: list[int] = field(default_factory=list)
    """The columns that together tell one game from another, where a game may have several rows."""
    seats: list[dict[str, int]] = field(default_factory=list)
    """In games of many, the columns of each player in a row, by role."""

    @property
    def headings(self) -> dict[str, str]:
        """The heading that was taken for each role."""
        columns = {
            role: [s.get(role, c) for s in self.seats or [{}]] for role, c in self.roles.items()
        }
        columns |= {"game": self.game} if "game" in columns else {}
        return {
            role: "+".join(dict.fromkeys(self.header[column].strip() for column in several))
            for role, several in columns.items()
        }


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
    if not any(set(declared) <= form for form in _FORMS):
        raise InputError(
            f"the roles {', '.join(declared)} do not go together; give winner and loser; a and "
            "b with score, winner, or points_a and points_b; or game, player, and place or points"
        )
    if len(set(declared.values())) < len(declared):
        raise InputError("one column is given for two roles; give each role its own")
    return declared


def find_columns(cells: list[str], declared: Mapping[str, str]) -> Columns | None:
    """Return the roles of this row's cells, or None if the row is not a usable header."""
    header = Header(cells)
    if len(cells) < 2 or (given := header.declare(declared)) is None:
        return None
    partners = {role: given.pop(role) for role in declared if role.startswith("partner")}
    found = None if "loser" in given else _two_sides(header, given)
    if found is None and set(given) <= {"winner", "loser"}:
        found = _winner_and_loser(header, given)
    if found:
        for side, role in zip(
            "ab", ("a", "b") if "a" in found.roles else ("winner", "loser"), strict=True
        ):
            words = _WINNERS if role == "winner" else _LOSERS if role == "loser" else [side]
            words = [*words, found.sides[side == "b"], key := header.keys[found.roles[role]]]
            keys = joined([word for word in words if word], _PARTNERS) + _PARTNERS * (side == "a")
            keys += [re.sub("1(name)?$", r"2\1", key)] * bool(re.search("1(name)?$", key))
            if (column := header.first(keys)) is not None:
                partners.setdefault(f"partner_{side}", column)
        found.roles.update(partners | header.extras("status", "played"))
    return found


def count_known(cells: list[str], declared: Mapping[str, str]) -> int:
    """Count the cells that are known or declared headings."""
    known = _KNOWN | set(map(plain, declared.values()))
    return sum(plain(cell) in known for cell in cells)


class Header:
    """A row of headings, whose columns are handed out to roles."""

    def __init__(self, cells: list[str]) -> None:
        self.cells = list(cells)
        while self.cells and not self.cells[-1].strip():
            self.cells.pop()
        self.keys = [plain(cell) for cell in self.cells]
        self.taken: set[int] = set()
        self._column = {key: column for column, key in reversed(list(enumerate(self.keys)))}

    def declare(self, declared: Mapping[str, str]) -> dict[str, int] | None:
        """Take the column of each declared role; return None if one is missing."""
        roles = {role: self._named(name) for role, name in declared.items()}
        given = {role: column for role, column in roles.items() if column is not None}
        self.taken = set(given.values())
        return given if len(given) == len(roles) else None

    def game_columns(self) -> list[int]:
        """Return the free columns that may tell games apart, such as a date or a round."""
        return [
            c for c, key in enumerate(self.keys) if _GAME.fullmatch(key) and c not in self.taken
        ]

    def _named(self, name: str) -> int | None:
        exact = [cell.strip() for cell in self.cells]
        return exact.index(name) if name in exact else self.first([plain(name)] * bool(plain(name)))

    def first(self, keys: Iterable[str]) -> int | None:
        """Return the free column of the first of these `plain` headings that is there."""
        columns = (self._column[key] for key in keys if key in self._column)
        return next((column for column in columns if column not in self.taken), None)

    def pick(self, given: dict[str, int], **wanted: list[str]) -> dict[str, int] | None:
        """Return a different column for each role, or None if a role has none."""
        columns = {role: given.get(role, self.first(keys)) for role, keys in wanted.items()}
        found = {role: column for role, column in columns.items() if column is not None}
        return found if len(set(found.values())) == len(wanted) else None

    def extras(self, *roles: str) -> dict[str, int]:
        """Return the columns of those optional roles that are there."""
        found = {role: self.first(_EXTRAS[role]) for role in roles}
        return {role: column for role, column in found.items() if column is not None}


def _two_sides(header: Header, given: dict[str, int]) -> Columns | None:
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
        {"winner": joined(_WINNERS, _NAMES) + _VOTES},
        {"score": [*joined([a], _SCORES), "score", "winrate"]},
    ]
    before, outcomes = header.taken, []
    header.taken = before | set(players.values())
    for form in forms:
        if set(given) - {"a", "b"} <= set(form) and (outcome := header.pick(given, **form)):
            outcomes.append(outcome)
            header.taken |= set(outcome.values())
    if not outcomes:
        header.taken = before
        return None
    outcome, checks = outcomes[0], [] if set(given) - {"a", "b"} else outcomes[1:]
    labelled = "score" in outcome and header.keys[outcome["score"]] in joined([a], _SCORES)
    settled = bool(a and labelled) or {"a", "score"} <= set(given) or bool(numbered)
    roles = players | outcome | (header.extras("neutral") if a in ("home", "host") else {})
    return Columns(header.cells, roles, (a, b), settled, checks, header.game_columns())


def _winner_and_loser(header: Header, given: dict[str, int]) -> Columns | None:
    # Two passes, so that `winner_name` is not paired with `loser_id`.
    kinds = [*_NAMES, "1", "player1"]
    for names in [*([name] for name in kinds), kinds]:
        short = [name for name in names if name.startswith(("player", "team"))]  # as in w_player
        winner = joined(_WINNERS, names) + ["w" + name for name in short]
        loser = joined(_LOSERS, names) + ["l" + name for name in short]
        if roles := header.pick(given, winner=winner, loser=loser):
            header.taken |= set(roles.values())
            points = header.pick(
                {}, points_a=joined(_WINNERS, _POINTS), points_b=joined(_LOSERS, _POINTS)
            )
            roles |= header.extras("draw", "remark") | (points if points and not given else {})
            return Columns(header.cells, roles, ("", ""))
    return None


def joined(words: list[str], kinds: list[str]) -> list[str]:
    """Return the `plain` headings made of a word and a kind, in either order."""
    return [key for kind in kinds for word in words for key in (kind + word, word + kind)]


def _points(side: str) -> list[str]:
    return joined([side], _POINTS) + _SHORT_POINTS.get(side, []) if side else []


def _side_of(key: str) -> str:
    return next((side for side in _ALL_SIDES if key in _PLAYERS[side]), "")


_PLAYERS = {
    side: [key + end for end in ("", "name") for key in joined([side], _NAMES[:-1])]
    + [key + "id" for key in joined([side], _NAMES[:-1])]
    + [key + end for key in joined([side], _NAMES[:3]) for end in ("player1", "p1", "1")]
    for side in _ALL_SIDES
}
_KNOWN = {
    *(key for side in _ALL_SIDES for key in _PLAYERS[side] + _points(side) if len(key) > 1),
    *joined(_WINNERS + _LOSERS, _NAMES),
    *_RESULTS + _SCORES + _VOTES,
}
