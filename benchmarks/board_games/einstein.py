"""EinStein würfelt nicht!, Ingo Althöfer's race with a die on 5 by 5 squares.

Each side's six numbered cubes start in its corner, in random order. The die says which cube moves;
if that one is gone, the next higher or the next lower does. A cube steps right, down or diagonally
between, and removes whatever it lands on, even a friend. Reach the far corner, or remove all the
other cubes, to win.

Each side sees the board turned so that it starts at the top left, with its own cubes positive. The
die lies beside the board. An action is 3 * (the cube's number - 1) + the direction.
"""

import random
from typing import ClassVar

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from pettingzoo import AECEnv

CORNER = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (2, 0)]
STEPS = [(0, 1), (1, 0), (1, 1)]
RIVAL = {"red": "blue", "blue": "red"}


def turned(square):
    return 4 - square[0], 4 - square[1]


class EinStein(AECEnv):
    metadata: ClassVar = {"name": "einstein", "perfect_information": True}

    def __init__(self):
        self.possible_agents = ["red", "blue"]
        table = Dict(board=Box(-6, 6, (5, 5), np.int8), die=Discrete(6, start=1))
        self.view = Dict(observation=table, action_mask=Box(0, 1, (18,), np.int8))
        self.choices = Discrete(18)
        self.rng = random.Random()

    def observation_space(self, agent):
        return self.view

    def action_space(self, agent):
        return self.choices

    def reset(self, seed=None, options=None):
        if seed is not None:
            self.rng = random.Random(seed)
        self.agents = self.possible_agents.copy()
        # Where each side's cubes are, as that side sees the board.
        self.cubes = {a: dict(enumerate(self.rng.sample(CORNER, 6), 1)) for a in self.agents}
        self.die = self.rng.randint(1, 6)
        self.agent_selection = "red"
        self.rewards = {"red": 0, "blue": 0}
        self._cumulative_rewards = {"red": 0, "blue": 0}
        self.terminations = {"red": False, "blue": False}
        self.truncations = {"red": False, "blue": False}
        self.infos = {"red": {}, "blue": {}}

    def movable(self, agent):
        lower = [number for number in self.cubes[agent] if number <= self.die]
        higher = [number for number in self.cubes[agent] if number >= self.die]
        return {max(lower, default=None), min(higher, default=None)} - {None}

    def observe(self, agent):
        board, mask = np.zeros((5, 5), np.int8), np.zeros(18, np.int8)
        for number, square in self.cubes[agent].items():
            board[square] = number
        for number, square in self.cubes[RIVAL[agent]].items():
            board[turned(square)] = -number
        if agent == self.agent_selection:
            for number in self.movable(agent):
                row, column = self.cubes[agent][number]
                for direction, (down, right) in enumerate(STEPS):
                    mask[3 * (number - 1) + direction] = row + down < 5 and column + right < 5
        return {"observation": {"board": board, "die": np.int64(self.die)}, "action_mask": mask}

    def remove(self, agent, square):
        self.cubes[agent] = {n: at for n, at in self.cubes[agent].items() if at != square}

    def step(self, action):
        me = self.agent_selection
        if self.terminations[me]:
            self._was_dead_step(action)
            return
        number, (down, right) = int(action) // 3 + 1, STEPS[action % 3]
        row, column = self.cubes[me][number]
        square = row + down, column + right
        self.remove(me, square)
        self.remove(RIVAL[me], turned(square))
        self.cubes[me][number] = square
        if square == (4, 4) or not self.cubes[RIVAL[me]]:
            self.rewards = {me: 1, RIVAL[me]: -1}
            self.terminations = {"red": True, "blue": True}
            self._accumulate_rewards()
        self.agent_selection = RIVAL[me]
        self.die = self.rng.randint(1, 6)


def env():
    return EinStein()
