"""Older and neighbouring forms of game, turned into the forms that the adapters play."""

import importlib
import sys
from types import ModuleType
from typing import Any

import gymnasium
import numpy as np
from pettingzoo.utils.agent_selector import AgentSelector

from gymleague.errors import import_extra

_ZERO_METHODS = ("getInitBoard", "getNextState", "getValidMoves", "getGameEnded")


class _SelectorModule(ModuleType):
    """PettingZoo's module `agent_selector`, callable as the class was that once had its name."""

    agent_selector = AgentSelector

    def __call__(self, agent_order: list[Any]) -> Any:
        return AgentSelector(agent_order)

    def __reduce__(self) -> Any:
        return _selector_module, ()


def _selector_module() -> ModuleType:
    module = importlib.import_module("pettingzoo.utils.agent_selector")
    module.__class__ = _SelectorModule
    return module


_selector_module()  # On import, since a game's file may ask for the class before it is made.


def modernised(made: Any) -> Any:
    """Return an old `gym.Env` as a Gymnasium one, and an alpha-zero-general game as plain rules."""
    old_env = getattr(sys.modules.get("gym"), "Env", ())
    if isinstance(made, old_env) and not isinstance(made, gymnasium.Env):
        return import_extra("gymleague.games.adapters.old_gym", "gym").from_gym(made)
    if all(hasattr(type(made), name) for name in _ZERO_METHODS):
        flat = np.ndim(_cells(made.getInitBoard())) != 2
        return (_ZeroValues if flat else _ZeroBoard)(made)
    return made


def _cells(board: Any) -> np.ndarray:
    # Some of these games have a board object, which its network reads through `astype`.
    return np.asarray(board.astype(np.float64) if hasattr(board, "astype") else board)


class _ZeroRules:
    """An alpha-zero-general `Game` as plain rules. A state is its board, and 1 or -1 to move."""

    players = ("player_0", "player_1")

    def __init__(self, game: Any) -> None:
        self.game, self.all_moves = game, range(game.getActionSize())

    def start(self) -> tuple[Any, int]:
        return self.game.getInitBoard(), 1

    def turn(self, state: tuple[Any, int]) -> int:
        return int(state[1] != 1)

    def moves(self, state: tuple[Any, int]) -> list[int]:
        return np.flatnonzero(self.game.getValidMoves(self._movers(state), 1)).tolist()

    def play(self, state: tuple[Any, int], move: int) -> tuple[Any, int]:
        return self.game.getNextState(*state, move)

    def result(self, state: tuple[Any, int]) -> tuple[int, int] | None:
        # Asked as its own search asks, since some of its games ignore the argument `player`.
        if not (ended := self.game.getGameEnded(self._movers(state), 1)):
            return None
        lead = round(ended) * state[1]  # A draw is a small number.
        return lead, -lead

    def _movers(self, state: tuple[Any, int]) -> Any:
        return self.game.getCanonicalForm(*state)


class _ZeroBoard(_ZeroRules):
    def board(self, state: tuple[Any, int]) -> list[list[Any]]:
        return [[int(cell) or None for cell in row] for row in _cells(state[0]).tolist()]


class _ZeroValues(_ZeroRules):
    def values(self, state: tuple[Any, int]) -> list[float]:
        return _cells(self._movers(state)).ravel().tolist()
