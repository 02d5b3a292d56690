"""The Game of the Amazons, by Walter Zamkauskas, on 6 by 6 squares.

An amazon moves like a chess queen, and then shoots an arrow in the same way, which burns the square
where it lands. Nothing crosses an amazon or a burnt square. Whoever cannot move loses.

A turn is three actions, each a square: the amazon, where she goes, and where she shoots. The
observation has its planes first: own amazons, the others, burnt squares, the amazon about to move,
and the amazon about to shoot. The mask is in the info.
"""

from dataclasses import dataclass, field
from enum import Enum
from itertools import product
from typing import ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

WIDTH = 6
BOARD = frozenset(product(range(WIDTH), repeat=2))
DIRECTIONS = [step for step in product((-1, 0, 1), repeat=2) if step != (0, 0)]

Square = tuple[int, int]


class Phase(Enum):
    PICK = 0
    MOVE = 1
    SHOOT = 2


@dataclass
class Position:
    amazons: list[set[Square]]
    burnt: set[Square] = field(default_factory=set)
    player: int = 0
    phase: Phase = Phase.PICK
    active: Square | None = None

    def options(self) -> list[Square]:
        free = BOARD - self.burnt - self.amazons[0] - self.amazons[1]
        if self.phase is Phase.PICK:
            own = self.amazons[self.player]
            return [(y, x) for y, x in own if any((y + v, x + u) in free for v, u in DIRECTIONS)]
        reached = []
        for v, u in DIRECTIONS:
            y, x = self.active
            while (y + v, x + u) in free:
                y, x = y + v, x + u
                reached.append((y, x))
        return reached

    def apply(self, square: Square) -> None:
        match self.phase:
            case Phase.PICK:
                self.active, self.phase = square, Phase.MOVE
            case Phase.MOVE:
                self.amazons[self.player] ^= {self.active, square}
                self.active, self.phase = square, Phase.SHOOT
            case Phase.SHOOT:
                self.burnt.add(square)
                self.active, self.phase, self.player = None, Phase.PICK, 1 - self.player


class AmazonsEnv(AECEnv):
    metadata: ClassVar = {"name": "amazons"}

    def __init__(self) -> None:
        self.possible_agents = ["white", "black"]
        self._planes = spaces.Box(0.0, 1.0, (5, WIDTH, WIDTH), np.float32)
        self._squares = spaces.Discrete(WIDTH * WIDTH)

    def observation_space(self, agent: str) -> spaces.Box:
        return self._planes

    def action_space(self, agent: str) -> spaces.Discrete:
        return self._squares

    def reset(self, seed: int | None = None, options: dict | None = None) -> None:
        white = {(4, 0), (5, 1), (5, 4), (4, 5)}
        self.position = Position([white, {(WIDTH - 1 - y, x) for y, x in white}])
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._offer_moves()

    def observe(self, agent: str) -> np.ndarray:
        position, me = self.position, self.possible_agents.index(agent)
        planes = np.zeros(self._planes.shape, np.float32)
        layers = position.amazons[me], position.amazons[1 - me], position.burnt
        for plane, squares in zip(planes, layers, strict=False):
            for square in squares:
                plane[square] = 1.0
        if position.active is not None:
            planes[2 + position.phase.value][position.active] = 1.0
        return planes

    def step(self, action: int | None) -> None:
        mover = self.agent_selection
        if self.terminations[mover]:
            self._was_dead_step(action)
            return
        self.position.apply(divmod(int(action), WIDTH))
        if not self._offer_moves():
            self.rewards = {agent: 1.0 if agent == mover else -1.0 for agent in self.agents}
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()

    def _offer_moves(self) -> bool:
        self.agent_selection = self.possible_agents[self.position.player]
        self.infos = {a: {"action_mask": np.zeros(WIDTH * WIDTH, np.int8)} for a in self.agents}
        actions = [y * WIDTH + x for y, x in self.position.options()]
        self.infos[self.agent_selection]["action_mask"][actions] = 1
        return bool(actions)


def env() -> AmazonsEnv:
    return AmazonsEnv()
