"""One throw of rock-paper-scissors, where every strategy is beaten by another.

    gymleague train envs/rock_paper_scissors.py:env --game-arg stakes=[2,1,1] --league psro

`stakes` are what rock, paper and scissors win. The equilibrium plays each throw in proportion to
the stake of the one that it beats: with [2, 1, 1], rock 1/4, paper 1/2 and scissors 1/4.
"""

from typing import ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

THROWS = ("rock", "paper", "scissors")


def payoff_matrix(stakes=(1, 1, 1)):
    """Return the payoff of the row's throw against the column's: [3, 3]."""
    rock, paper, scissors = stakes
    return np.array([[0, -paper, rock], [paper, 0, -scissors], [-rock, scissors, 0]], float)


class RockPaperScissors(ParallelEnv):
    """One simultaneous throw. There is nothing to see before it, so the observation is always 0."""

    metadata: ClassVar = {
        "name": "rock_paper_scissors",
        "render_modes": ["ansi"],
        "action_names": THROWS,
        "perfect_information": True,
    }

    def __init__(self, stakes=(1, 1, 1), render_mode=None):
        self.payoffs = payoff_matrix(stakes).tolist()
        self.render_mode = render_mode
        self.possible_agents = ["player_0", "player_1"]
        self.observation_spaces = {agent: spaces.Discrete(1) for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(3) for agent in self.possible_agents}

    def observation_space(self, agent):
        return self.observation_spaces[agent]

    def action_space(self, agent):
        return self.action_spaces[agent]

    def reset(self, seed=None, options=None):
        self.agents = list(self.possible_agents)
        self.throws = ()
        return dict.fromkeys(self.agents, np.int64(0)), {agent: {} for agent in self.agents}

    def step(self, actions):
        agents, self.agents = self.agents, []
        first, second = self.throws = [actions[agent] for agent in agents]
        won = self.payoffs[first][second]
        return (
            dict.fromkeys(agents, np.int64(0)),
            {"player_0": won, "player_1": -won},
            dict.fromkeys(agents, True),
            dict.fromkeys(agents, False),
            {agent: {} for agent in agents},
        )

    def render(self):
        return " against ".join(THROWS[throw] for throw in self.throws) or "ready"


def env(stakes=(1, 1, 1), render_mode=None):
    return RockPaperScissors(stakes, render_mode)
