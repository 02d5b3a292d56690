"""Games small enough to know the answer to."""

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from pettingzoo import AECEnv, ParallelEnv


class Script(AECEnv):
    """Turns in a fixed order, each `(agent, rewards)`. An agent sees the turn's number.

    The observation is one array, changed in place.
    """

    def __init__(self, turns, flags=(True, False)):
        self.turns, self.flags, self.possible_agents = turns, flags, ["a", "b"]
        self.metadata, self._seen = {}, np.zeros(1, np.float32)

    def observation_space(self, agent):
        return Box(0, 999, (1,))

    def action_space(self, agent):
        return Discrete(2)

    def reset(self, seed=None, options=None):
        self.agents, self.turn = self.possible_agents[:], 0
        self.rewards, self._cumulative_rewards = ({"a": 0.0, "b": 0.0} for _ in range(2))
        self.terminations, self.truncations = ({"a": False, "b": False} for _ in range(2))
        self.infos, self.agent_selection = {"a": {}, "b": {}}, self.turns[0][0]

    def observe(self, agent):
        self._seen[0] = self.turn
        return self._seen

    def step(self, action):
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            return self._was_dead_step(action)
        self._cumulative_rewards[agent] = 0
        self.rewards = dict(zip("ab", self.turns[self.turn][1], strict=True))
        self._accumulate_rewards()
        self.turn += 1
        if self.turn < len(self.turns):
            self.agent_selection = self.turns[self.turn][0]
        else:
            self.terminations, self.truncations = (dict.fromkeys("ab", f) for f in self.flags)
        return None


class Together(ParallelEnv):
    """One simultaneous move. `pay` gives each agent's reward from all the actions."""

    def __init__(self, pay, actions=(2, 2), observations=None):
        self.possible_agents = [f"p{seat}" for seat in range(len(actions))]
        self._actions = dict(zip(self.possible_agents, actions, strict=True))
        self._observations = dict(
            zip(self._actions, observations or [1] * len(actions), strict=True)
        )
        self.pay, self.metadata = pay, {}

    def observation_space(self, agent):
        return Discrete(self._observations[agent])

    def action_space(self, agent):
        return Discrete(self._actions[agent])

    def reset(self, seed=None, options=None):
        self.agents = self.possible_agents[:]
        return dict.fromkeys(self.agents, 0), {agent: {} for agent in self.agents}

    def step(self, actions):
        agents, self.agents = self.agents, []
        rewards = dict(zip(agents, self.pay(*(actions[agent] for agent in agents)), strict=True))
        flags = dict.fromkeys(agents, True), dict.fromkeys(agents, False)
        return dict.fromkeys(agents, 0), rewards, *flags, {agent: {} for agent in agents}


class ComingAndGoing(Together):
    """Five steps that pay 1 each: p1 dies on step 2, and p2 joins on step 3."""

    def __init__(self):
        super().__init__(None, (2, 2, 2))

    def observation_space(self, agent):
        return Box(0, 9, (1,))

    def reset(self, seed=None, options=None):
        self.agents, self.time = ["p0", "p1"], 0
        return dict.fromkeys(self.agents, np.float32([0])), {"p0": {}, "p1": {}}

    def step(self, actions):
        self.time += 1
        present = self.agents + ["p2"] * (self.time == 3)
        ended = {a: self.time == 5 or (a, self.time) == ("p1", 2) for a in present}
        self.agents = [agent for agent in present if not ended[agent]]
        rewards = {agent: float(agent in actions) for agent in present}
        seen = dict.fromkeys(present, np.float32([self.time]))
        return seen, rewards, ended, dict.fromkeys(present, False), {a: {} for a in present}


class Treadmill(gymnasium.Env):
    """Pays 1 a step and is truncated after five."""

    observation_space, action_space = Discrete(1), Discrete(1)

    def reset(self, seed=None, options=None):
        self.time = 0
        return 0, {}

    def step(self, action):
        self.time += 1
        return 0, 1.0, False, self.time == 5, {}


class Quiz(gymnasium.Env):
    """One question of three, shown by `show`; the answers are -1, 0 and 1."""

    action_space = Discrete(3, start=-1)

    def __init__(self, space=None, show=lambda question: question + 2, stake=1.0):
        self.observation_space, self.show, self.stake = space or Discrete(3, start=2), show, stake

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.question = int(self.np_random.integers(3))
        return self.show(self.question), {}

    def step(self, action):
        reward = self.stake if action == self.question - 1 else -self.stake
        return self.show(self.question), reward, True, False, {}


class Recall(Quiz):
    """The question is shown for one step, and answered on the next, in the dark."""

    def __init__(self):
        super().__init__(Discrete(4), lambda question: question)

    def reset(self, seed=None, options=None):
        self.asked = False
        return super().reset(seed=seed)

    def step(self, action):
        if self.asked:
            return super().step(action)
        self.asked = True
        return 3, 0.0, False, False, {}


def picture(question):
    image = np.zeros((24, 24, 3), np.uint8)
    image[8 * question : 8 * question + 4, 4:8, 1] = 255
    return image
