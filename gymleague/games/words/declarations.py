"""A game's optional declarations, in one form whichever library it comes from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

NOBODY = -2
"""The owner of a piece that belongs to no seat."""


class Piece(NamedTuple):
    """What stands on a cell: the seat that owns it, or `NOBODY`, and the text that it bears."""

    owner: int
    label: str = ""


class DrawnBoard(NamedTuple):
    """A board that is read from a game's own state. Its cells are numbered row by row."""

    size: tuple[int, int]
    pieces: Callable[[Any], list[Piece | None]]
    """`pieces(live)` returns the piece on each cell."""
    cells: Callable[[Any, int, int], tuple[int | None, list[int]]]
    """`cells(live, seat, action)` returns the cell that a move leaves, and those it reaches."""


@dataclass(frozen=True)
class Declarations:
    """What a game says of itself, with None where it is silent. `live` is `GameBatch.live`."""

    perfect_information: bool | None = None
    """Whether every seat may know all that has happened."""
    action_names: Sequence[Any] | None = None
    """Each seat's action names as the game gave them, or None for a seat without any."""
    action_to_string: Callable[[Any, int, Any], str | None] | None = None
    """`action_to_string(live, seat, action)` returns a legal action's name in this position."""
    observation_string: Callable[[Any, int], str | None] | None = None
    """`observation_string(live, seat)` returns the seat's observation as text."""
    observation_shapes: Sequence[tuple[int, ...]] | None = None
    """The shapes of the arrays that a flat observation is made of, in order."""
    board: Any = None
    """The game's `metadata["board"]`, which `DeclaredBoard` checks."""
    cooperative: bool | None = None
    """Whether the game's library says that all seats are one team."""
    public_moves: bool = False
    """Whether every seat may know the others' moves, even if the game hides something else."""
    piece_names: Any = None
    """The text on each piece: a list by observed plane, or a dict by code."""
    drawn_board: DrawnBoard | None = None
    """The board to draw, where the observations do not show it well."""
    seat_names: Sequence[str] | None = None
    """What the game's picture calls each seat, if not by its agent's name."""
    spots: Callable[[Any], Sequence[tuple[float, float]]] | None = None
    """`spots(live)` returns each seat's place in the picture, in shares of its width and height."""
