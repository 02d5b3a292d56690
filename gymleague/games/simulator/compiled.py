"""The simulator of compiled rules. The searches that are compiled too call the rules directly."""

import random

import numpy as np

from gymleague.games.kit import Rules
from gymleague.games.kit.native import LEGAL, OBSERVE, PLAY, RESEED, TURN, run
from gymleague.games.simulator.contract import Simulator, Unsearchable


class CompiledSimulator(Simulator):
    """A simulator whose states are the int64 rows that `games.kit.native` calls positions."""

    def __init__(self, rules: Rules) -> None:
        if not rules.perfect_information:
            raise Unsearchable(
                "a search would peek, as its Rules do not declare perfect_information=True"
            )
        self.rules, self.chance, self._dice = rules, rules.rolls_in("play"), random.Random(0)
        self.most_states = 2**25 // (rules.state_size + 32)

    def load(self, position: np.ndarray, observation: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return position

    def copy(self, state: np.ndarray) -> np.ndarray:
        return state.copy()

    def play(self, state: np.ndarray, action: int) -> np.ndarray:
        if self.chance:
            run(self.rules, RESEED, state, self._dice.getrandbits(62))
        run(self.rules, PLAY, state, action, np.empty(len(self.rules.agents), np.float32))
        return state

    def reseed(self, seed: int) -> None:
        self._dice.seed(seed)

    def seat(self, state: np.ndarray) -> int:
        return run(self.rules, TURN, state)

    def legal(self, state: np.ndarray) -> list[int]:
        run(self.rules, LEGAL, state, out=(mask := np.empty(self.rules.actions, np.bool_)))
        return mask.nonzero()[0].tolist()

    def observe(self, state: np.ndarray) -> np.ndarray:
        space = self.rules.observation_space
        run(self.rules, OBSERVE, state, self.seat(state), out := np.empty(space.shape, space.dtype))
        return out.ravel()

    def returns(self, state: np.ndarray) -> list[float]:
        return state[-len(self.rules.agents) :].view(np.float64).tolist()
