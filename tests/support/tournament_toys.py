"""Tiny games and players whose tournaments can be worked out by hand."""

import csv

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

TRIO = ["alphabeta:2", "random", "mcts:20"]


class OneThrow(ParallelEnv):
    """Each seat sees its number and throws 0, 1 or 2; `pay` turns the throws into returns."""

    metadata = {"name": "one_throw"}  # noqa: RUF012

    def __init__(self, pay, seats=2):
        self.pay = pay
        self.possible_agents = [f"seat_{seat}" for seat in range(seats)]

    def observation_space(self, agent):
        return spaces.Discrete(len(self.possible_agents))

    def action_space(self, agent):
        return spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        self.agents = list(self.possible_agents)
        return self._seen(), {agent: {} for agent in self.agents}

    def step(self, actions):
        agents, self.agents = self.agents, []
        returns = dict(zip(agents, self.pay([int(actions[a]) for a in agents]), strict=True))
        ends = [dict.fromkeys(agents, flag) for flag in (True, False)]
        return self._seen(), returns, *ends, {agent: {} for agent in agents}

    def _seen(self):
        return {agent: seat for seat, agent in enumerate(self.possible_agents)}


def throws():
    def pay(thrown):
        first = [0, 1, -1][(thrown[0] - thrown[1]) % 3]
        return [first, -first]

    return OneThrow(pay)


def always(action):
    return lambda observation, info: action


def leftmost(observation, info):
    return int(np.flatnonzero(observation["action_mask"])[0])


def rightmost(observation, info):
    return int(np.flatnonzero(observation["action_mask"])[-1])


def broken(observation, info):
    print("thinking")
    raise RuntimeError("out of ideas")


def interrupting(observation, info):
    raise KeyboardInterrupt


def rows_in(folder):
    with (folder / "results.csv").open() as file:
        return list(csv.DictReader(file))


def stop_after(games):
    def on_progress(done, total):
        if done >= games:
            raise KeyboardInterrupt

    return on_progress
