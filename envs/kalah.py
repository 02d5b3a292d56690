"""Kalah as a plain PettingZoo game. `kalah_compiled.py` is the same game through the kit.

Each player has six pits of four seeds, and a store. A move sows the seeds of one's own pit
anticlockwise, skipping the other's store. Ending in one's store earns another move. Ending in
one's own empty pit, opposite some seeds, captures both pits. When either side is empty, each
player stores what is left on their side, and the fuller store wins.

    gymleague train envs/kalah.py:env
"""

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils import wrappers

PITS, SEEDS = 6, 4
STORE = PITS
BOARD = """\
theirs [{:2}] {:2} {:2} {:2} {:2} {:2} {:2}
yours       {:2} {:2} {:2} {:2} {:2} {:2} [{:2}]
pit          1  2  3  4  5  6"""


def env(render_mode: str | None = None) -> AECEnv:
    return wrappers.OrderEnforcingWrapper(Kalah(render_mode))


class Kalah(AECEnv):
    """Kalah for two. A player sees its own row and then the other's: six pits and the store."""

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__()
        self.metadata = {
            "name": "kalah",
            "render_modes": ["ansi"],
            "is_parallelizable": False,
            "action_names": [f"pit {pit + 1}" for pit in range(PITS)],
            "perfect_information": True,
        }
        self.render_mode = render_mode
        self.possible_agents = ["south", "north"]
        self.action_spaces = {agent: spaces.Discrete(PITS) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, 2 * PITS * SEEDS, (2, PITS + 1), np.int8),
                action_mask=spaces.Box(0, 1, (PITS,), np.int8),
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict | None = None) -> None:
        self.agents = self.possible_agents[:]
        self.agent_selection = self.agents[0]
        self.sides = {agent: [SEEDS] * PITS + [0] for agent in self.agents}
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        rows = np.array([self.sides[agent], self.sides[rival_of(agent)]], np.int8)
        mask = (rows[0, :PITS] > 0) & (agent == self.agent_selection)
        return {"observation": rows, "action_mask": mask.astype(np.int8)}

    def step(self, action: int | None) -> None:
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        rival = rival_of(agent)
        own, other = self.sides[agent], self.sides[rival]
        if action not in range(PITS) or not own[action]:
            raise ValueError(f"{agent} cannot sow from pit {action}")

        side, pit = own, action
        seeds, own[pit] = own[pit], 0
        for _ in range(seeds):
            pit += 1
            if pit > STORE or (pit == STORE and side is other):
                side, pit = (other if side is own else own), 0
            side[pit] += 1
        opposite = PITS - 1 - pit
        if side is own and pit != STORE and own[pit] == 1 and other[opposite]:
            own[STORE] += 1 + other[opposite]
            own[pit] = other[opposite] = 0
        self.agent_selection = agent if pit == STORE else rival

        if not any(own[:PITS]) or not any(other[:PITS]):
            own[:], other[:] = [0] * PITS + [sum(own)], [0] * PITS + [sum(other)]
            outcome = float(np.sign(own[STORE] - other[STORE]))
            self.rewards = {agent: outcome, rival: -outcome}
            self.terminations = dict.fromkeys(self.agents, True)
            self.agent_selection = rival
            self._accumulate_rewards()

    def observation_string(self, agent: str) -> str:
        """Return the board as text from the agent's side, with opposite pits in line."""
        own, other = self.sides[agent], self.sides[rival_of(agent)]
        return BOARD.format(*other[::-1], *own)

    def render(self) -> str:
        return "\n".join(
            f"{name}: {side[:PITS]} {side[STORE]}" for name, side in self.sides.items()
        )

    def close(self) -> None:
        """Do nothing, since the game holds no resources."""


def rival_of(agent: str) -> str:
    return "north" if agent == "south" else "south"
