"""Rolit for three: Reversi with more colours, on 8 by 8 squares.

Four balls start in the middle, one of them in the colour that nobody plays. A new ball must touch
one on the board, and must capture if it can. It captures every straight run of other colours that
ends at a ball of its own. When the board is full, the most balls win, and a tie shares the prize.

The observation has its planes last: the mover, the next player, the one after, and the spare
colour. An action is 8 * row + column.
"""

from typing import ClassVar

import gymnasium
import numpy as np
from pettingzoo import AECEnv
from pettingzoo.utils import AgentSelector, wrappers

EMPTY, SPARE = -1, 3
COMPASS = [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)]


def env():
    return wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(raw_env()))


class raw_env(AECEnv):
    metadata: ClassVar = {"name": "rolit_v0", "is_parallelizable": False, "render_modes": []}

    def __init__(self):
        super().__init__()
        self.possible_agents = [f"player_{i}" for i in range(3)]
        self.action_spaces = {a: gymnasium.spaces.Discrete(64) for a in self.possible_agents}
        self.observation_spaces = {
            a: gymnasium.spaces.Dict(
                {
                    "observation": gymnasium.spaces.Box(0, 1, (8, 8, 4), np.int8),
                    "action_mask": gymnasium.spaces.Box(0, 1, (64,), np.int8),
                }
            )
            for a in self.possible_agents
        }

    def observation_space(self, agent):
        return self.observation_spaces[agent]

    def action_space(self, agent):
        return self.action_spaces[agent]

    def _captures(self, row, col, colour):
        captured = []
        for d_row, d_col in COMPASS:
            run, r, c = [], row + d_row, col + d_col
            while 0 <= r < 8 and 0 <= c < 8 and self.grid[r][c] != EMPTY:
                if self.grid[r][c] == colour:
                    captured += run
                    break
                run.append((r, c))
                r, c = r + d_row, c + d_col
        return captured

    def _legal_moves(self, colour):
        filled = np.zeros((10, 10), bool)
        filled[1:9, 1:9] = np.array(self.grid) != EMPTY
        touching = np.any([filled[1 + r : 9 + r, 1 + c : 9 + c] for r, c in COMPASS], axis=0)
        free = np.flatnonzero(touching & ~filled[1:9, 1:9]).tolist()
        return [move for move in free if self._captures(move // 8, move % 8, colour)] or free

    def observe(self, agent):
        me = self.possible_agents.index(agent)
        planes = np.array(self.grid)[:, :, None] == [me, (me + 1) % 3, (me + 2) % 3, SPARE]
        action_mask = np.zeros(64, np.int8)
        if agent == self.agent_selection:
            action_mask[self._legal_moves(me)] = 1
        return {"observation": planes.astype(np.int8), "action_mask": action_mask}

    def reset(self, seed=None, options=None):
        self.grid = [[EMPTY] * 8 for _ in range(8)]
        self.grid[3][3], self.grid[3][4], self.grid[4][4], self.grid[4][3] = 0, 1, 2, SPARE
        self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {a: {} for a in self.agents}
        self._agent_selector = AgentSelector(self.agents)
        self.agent_selection = self._agent_selector.reset()

    def step(self, action):
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        colour = self.possible_agents.index(self.agent_selection)
        row, col = divmod(int(action), 8)
        for r, c in [(row, col), *self._captures(row, col, colour)]:
            self.grid[r][c] = colour
        if not any(EMPTY in line for line in self.grid):
            balls = [sum(line.count(i) for line in self.grid) for i in range(3)]
            for agent, own in zip(self.agents, balls, strict=True):
                # Each stakes a half, and the winners share the pot.
                self.rewards[agent] = 1.5 * (own == max(balls)) / balls.count(max(balls)) - 0.5
                self.terminations[agent] = True
        self.agent_selection = self._agent_selector.next()
        self._accumulate_rewards()
