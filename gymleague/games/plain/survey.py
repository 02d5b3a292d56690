"""Plays plain rules at random, to find their pieces and kinds of move, and their usual slips.

Play is seeded, takes the moves in the order of their numbers and ends by a count. So the same rules
give the same data in every process.
"""

import inspect
import math
import random
import time
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

from gymleague.errors import GameError
from gymleague.games.plain.codec import (
    Codec,
    Position,
    canonical,
    is_number,
    listed,
    natural,
    takes_rng,
)
from gymleague.games.simulator.contract import Simulator
from gymleague.games.simulator.frozen import Frozen

METHODS = {"start": "", "turn": "state", "moves": "state", "play": "state, move", "result": "state"}
OPTIONAL = {"board": "state", "values": "state", "move_name": "state, move", "owner": "piece"}
PATIENCE, CHECK_PATIENCE = 4_000, 100_000
"""Play ends after so many moves have shown nothing new."""
LONGEST_GAME, MOST_PIECES, MOST_PAIRED_CELLS = 1_000, 255, 400


class PlainSimulator(Codec, Simulator):
    """A `Codec` within gymleague, where a slip in the rules is a `GameError`."""

    error = GameError
    most_moves = 1_000_000

    def load(self, position: Position, *_: Any) -> Position:
        return position


def is_plain(made: Any) -> bool:
    """Return whether an object is meant as plain rules, even if it lacks a method or two."""
    return sum(callable(getattr(made, name, None)) for name in METHODS) >= 3


def surveyed(rules: Any) -> PlainSimulator:
    """Return the codec of plain rules, or raise `GameError` for the first slip that play shows."""
    return PlainSimulator(rules, _Survey(rules).run(0, PATIENCE))


def rare_faults(codec: Codec, seconds: float) -> list[str]:
    """Play much longer than `surveyed` did, and return a fault for whatever that missed."""
    data = _Survey(codec.rules).run(1, CHECK_PATIENCE, seconds)
    pieces = ", ".join(piece for piece in data["pieces"] if piece not in codec.pieces)
    faults = [
        f"`board` gave {pieces:.200} in longer play, which the random play that numbers the pieces "
        "never showed; list every piece in `pieces`, or give counts in `values`"
    ] * bool(pieces)
    return faults + [
        f"`moves` gave {kind} in longer play, which the random play that numbers the moves never "
        "showed; list those moves in `all_moves`"
        for key, kind in (("cells", "single cells"), ("pairs", "pairs of cells"))
        if data[key] > codec.data[key]
    ]


def _require_members(rules: Any) -> None:
    players = getattr(rules, "players", None)
    if not isinstance(players, Collection) or not 0 < len(set(map(str, players))) == len(players):
        raise GameError(f'`players` is {players!r}; list different names, as ("white", "black")')
    if isinstance(players, set | frozenset):
        raise GameError("`players` is a set, which has no order; give a tuple")
    if not hasattr(rules, "board") and not hasattr(rules, "values"):
        raise GameError("the rules show nothing; define `board(state)`, `values(state)` or both")
    for name, parameters in (
        METHODS | {n: p for n, p in OPTIONAL.items() if hasattr(rules, n)}
    ).items():
        method: Any = getattr(rules, name, None)
        rolls = name in ("start", "play")
        try:
            dice = {"rng": None} if rolls and takes_rng(method) else {}
            inspect.signature(method).bind(*parameters.split(), **dice)
        except TypeError:
            raise GameError(
                f"`{name}` is missing or has other parameters; define it as {name}(self"
                f"{parameters and ', '}{parameters}){', with `rng` last for chance' * rolls}"
            ) from None
    for name in "all_moves", "pieces":
        for item in listed(rules, name):
            _text(item, f"`{name}` lists")


def _text(value: Any, source: str) -> str:
    """Return the canonical text of a piece or a move, which must be the same in any process."""
    try:
        hash(value)
    except TypeError:
        raise GameError(f"{source} {value!r:.200}, which is not hashable; use tuples") from None
    if " at 0x" in (text := canonical(value)):
        fix = "use text, numbers, tuples, enums or frozen dataclasses"
        raise GameError(f"{source} {text:.200}, which differs in each process; {fix}")
    return text


class _Survey:
    def __init__(self, rules: Any) -> None:
        _require_members(rules)
        self.rules, self.listed = rules, set(listed(rules, "all_moves"))
        self.pieces = {piece: canonical(piece) for piece in listed(rules, "pieces")}
        self.pieces.pop(None, None)
        self.declared = bool(self.pieces)
        self.placed: dict[Any, Counter[int]] = defaultdict(Counter)  # By piece and by seat.
        self.kinds: set[int] = set()  # How many cells the unlisted moves have.
        self.actions: set[int] = set()
        state = rules.start(rng=random.Random(0)) if takes_rng(rules.start) else rules.start()
        rows = self._rows(state)
        size = [len(rows), len(rows[0]) if rows else 0]
        self.data: dict[str, Any] = {"size": size, "pieces": [], "owners": [], "values": []}
        self.codec = PlainSimulator(rules, self.data | {"cells": True, "pairs": True})
        self.data["values"] = list(self.codec.values(state))

    def run(self, seed: int, patience: int, seconds: float = math.inf) -> dict[str, Any]:
        rng, moves, games, known, novel = random.Random(seed), 0, 0, 0, 0
        deadline = time.monotonic() + seconds
        while moves < novel + patience and not (moves and time.monotonic() > deadline):
            moves, games = moves + self._play(rng, moves, lasting=games % 2 == 1), games + 1
            if known < (known := len(self.pieces) + len(self.kinds)):
                novel = moves
        if not self.pieces and not self.data["values"]:
            raise GameError("`board` never gave a piece; show the position in `board` or `values`")
        if 2 in self.kinds and math.prod(self.codec.size) > MOST_PAIRED_CELLS:
            raise GameError("`moves` has too many pairs of cells to number; list `all_moves`")
        pieces = sorted(self.pieces, key=lambda piece: natural(self.pieces[piece]))
        found: dict[str, Any] = {
            "pieces": [self.pieces[p] for p in pieces],
            "owners": [*map(self._owner, pieces)],
        }
        found["labels"] = list(map(self.codec.label, pieces))
        return self.data | found | {"cells": 1 in self.kinds, "pairs": 2 in self.kinds}

    def _play(self, rng: random.Random, played: int, lasting: bool) -> int:
        """Play a game and return its length. A `lasting` one puts off its end, to reach further."""
        codec, seed = self.codec, rng.getrandbits(32)
        position = codec.start(random.Random(seed))
        if position.seat < 0:
            raise codec.fault("result", position.returns, "give None", "before the first move")
        cells = self._cells(position.state)
        if played < LONGEST_GAME:
            self._require_same("start", position, codec.start(random.Random(seed)))
        for step in range(LONGEST_GAME):
            legal, seat = codec.legal(position), position.seat
            for action in set(legal) - self.actions:
                self.actions.add(action)
                if codec.move(action) not in self.listed:
                    self.kinds.add(len(codec.cells(action)))
            for _ in range(4 if lasting else 1):
                action = legal[int(rng.random() * len(legal))]
                if played + step < 300 or rng.random() < 0.05:
                    self._require_pure(position, action)
                if (after := codec.child(position, action, rng)).seat >= 0:
                    break
            before, position, cells = cells, after, self._cells(after.state)
            for old, new in zip(before, cells, strict=True):
                if new is not old and new != old:
                    self.placed[new][seat] += 1
            if position.seat < 0:
                break
        return step + 1

    def _require_pure(self, position: Position, action: int) -> None:
        """Make a move twice with equal dice, and compare all that the rules show."""
        codec, state = self.codec, position.state
        shown, frozen = self._shown(state), Frozen(state)
        if any(isinstance(shared, random.Random) for shared in frozen.shared):
            raise GameError("`start` or `play` keeps `rng` in the state; give `play` its own `rng`")
        move = codec.moves(position)[action]
        dice = {"rng": random.Random(action)} if codec.chance else {}
        after = self.rules.play(state, move, **dice)
        if Frozen(state).data != frozen.data or self._shown(state) != shown:
            raise GameError(
                f"`play` changed the state that it was given, in the move {move!r}; copy each list "
                "or dict that the move changes, keep nothing in `self`, and return a new state"
            )
        if after is None:
            raise codec.fault("play", None, "return the next state")
        again = codec.child(position, action, random.Random(action))
        self._require_same("play", codec.position(after), again)

    def _require_same(self, method: str, one: Position, other: Position) -> None:
        if self._shown(one.state) != self._shown(other.state):
            raise GameError(
                f"`{method}` gave two different states for the same call; keep nothing in `self`, "
                f"and for chance give `{method}` a last argument `rng` and draw only from that"
            )

    def _shown(self, state: Any) -> tuple[Any, ...]:
        position, values = self.codec.position(state), self.codec.values(state)
        if list(values) != self.data["values"] or not all(map(is_number, values.values())):
            raise self.codec.fault("values", values, "always give the same finite numbers")
        moves = self.codec.legal(position)
        return position.seat, position.returns, moves, self._cells(state), values

    def _rows(self, state: Any) -> list[list[Any]]:
        if not hasattr(self.rules, "board"):
            return []
        rows = self.rules.board(state)
        rows = list(rows) if hasattr(rows, "__iter__") and not isinstance(rows, dict) else [None]
        if not rows or not all(hasattr(row, "__iter__") for row in rows):
            raise GameError("`board` gave no rows; give a list of rows, each a list of cells")
        return list(map(list, rows))

    def _cells(self, state: Any) -> list[Any]:
        """Return the contents of the board's cells, and note any new piece."""
        rows, (height, width) = self._rows(state), self.codec.size
        if (lengths := list(map(len, rows))) != [width] * height:
            fix = f"always give {height} rows of {width} cells, with None for an empty one"
            raise GameError(f"`board` gave rows of the lengths {lengths}; {fix}")
        cells = [cell for row in rows for cell in row]
        try:
            new = set(cells).difference(self.pieces, [None])
        except TypeError:
            new = {_text(cell, "`board` gave") for cell in cells}  # Raises.
        for piece in new:
            if self.declared:
                raise self.codec.fault("board", piece, "add it there", "which `pieces` lacks")
            self.pieces[piece] = _text(piece, "`board` gave")
        if len(self.pieces) > MOST_PIECES:
            raise GameError(f"`board` has over {MOST_PIECES} pieces; give counts in `values`")
        return cells

    def _owner(self, piece: Any) -> int | None:
        """Return a piece's declared owner, or the seat that nearly always put it on its cell."""
        if hasattr(self.rules, "owner"):
            if (seat := self.rules.owner(piece)) not in (None, *range(len(self.codec.players))):
                raise self.codec.fault("owner", seat, "give a player's index, or None")
            return None if seat is None else int(seat)
        placed = self.placed[piece]
        return next((seat for seat in placed if placed[seat] >= 0.8 * placed.total()), None)
