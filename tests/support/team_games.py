"""Small games whose teams are known, and a clock that only a game moves."""

from typing import ClassVar

import numpy as np
from gymnasium.spaces import Discrete
from pettingzoo import ParallelEnv

from gymleague.games.inspection import survey, time_limit


class Rounds(ParallelEnv):
    """All seats choose at once. `pay` gives their rewards, and whether the game is over."""

    metadata: ClassVar = {}

    def __init__(self, agents, pay, choices=2):
        self.possible_agents, self.pay = list(agents), pay
        self.sees, self.does = Discrete(1), Discrete(choices)

    def observation_space(self, agent):
        return self.sees

    def action_space(self, agent):
        return self.does

    def reset(self, seed=None, options=None):
        self.agents, self.round, self.total = self.possible_agents[:], 0, 0
        self.rng = np.random.default_rng(seed)
        return dict.fromkeys(self.agents, 0), {agent: {} for agent in self.agents}

    def step(self, actions):
        agents, self.round = self.agents, self.round + 1
        rewards, over = self.pay(self, [int(actions[agent]) for agent in agents])
        self.agents = [] if over else agents
        flags = [dict.fromkeys(agents, flag) for flag in (bool(over), False)]
        rewards = dict(zip(agents, rewards, strict=True))
        return dict.fromkeys(agents, 0), rewards, *flags, {agent: {} for agent in agents}


class Rope(Rounds):
    """The first two seats pull against the last two. Each pull costs its own seat `cost`."""

    def __init__(self, steps, cost=0.0, agents=("red_0", "red_1", "blue_0", "blue_1"), on_step=int):
        def pay(self, pulls):
            on_step()
            self.total += sum(pulls[:2]) - sum(pulls[2:])
            won = (self.round == steps) * ((self.total > 0) - (self.total < 0))
            rewards = [sign * won - cost * pull for sign, pull in zip(SIGNS, pulls, strict=True)]
            return rewards, self.round == steps

        super().__init__(agents, pay)


SIGNS = (1, 1, -1, -1)


def matrix(table, agents=("agent_0", "agent_1"), goes_on=0.0):
    """`table[a][b]` holds both rewards. Another round follows with the chance `goes_on`."""

    def pay(game, moves):
        return table[moves[0]][moves[1]], game.rng.random() >= goes_on

    return Rounds(agents, pay, len(table))


def throws_paid(draw, win, loss):
    """Rock, paper, scissors."""
    results = [(draw, draw), (win, loss), (loss, win)]
    return matrix([[results[(a - b) % 3] for b in range(3)] for a in range(3)])


class Clock:
    """Stands in for the `time` module of the code that keeps to time limits."""

    def __init__(self, monkeypatch):
        self.now = 0.0
        self.monotonic = self.perf_counter = lambda: self.now
        for module in (survey, time_limit):
            monkeypatch.setattr(module, "time", self)

    def tick(self):
        self.now += 0.1
