"""A game's optional declarations, in one form whichever library it comes from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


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
