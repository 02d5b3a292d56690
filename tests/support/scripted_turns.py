"""A turn-based game whose turns and rewards are written out in advance."""

import numpy as np
from gymnasium.spaces import Box, Discrete
from pettingzoo import AECEnv


class Scripted(AECEnv):
    """Each step of a script is (mover, rewards by seat, seats that die). A seed picks the script.

    The observation is the step's number. The actions are -1, 0 and 1, and 1 is illegal.
    """

    metadata = {"name": "scripted"}  # noqa: RUF012

    def __init__(self, *scripts):
        self.scripts = scripts
        self.possible_agents = list("abc"[: len(scripts[0][0][1])])

    def observation_space(self, agent):
        return Box(0, 99, (1,), np.float64)

    def action_space(self, agent):
        return Discrete(3, start=-1)

    def observe(self, agent):
        return np.array([self.t], np.float64)

    def reset(self, seed=None, options=None):
        self.script = self.scripts[np.random.default_rng(seed).integers(len(self.scripts))]
        self.t, self.agents = 0, list(self.possible_agents)
        self.rewards, self._cumulative_rewards = ({a: 0 for a in self.agents} for _ in range(2))  # noqa: C420
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in range(2))
        self.infos = {agent: {"action_mask": [1, 1, 0], "me": agent} for agent in self.agents}
        self.agent_selection = self.script[0][0]

    def step(self, action):
        if self.terminations[self.agent_selection]:
            return self._was_dead_step(action)
        assert action in (-1, 0)
        _, rewards, dying = self.script[self.t]
        self.t += 1
        self.rewards = {agent: rewards["abc".index(agent)] for agent in self.agents}
        over = self.t == len(self.script)
        self.terminations = {agent: over or agent in dying for agent in self.agents}
        if not over:
            self.agent_selection = self.script[self.t][0]
        return self._deads_step_first()
