"""The simulator of OpenSpiel's games."""

import random
from functools import cached_property
from typing import Any

import numpy as np

from gymleague.games.adapters.openspiel import observer_of
from gymleague.games.adapters.openspiel_source import OpenSpielSource
from gymleague.games.simulator.contract import Simulator, Unsearchable


class OpenSpielSimulator(Simulator):
    """A simulator whose states are `pyspiel.State`s that are not at a chance node."""

    def __init__(self, source: OpenSpielSource) -> None:
        self._source, self._dice = source, random.Random(0)
        kind = self._tools[0].get_type()
        if kind.dynamics != kind.Dynamics.SEQUENTIAL:
            raise Unsearchable("its seats move at the same time")
        if kind.information != kind.Information.PERFECT_INFORMATION:
            raise Unsearchable("it hides information, at which a search would peek")
        if kind.chance_mode == kind.ChanceMode.SAMPLED_STOCHASTIC:
            raise Unsearchable("its states hold their future chance, at which a search would peek")
        self.chance = kind.chance_mode != kind.ChanceMode.DETERMINISTIC
        # That search crashes on a game written in Python, and ignores rewards before the end.
        self.native = not source.python_games and kind.reward_model == kind.RewardModel.TERMINAL
        """Whether OpenSpiel's own MCTS can play the game."""
        if source.python_games:
            self.most_moves = 100_000

    @cached_property
    def _tools(self) -> tuple[Any, Any]:
        return (game := self._source()), observer_of(game)

    def load(self, position: Any, observation: np.ndarray, mask: np.ndarray) -> Any:
        return position

    def copy(self, state: Any) -> Any:
        return state.clone()

    def play(self, state: Any, action: int) -> Any:
        state.apply_action(action)
        while self.chance and state.is_chance_node():
            state.apply_action(*self._dice.choices(*zip(*state.chance_outcomes(), strict=True)))
        return state

    def reseed(self, seed: int) -> None:
        self._dice.seed(seed)

    def seat(self, state: Any) -> int:
        return state.current_player()

    def legal(self, state: Any) -> list[int]:
        return state.legal_actions()

    def observe(self, state: Any) -> np.ndarray:
        observer = self._tools[1]
        observer.set_from(state, state.current_player())
        return observer.tensor.copy()

    def returns(self, state: Any) -> list[float]:
        return state.returns()
