"""Tiny games that follow a script, in each library's form."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from pettingzoo import AECEnv, ParallelEnv

from gymleague.observation.sensors import Sensor


@dataclass
class Beat:
    """What one step does. Agents are letters."""

    rewards: dict = field(default_factory=dict)
    terminated: str = ""
    truncated: str = ""
    joins: str = ""
    then: str = ""
    """Who moves next, in a game of turns."""


class Script:
    """Observes [step, seat] in one array, which it changes in place and returns every time."""

    metadata: ClassVar = {"render_modes": []}

    def __init__(self, beats, agents="ab", show=None, sees=None, does=None):
        self.beats, self.starters = beats, agents
        self.possible_agents = list(agents + "".join(beat.joins for beat in beats))
        self.sees, self.does = sees or Box(0, 1e6, (2,)), does or Discrete(3)
        self.show = show or (lambda step, agent, seen: (seen, {}))
        self.arrays = {agent: np.zeros(2, np.float32) for agent in self.possible_agents}
        self.received: list[Any] = []

    def _shown(self, agent):
        for seat, array in enumerate(self.arrays.values()):
            array[:] = self.clock, seat
        return self.show(self.clock, agent, self.arrays[agent])

    def _next_beat(self, action):
        self.received.append(action)
        self.clock += 1
        return self.beats[self.clock - 1] if self.clock <= len(self.beats) else Beat()

    def observation_space(self, agent):
        return self.sees

    def action_space(self, agent):
        return self.does


class Turns(Script, AECEnv):
    def reset(self, seed=None, options=None):
        self.clock, self.agents, self.agent_selection = 0, [], self.starters[0]
        self.rewards, self._cumulative_rewards, self.infos = {}, {}, {}
        self.terminations, self.truncations = {}, {}
        self._seat(self.starters)

    def _seat(self, agents):
        for agent in agents:
            self.agents.append(agent)
            self.rewards[agent] = self._cumulative_rewards[agent] = 0
            self.terminations[agent] = self.truncations[agent] = False
        self.infos = {agent: self._shown(agent)[1] for agent in self.agents}

    def observe(self, agent):
        return self._shown(agent)[0]

    def step(self, action):
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            self._was_dead_step(action)
            return
        beat = self._next_beat(action)
        self._seat(beat.joins)
        self._cumulative_rewards[mover] = 0
        self.rewards = {agent: beat.rewards.get(agent, 0) for agent in self.agents}
        self._accumulate_rewards()
        self.terminations |= dict.fromkeys(beat.terminated, True)
        self.truncations |= dict.fromkeys(beat.truncated, True)
        self.agent_selection = beat.then or mover
        self._deads_step_first()


class AtOnce(Script, ParallelEnv):
    def reset(self, seed=None, options=None):
        self.clock, self.agents = 0, list(self.starters)
        return tuple({a: self._shown(a)[part] for a in self.agents} for part in (0, 1))

    def step(self, actions):
        assert list(actions) == self.agents
        beat = self._next_beat(actions.get("a"))
        agents = self.agents + list(beat.joins)
        self.agents = [a for a in agents if a not in beat.terminated + beat.truncated]
        return (
            {agent: self._shown(agent)[0] for agent in agents},
            {agent: beat.rewards.get(agent, 0) for agent in agents},
            {agent: agent in beat.terminated for agent in agents},
            {agent: agent in beat.truncated for agent in agents},
            {agent: self._shown(agent)[1] for agent in agents},
        )


class Solo(Script, gymnasium.Env):
    """Plays agent a's part."""

    def __init__(self, beats, **options):
        super().__init__(beats, "a", **options)
        self.observation_space, self.action_space = self.sees, self.does

    def reset(self, seed=None, options=None):
        self.clock = 0
        return self._shown("a")

    def step(self, action):
        beat = self._next_beat(action)
        seen, info = self._shown("a")
        return seen, beat.rewards.get("a", 0), "a" in beat.terminated, "a" in beat.truncated, info


class Length(Sensor):
    """The length of a text, as a one-hot of which it writes only the 1."""

    def __init__(self, space):
        self.shape = (space.max_length + 1,)

    def write(self, writer):
        writer[len(self.observation)] = 1
        return self.shape[0]
