"""Small games that need continuous actions, a memory or a team."""

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete
from pettingzoo import AECEnv

from tests.support.tiny_games import Together


class OneMove(gymnasium.Env):
    """Shows 0 or 1, and pays `pay(shown, action)`. Every action must be inside its space."""

    observation_space = Discrete(2)

    def __init__(self, action_space, pay, mask=None):
        self.action_space, self.pay, self.mask = action_space, pay, mask

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.shown = int(self.np_random.integers(2))
        return self.shown, self.info(self.shown)

    def info(self, shown):
        return {"action_mask": self.mask(shown)} if self.mask else {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.shown, self.pay(self.shown, action), True, False, {}


def aim():
    """The best action is on the bounds in one state, and inside them in the other."""
    space, best = Box(np.float32([2, -10]), np.float32([3, 30])), np.array([[2, 30], [2.7, 0]])
    return OneMove(space, lambda shown, action: -np.abs((action - best[shown]) / [1, 40]).sum())


def dials():
    return OneMove(MultiDiscrete([10] * 8), lambda shown, a: (a == np.arange(8) + shown).sum())


def mixed():
    """A higher gear pays more, but the highest is barred where 1 is shown."""
    return OneMove(
        Dict(gear=Discrete(3, start=1), throttle=Box(0, 1, (1,))),
        lambda shown, action: action["gear"] - 3 * abs(action["throttle"][0] - 0.3),
        lambda shown: {"gear": np.int8([1, 1, not shown]), "throttle": None},
    )


class Cue(AECEnv):
    """Each of two rivals is shown its own cue, then `blanks` empty turns, and must then repeat it.

    Until then, the mask allows only a pass.
    """

    def __init__(self, blanks=10):
        self.possible_agents, self.metadata, self.last_turn = (
            ["a", "b"],
            {"teams": "apart"},
            blanks + 1,
        )

    def observation_space(self, agent):
        return Dict(observation=Discrete(4), action_mask=Box(0, 1, (3,), np.int8))

    def action_space(self, agent):
        return Discrete(3)

    def reset(self, seed=None, options=None):
        self.agents, self.time, self.agent_selection = ["a", "b"], 0, "a"
        self.cues = dict(zip("ab", np.random.default_rng(seed).integers(2, size=2), strict=True))
        self.rewards, self._cumulative_rewards = (dict.fromkeys("ab", 0.0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys("ab", False) for _ in range(2))
        self.infos = {"a": {}, "b": {}}

    def observe(self, agent):
        asked = self.time // 2 >= self.last_turn
        seen = int(self.cues[agent]) if self.time < 2 else 2 + asked
        return {"observation": seen, "action_mask": np.int8([asked, asked, not asked])}

    def step(self, action):
        agent = self.agent_selection
        if self.terminations[agent]:
            return self._was_dead_step(action)
        self._cumulative_rewards[agent] = 0
        self.rewards = dict.fromkeys("ab", 0.0) | {agent: float(action == self.cues[agent])}
        self._accumulate_rewards()
        self.time += 1
        self.agent_selection = "ab"[self.time % 2]
        self.terminations = dict.fromkeys("ab", self.time // 2 > self.last_turn)
        return None


class Sacrifice(Together):
    """p1 makes one move and is gone. Two steps later p0 alone is paid 2 for it, if it was a 1."""

    def __init__(self):
        super().__init__(None)
        self.metadata = {"teams": "together"}

    def reset(self, seed=None, options=None):
        self.time = 0
        return super().reset()

    def state(self):
        return np.float32([self.time, 7])

    def step(self, actions):
        self.time, present = self.time + 1, self.agents
        self.gift = actions["p1"] if self.time == 1 else self.gift
        ended = {agent: agent == "p1" or self.time == 3 for agent in present}
        self.agents = [agent for agent in present if not ended[agent]]
        rewards = dict.fromkeys(present, 2.0 * self.gift * (self.time == 3))
        return dict.fromkeys(present, 0), rewards, ended, dict.fromkeys(present, False), {}
