"""The PettingZoo bookkeeping of a game in which one seat moves at a time, and all end together."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from gymleague.errors import GameError, unknown


def masked_space(observation: spaces.Box, actions: int) -> spaces.Dict:
    """Return the PettingZoo space of an observation together with its action mask."""
    mask = spaces.Box(0, 1, (actions,), np.int8)
    return spaces.Dict({"observation": deepcopy(observation), "action_mask": mask})


class TurnEnv(AECEnv, ABC):
    """The base of the environments of compiled and plain rules. An illegal action raises."""

    def __init__(
        self,
        agents: Sequence[str],
        space: spaces.Dict,
        metadata: dict[str, Any],
        render_mode: str | None,
    ) -> None:
        super().__init__()
        if render_mode is not None and render_mode not in metadata["render_modes"]:
            raise unknown("render mode", render_mode, metadata["render_modes"])
        self.render_mode, self.possible_agents = render_mode, list(agents)
        self.metadata = {"render_fps": 2, "is_parallelizable": False, **metadata}
        self._space = space
        self._seeds: np.random.Generator | None = None
        self._seat = -1

    @cached_property
    def observation_spaces(self) -> dict[str, spaces.Space]:
        """Each agent's own copy of the observation space."""
        return {agent: deepcopy(self._space) for agent in self.possible_agents}

    @cached_property
    def action_spaces(self) -> dict[str, spaces.Space]:
        """Each agent's own copy of the action space."""
        (actions,) = self._space["action_mask"].shape or ()
        return {agent: spaces.Discrete(actions) for agent in self.possible_agents}

    @abstractmethod
    def begin(self, seed: int) -> int:
        """Set up a game, and return the seat to move."""

    @abstractmethod
    def advance(self, action: int) -> tuple[int, Sequence[float]]:
        """Make a legal move, and return the seat to move (-1 at the end) and each one's reward."""

    @abstractmethod
    def text(self) -> str:
        """Return the game as text."""

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None or self._seeds is None:
            self._seeds = np.random.default_rng(seed)
        self._seat = self.begin(int(self._seeds.integers(2**63) if seed is None else seed) % 2**63)
        self.agents = self.possible_agents[:]
        self.agent_selection = self.agents[self._seat]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: self.info(agent) for agent in self.agents}

    def step(self, action: Any) -> None:
        agent, mover = self.agent_selection, self._seat
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        mask = self.observe(agent)["action_mask"]
        if not (self.action_spaces[agent].contains(action) and mask[int(action)]):
            raise GameError(
                f"{self.metadata['name']}: {agent} played {action!r}, which is not legal; "
                "choose an action that its action_mask allows"
            )
        self._seat, rewards = self.advance(int(action))
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self._cumulative_rewards[agent] = 0.0
        self._accumulate_rewards()
        over = self._seat < 0
        self.terminations = dict.fromkeys(self.agents, over)
        self.infos = {agent: self.info(agent) for agent in self.agents}
        self.agent_selection = self.agents[(mover + 1) % len(self.agents) if over else self._seat]
        if self.render_mode == "human":
            self.render()

    def info(self, agent: str) -> dict[str, Any]:
        """Return an agent's info in the present position."""
        return {}

    def render(self) -> np.ndarray | str | None:
        if self.render_mode == "human":
            print(self.text(), end="\n\n")
        return self.text() if self.render_mode == "ansi" else None

    def close(self) -> None:
        """Do nothing, since rules hold no resources."""
