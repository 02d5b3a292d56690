"""Nim, a turn-based game: take one to three stones, and whoever takes the last one wins.

    gymleague train envs/nim.py:env --time 20s

Perfect play takes `stones % 4` wherever that is not 0.
"""

from typing import ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

MOST = 3


class Nim(AECEnv):
    """Nim with one pile. The observation is the stones left, and action n takes n + 1 of them."""

    metadata: ClassVar = {
        "name": "nim",
        "render_modes": ["ansi"],
        "action_names": ["take 1", "take 2", "take 3"],
        "perfect_information": True,
    }

    def __init__(self, stones=10, render_mode=None):
        if stones < 1:
            raise ValueError("there must be at least one stone")
        self.pile = stones
        self.render_mode = render_mode
        self.possible_agents = ["player_0", "player_1"]
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Discrete(stones + 1),
                action_mask=spaces.Box(0, 1, (MOST,), np.int8),
            )
            for agent in self.possible_agents
        }
        self.action_spaces = {agent: spaces.Discrete(MOST) for agent in self.possible_agents}

    def observation_space(self, agent):
        return self.observation_spaces[agent]

    def action_space(self, agent):
        return self.action_spaces[agent]

    def reset(self, seed=None, options=None):
        self.stones = self.pile
        self.agents = list(self.possible_agents)
        self.agent_selection = self.agents[0]
        self.rewards = dict.fromkeys(self.agents, 0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}

    def observe(self, agent):
        mask = np.zeros(MOST, np.int8)
        mask[: self.stones] = 1
        return {"observation": np.int64(self.stones), "action_mask": mask}

    def step(self, action):
        mover = self.agent_selection
        if self.terminations[mover]:
            self._was_dead_step(action)
            return
        if not 0 <= action < min(MOST, self.stones):
            raise ValueError(f"cannot take {action + 1} of {self.stones} stones")
        other = self.agents[1 - self.agents.index(mover)]
        self.stones -= int(action) + 1
        if self.stones == 0:
            self.rewards = {mover: 1, other: -1}
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()
        self.agent_selection = other

    def render(self):
        return f"{'o ' * self.stones}({self.stones} left)"

    def close(self):
        pass


def env(stones=10, render_mode=None):
    return Nim(stones, render_mode)
