"""Reads the declarations of an OpenSpiel game."""

from typing import Any

from gymleague.games.words.declarations import Declarations

_PIECE_NAMES = {"chess": "♚♚♛♛♜♜♝♝♞♞♟♟", "checkers": ["", "♛", "", "♛"]}


def declared_by_openspiel(game: Any) -> Declarations:
    """Return an OpenSpiel game's declarations. A seat's text shows only what it may know."""
    kind = game.get_type()
    perfect = kind.information != kind.Information.IMPERFECT_INFORMATION
    recalls, observes = kind.provides_information_state_string, kind.provides_observation_string
    # Where nothing is hidden, the information state is only a list of the actions' numbers.
    seen = _recalled if recalls and not perfect else _observed if observes else None
    identical = kind.utility == kind.Utility.IDENTICAL
    pieces = _PIECE_NAMES.get(kind.short_name)
    return Declarations(perfect, None, _action, seen, cooperative=identical, piece_names=pieces)


def _action(state: Any, seat: int, action: int) -> str:
    return state.action_to_string(seat, action)


def _recalled(state: Any, seat: int) -> str:
    return state.information_state_string(seat)


def _observed(state: Any, seat: int) -> str:
    return state.observation_string(seat)
