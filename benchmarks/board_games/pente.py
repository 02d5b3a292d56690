"""Pente, by Gary Gabrel, on 9 by 9 points and without the rules for the opening.

A stone that closes in exactly two of the other side's, in a line, captures them. Five or more in a
row win, and so do five captured pairs. A full board is a draw.

The observation is one flat row: 81 points (1 mine, -1 theirs), then my pairs and theirs. An action
is a point.
"""

from typing import ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

N = 9
LINES = [(1, 0), (0, 1), (1, 1), (1, -1)]


class Pente(AECEnv):
    metadata: ClassVar = {"name": "pente"}

    def __init__(self):
        self.possible_agents = ["X", "O"]
        low = np.array([-1] * (N * N) + [0, 0], np.float32)
        high = np.array([1] * (N * N) + [5, 5], np.float32)
        self.obs_space = spaces.Dict(
            {"observation": spaces.Box(low, high), "action_mask": spaces.MultiBinary(N * N)}
        )
        self.act_space = spaces.Discrete(N * N)

    def observation_space(self, agent):
        return self.obs_space

    def action_space(self, agent):
        return self.act_space

    def reset(self, seed=None, options=None):
        self.cells = ["."] * (N * N)
        self.pairs = {"X": 0, "O": 0}
        self.agents = ["X", "O"]
        self.agent_selection = "X"
        self.rewards = {"X": 0, "O": 0}
        self._cumulative_rewards = {"X": 0, "O": 0}
        self.terminations = {"X": False, "O": False}
        self.truncations = {"X": False, "O": False}
        self.infos = {"X": {}, "O": {}}

    def at(self, x, y):
        return self.cells[y * N + x] if 0 <= x < N and 0 <= y < N else "#"

    def observe(self, agent):
        them = "O" if agent == "X" else "X"
        number = {agent: 1, them: -1, ".": 0}
        row = [number[cell] for cell in self.cells] + [self.pairs[agent], self.pairs[them]]
        return {
            "observation": np.array(row, np.float32),
            "action_mask": np.array([cell == "." for cell in self.cells], np.int8),
        }

    def step(self, action):
        me = self.agent_selection
        if self.terminations[me]:
            self._was_dead_step(action)
            return
        them = "O" if me == "X" else "X"
        y, x = divmod(int(action), N)
        self.cells[action] = me
        won = False
        for dx, dy in LINES:
            in_a_row = 1
            for way in (1, -1):
                ahead = "".join(self.at(x + way * i * dx, y + way * i * dy) for i in range(1, 5))
                in_a_row += len(ahead) - len(ahead.lstrip(me))
                if ahead.startswith(them + them + me):
                    for i in (1, 2):
                        self.cells[action + way * i * (dy * N + dx)] = "."
                    self.pairs[me] = min(self.pairs[me] + 1, 5)
            won = won or in_a_row >= 5 or self.pairs[me] == 5
        if won:
            self.rewards = {me: 1, them: -1}
            self._accumulate_rewards()
        if won or "." not in self.cells:
            self.terminations = {"X": True, "O": True}
        self.agent_selection = them


def env():
    return Pente()
