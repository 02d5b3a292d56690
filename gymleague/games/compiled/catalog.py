"""The compiled games by name, and the games of other libraries that they stand in for."""

from __future__ import annotations

import importlib
import inspect
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from gymleague.errors import InputError, unknown

if TYPE_CHECKING:
    from gymleague.games.kit import Rules

COMPILED = {
    "connect_four": "Connect Four, identical to PettingZoo's",
    "tictactoe": "Tic-tac-toe, identical to PettingZoo's",
    "othello": "Othello on 8 by 8 cells",
    "hex": "Hex without the swap rule; size=11",
    "kuhn_poker": "Kuhn poker for two, identical to OpenSpiel's",
    "leduc_poker": "Leduc poker for two, identical to OpenSpiel's",
}
"""The name of each compiled game, which is also its module's, and a line that describes it."""

# Each twin's name, and the only arguments with which the original is the same game.
_TWINS: dict[str, tuple[str, dict[str, Any]]] = {
    "classic/connect_four-v3": ("connect_four", {}),
    "classic/tictactoe-v3": ("tictactoe", {}),
    "openspiel:kuhn_poker": ("kuhn_poker", {"players": 2}),
    "openspiel:leduc_poker": (
        "leduc_poker",
        {"players": 2, "action_mapping": False, "suit_isomorphism": False, "starting_player": 0},
    ),
}


def compiled_rules(name: str, args: Mapping[str, Any] | None = None) -> Rules:
    """Return the rules of one of the `COMPILED` games, made with `args`."""
    if name not in COMPILED:
        raise unknown("compiled game", name, COMPILED)
    factory = importlib.import_module(f"{__package__}.{name}").rules
    known = inspect.signature(factory).parameters
    for key in args or {}:
        if not known:
            raise InputError(f"{name} takes no arguments; leave out {key!r}")
        if key not in known:
            raise unknown(f"argument of {name}", key, known)
    return factory(**args or {})


def twin_of(canonical_id: str, args: Mapping[str, Any] | None = None) -> Rules | None:
    """Return the compiled rules that equal another library's game with these arguments, or None."""
    if canonical_id not in _TWINS:
        return None
    name, supported = _TWINS[canonical_id]
    if all(item in supported.items() for item in (args or {}).items()):
        return compiled_rules(name)
    return None
