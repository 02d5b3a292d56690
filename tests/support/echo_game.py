"""A simultaneous game of any action spaces, which tells each seat what all of them did."""

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

MIXED = spaces.Dict(
    aim=spaces.Box(np.float32([-1, 0]), np.float32([0.1, 50])),
    tool=spaces.Tuple((spaces.Discrete(3, start=-1), spaces.Box(0, 9, (1,), np.int32))),
    use=spaces.MultiBinary(1),
)
MIXED_MASK = np.int8([1, 1, 0, 1, 1])
"""The tool 1 is illegal."""


class Echo(ParallelEnv):
    """Lasts three steps and pays each seat its `pay`. The observation is the step's number."""

    metadata = {"name": "echo"}  # noqa: RUF012

    def __init__(self, *action_spaces, mask=None, pay=(0, 0, 0)):
        self.possible_agents = list("abc"[: len(action_spaces)])
        self.spaces = dict(zip(self.possible_agents, action_spaces, strict=True))
        self.info, self.pay = {} if mask is None else {"action_mask": mask}, pay

    def observation_space(self, agent):
        return spaces.Box(0, 9, (1,))

    def action_space(self, agent):
        return self.spaces[agent]

    def each(self, value):
        return dict.fromkeys(self.possible_agents, value)

    def reset(self, seed=None, options=None):
        self.t, self.agents = 0, list(self.possible_agents)
        return self.each(np.float32([0])), self.each(self.info)

    def step(self, actions):
        assert all(self.spaces[agent].contains(action) for agent, action in actions.items())
        self.t += 1
        self.agents = self.agents if self.t < 3 else []
        rewards = dict(zip(self.possible_agents, self.pay, strict=False))
        seen, infos = self.each(np.float32([self.t])), self.each(self.info | {"played": actions})
        return seen, rewards, self.each(self.t == 3), self.each(False), infos
