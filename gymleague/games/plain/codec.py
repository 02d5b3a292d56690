"""Turns the states and moves of plain rules into arrays and numbers.

This module imports only NumPy and the standard library, because an exported bot contains it.
"""

import inspect
import math
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np


@dataclass(slots=True)
class Position:
    """A state of plain rules, with its seat to move (-1 at the end) and each seat's return."""

    state: Any
    seat: int
    returns: Sequence[float]
    moves: dict[int, Any] | None = None
    """The legal moves by their actions, once `Codec.moves` has been asked for them."""


class Codec:
    """Plays `rules` by numbered actions, and has the methods of a `Simulator`.

    `data` is JSON: the board's `size`, its `pieces` and their `owners`, the names of the `values`,
    and whether any of its `cells` or `pairs` of cells may be a move. The actions are those cells,
    those pairs, and then the rest of `all_moves` in sorted order.
    """

    error: type[Exception] = ValueError
    """The exception that is raised where the rules break their contract."""
    most_states = 100_000

    def __init__(self, rules: Any, data: Mapping[str, Any]) -> None:
        self.rules, self.data, self.players = rules, data, [str(name) for name in rules.players]
        self.size, self.pieces, self.owners = tuple(data["size"]), data["pieces"], data["owners"]
        self.deals, self.chance = takes_rng(rules.start), takes_rng(rules.play)
        self._dice, self._unpaid = random.Random(0), (0.0,) * len(self.players)
        self._area = area = self.size[0] * self.size[1]
        self._first_pair = area * data["cells"]
        self._first_listed = self._first_pair + area * area * data["pairs"]
        others = [move for move in set(listed(rules, "all_moves")) if self._place(move) is None]
        self._listed = sorted(others, key=lambda move: natural(canonical(move)))
        self._actions = {move: at for at, move in enumerate(self._listed, self._first_listed)}
        self.actions = self._first_listed + len(self._listed)
        count, seats = len(self.pieces), len(self.players)
        self._codes: dict[Any, int] = {None: count}
        planes = np.eye(count + 1, count, dtype=np.int8)
        self.orders = [np.arange(count)] * seats  # By seat, the piece of each plane: [K] int64
        if count == seats and set(self.owners) == set(range(seats)):  # Its own stones come first.
            self.orders = [np.roll(np.argsort(self.owners), -seat) for seat in range(seats)]
        self._planes = [planes[:, order] for order in self.orders]
        values = len(data["values"])
        self.shape = (area * count + values,) if values else (*self.size, count)

    def start(self, rng: random.Random) -> Position:
        """Return the first position of a game."""
        return self.position(self.rules.start(rng=rng) if self.deals else self.rules.start())

    def position(self, state: Any) -> Position:
        """Return the position of a state."""
        seats = len(self.players)
        if (result := self.rules.result(state)) is not None:
            whole = isinstance(result, list | tuple | np.ndarray) and len(result) == seats
            if not (whole and all(map(is_number, result))):
                raise self.fault(
                    "result", result, f"give None, or a list of {seats} finite returns"
                )
            return Position(state, -1, [float(paid) for paid in result])
        if (seat := self.rules.turn(state)) not in range(seats):
            raise self.fault("turn", seat, f"give a player's index, from 0 to {seats - 1}")
        return Position(state, int(seat), self._unpaid)

    def moves(self, position: Position) -> dict[int, Any]:
        """Return the legal moves by their actions. A finished game has none."""
        if position.moves is None:
            if (given := self.rules.moves(position.state) if position.seat >= 0 else ()) is None:
                raise self.fault("moves", None, "return the legal moves")
            given = list(given)
            try:
                position.moves = {self._actions[move]: move for move in given}
            except (KeyError, TypeError):
                position.moves = {self._action(move): move for move in given}
        if position.seat >= 0 and not position.moves:
            raise self.error(
                f"`moves` gave no move and `result` gave None, in the state {position.state!r:.200}"
                "; end the game in `result`, or allow a pass and list it in `all_moves`"
            )
        return position.moves

    def child(self, position: Position, action: int, rng: random.Random | None = None) -> Position:
        """Return the position after a legal action. Without `rng`, the dice follow `reseed`."""
        state, move = position.state, (position.moves or self.moves(position))[action]
        if self.chance:
            return self.position(self.rules.play(state, move, rng=rng or self._dice))
        return self.position(self.rules.play(state, move))

    play = child

    def copy(self, position: Position) -> Position:
        """Return the position itself, since no move changes it."""
        return position

    def reseed(self, seed: int) -> None:
        """Fix the dice of the moves that follow."""
        self._dice.seed(seed)

    def seat(self, position: Position) -> int:
        """Return the seat to move, or -1 if the game is over."""
        return position.seat

    def legal(self, position: Position) -> list[int]:
        """Return the legal actions in ascending order."""
        return sorted(self.moves(position))

    def returns(self, position: Position) -> Sequence[float]:
        """Return each seat's return, which is 0 until the game is over."""
        return position.returns

    def mask(self, position: Position) -> np.ndarray:
        """Return the action mask of the seat to move: [A] int8."""
        mask = np.zeros(self.actions, np.int8)
        mask.put(list(self.moves(position)), 1)
        return mask

    def observe(self, position: Position, seat: int | None = None) -> np.ndarray:
        """Return a seat's observation, by default the mover's: [D] int8, or float32 with values."""
        planes = self._planes[position.seat if seat is None else seat]
        row = planes.take(np.frombuffer(self._coded(position.state), np.uint8), axis=0).ravel()
        if not self.data["values"]:
            return row
        return np.concatenate([row, self._beside(position.state)], dtype=np.float32)

    def observations(self, positions: Sequence[Position]) -> np.ndarray:
        """Return the movers' observations ([N, D]), in less time than one by one."""
        count, seats = len(positions), np.array([position.seat for position in positions])
        coded = b"".join([self._coded(position.state) for position in positions])
        codes = np.frombuffer(coded, np.uint8).reshape(count, self._area)
        codes = codes + seats[:, None] * (len(self.pieces) + 1)
        rows = np.concatenate(self._planes).take(codes, axis=0).reshape(count, -1)
        if not self.data["values"]:
            return rows
        return np.hstack([rows, [self._beside(position.state) for position in positions]])

    def rows(self, state: Any) -> Any:
        """Return the rows of the board's pieces. A game without a board has no rows."""
        return self.rules.board(state) if self._area else []

    def values(self, state: Any) -> dict[str, Any]:
        """Return the numbers beside the board, by their names or else their places."""
        given = self.rules.values(state) if hasattr(self.rules, "values") else {}
        pairs = given.items() if isinstance(given, Mapping) else enumerate(np.ravel(given).tolist())
        return {str(name): value for name, value in pairs}

    def plane(self, piece: Any) -> int:
        """Return the index of a piece in `pieces`."""
        if piece not in self._codes:
            if canonical(piece) not in self.pieces:
                fix = "list every piece in `pieces`, or give counts in `values`"
                raise self.fault("board", piece, fix, "a piece that random play never showed")
            self._codes[piece] = self.pieces.index(canonical(piece))
        return self._codes[piece]

    def label(self, piece: Any) -> str:
        """Return a piece or a move as text for people."""
        if isinstance(piece, tuple):
            return " ".join(map(self.label, piece))
        return piece.name if isinstance(piece, Enum) else str(piece)

    def move(self, action: int) -> Any:
        """Return the move of an action, whether or not it is legal."""
        if action >= self._first_listed:
            return self._listed[action - self._first_listed]
        if action < self._first_pair:
            return divmod(action, self.size[1])
        pair = divmod(action - self._first_pair, self._area)
        return tuple(divmod(cell, self.size[1]) for cell in pair)

    def cells(self, action: int) -> tuple[tuple[int, int], ...]:
        """Return the cells of an action's move: the move itself, or those among its parts."""
        if self.is_cell(move := self.move(action)):
            return (move,)
        return tuple(filter(self.is_cell, move)) if isinstance(move, tuple) else ()

    def is_cell(self, value: Any) -> bool:
        """Return whether a value is the row and column of a cell of the board."""
        is_pair = isinstance(value, tuple) and len(value) == 2
        return is_pair and value[0] in range(self.size[0]) and value[1] in range(self.size[1])

    def fault(self, method: str, given: Any, fix: str, why: str = "") -> Exception:
        """Return the error for a method of the rules that gave a wrong value."""
        return self.error(f"`{method}` gave {given!r:.200}{why and ', ' + why}; {fix}")

    def _coded(self, state: Any) -> bytes:
        """Return the index in `pieces` of what each cell holds, or their number if it is empty."""
        cells: list[Any] = []
        for row in self.rows(state):
            cells.extend(row)
        if len(cells) != self._area:
            raise self.fault("board", len(cells), f"always give {self._area}", "as its size")
        try:
            return bytes(map(self._codes.__getitem__, cells))
        except KeyError:
            return bytes(map(self.plane, cells))

    def _beside(self, state: Any) -> list[float]:
        if list(values := self.values(state)) != self.data["values"]:
            raise self.fault("values", values, "always give the same ones, in the same order")
        return list(values.values())

    def _place(self, move: Any) -> int | None:
        """Return the action of a cell or a pair of cells, if all such moves are numbered."""
        if self.is_cell(move):
            return int(move[0]) * self.size[1] + int(move[1]) if self.data["cells"] else None
        is_pair = isinstance(move, tuple) and len(move) == 2 and all(map(self.is_cell, move))
        if not (is_pair and self.data["pairs"]):
            return None
        origin, target = (int(row) * self.size[1] + int(column) for row, column in move)
        return self._first_pair + origin * self._area + target

    def _action(self, move: Any) -> int:
        try:
            action = self._actions[move] if move in self._actions else self._place(move)
        except TypeError:
            raise self.fault("moves", move, "use tuples", "which is not hashable") from None
        if action is None:
            fix = "give a cell (row, column) of the board or a pair, or list it in `all_moves`"
            raise self.fault("moves", move, fix, "a move that has no number")
        self._actions[move] = action
        return action


def takes_rng(method: Any) -> bool:
    """Return whether `start` or `play` has chance."""
    return "rng" in inspect.signature(method).parameters


def is_number(value: Any) -> bool:
    """Return whether a value is one finite number."""
    return hasattr(value, "__float__") and not getattr(value, "ndim", 0) and math.isfinite(value)


def listed(rules: Any, name: str) -> list[Any]:
    """Return the items of an optional member, which may be a collection or a method."""
    given: Any = getattr(rules, name, ())
    return list(given() if inspect.isroutine(given) else given)


def canonical(value: Any) -> str:
    """Return a piece or a move as text that is the same for equal values, in every process."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    if isinstance(value, tuple):
        return f"({', '.join(map(canonical, value))})"
    if isinstance(value, frozenset):
        return f"{{{', '.join(sorted(map(canonical, value)))}}}"
    if isinstance(value, str):
        return str.__repr__(value)
    return f"{type(value).__name__}.{value.name}" if isinstance(value, Enum) else repr(value)


def natural(text: str) -> list[Any]:
    """Return a key that sorts texts with their numbers in numerical order."""
    parts = re.split(r"(-?\d+)", text)
    return [(int(part), part) if at % 2 else part for at, part in enumerate(parts)]
