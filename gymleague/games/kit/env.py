"""Compiled rules as a PettingZoo environment."""

from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils import wrappers

from gymleague.errors import GameError, unknown
from gymleague.games.kit.basics import OVER
from gymleague.games.kit.definition import RulesDefinition
from gymleague.games.kit.native import LEGAL, OBSERVE, PLAY, START, new_positions, run
from gymleague.games.kit.render import as_picture, as_text
from gymleague.games.kit.words import declared_by_rules


def observation_space(rules: RulesDefinition) -> spaces.Dict:
    """Return a compiled game's PettingZoo observation space, which includes the action mask."""
    mask = spaces.Box(0, 1, (rules.actions,), np.int8)
    return spaces.Dict({"observation": deepcopy(rules.observation_space), "action_mask": mask})


def observe(
    rules: RulesDefinition, position: np.ndarray, seat: int, acting: bool
) -> dict[str, np.ndarray]:
    """Return a seat's observation in PettingZoo's form. Only an acting seat has legal actions."""
    observation = np.empty(rules.observation_space.shape, rules.observation_space.dtype)
    run(rules, OBSERVE, position, seat, observation)
    mask = np.zeros(rules.actions, np.int8)
    if acting:
        run(rules, LEGAL, position, out=mask)
    return {"observation": observation, "action_mask": mask}


def wrapped_env(rules: RulesDefinition, render_mode: str | None) -> AECEnv:
    """Return a `RulesEnv` that insists on `reset` first, as PettingZoo's own games do."""
    return wrappers.OrderEnforcingWrapper(RulesEnv(rules, render_mode))


class RulesEnv(AECEnv):
    """A compiled game as an AEC environment. An illegal action raises and changes nothing."""

    def __init__(self, rules: RulesDefinition, render_mode: str | None = None) -> None:
        super().__init__()
        modes = ["human", "ansi", "rgb_array"] if rules.board else ["human", "ansi"]
        if render_mode is not None and render_mode not in modes:
            raise unknown("render mode", render_mode, modes)
        self.rules = rules
        self.render_mode = render_mode
        self.metadata = {
            "name": rules.name,
            "render_modes": modes,
            "render_fps": 2,
            "is_parallelizable": False,
            "action_names": rules.action_names,
            "perfect_information": rules.perfect_information or None,
        }
        self.possible_agents = list(rules.agents)
        self.observation_spaces = {agent: observation_space(rules) for agent in rules.agents}
        self.action_spaces = {agent: spaces.Discrete(rules.actions) for agent in rules.agents}
        self._position = new_positions(rules, 1)[0]
        self._seat = OVER
        self._seeds = np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is None:
            seed = int(self._seeds.integers(2**63))
        else:
            self._seeds = np.random.default_rng(seed)
        self._seat = run(self.rules, START, self._position, int(seed) % 2**63)
        self.agents = self.possible_agents[:]
        self.agent_selection = self.agents[self._seat]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        seat = self.possible_agents.index(agent)
        return observe(self.rules, self._position, seat, seat == self._seat)

    def step(self, action: Any) -> None:
        agent, mover = self.agent_selection, self._seat
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        mask = np.empty(self.rules.actions, np.bool_)
        run(self.rules, LEGAL, self._position, out=mask)
        if not (self.action_spaces[agent].contains(action) and mask[int(action)]):
            raise GameError(
                f"{self.rules.name}: {agent} played {action!r}, which is not legal; "
                "choose an action that its action_mask allows"
            )
        rewards = np.empty(len(self.possible_agents), np.float32)
        self._seat = run(self.rules, PLAY, self._position, int(action), rewards)
        self.rewards = dict(zip(self.agents, rewards.tolist(), strict=True))
        self._cumulative_rewards[agent] = 0.0
        self._accumulate_rewards()
        over = self._seat == OVER
        self.terminations = dict.fromkeys(self.agents, over)
        self.agent_selection = self.agents[(mover + 1) % len(self.agents) if over else self._seat]
        if self.render_mode == "human":
            self.render()

    def action_to_string(self, agent: str, action: int) -> str | None:
        """Return the board's cell or column for an action, if the rules name no actions."""
        say = declared_by_rules(self.rules).action_to_string
        return say(self._state(), self.possible_agents.index(agent), action) if say else None

    def observation_string(self, agent: str) -> str | None:
        """Return an agent's observation as text, or None if the rules have no such text."""
        say = self.rules.observation_string
        return say(self._state(), self.possible_agents.index(agent)) if say else None

    def render(self) -> np.ndarray | str | None:
        state = self._state()
        if self.render_mode == "rgb_array" and self.rules.board:
            return as_picture(self.rules.board, state)
        if self.render_mode is None:
            return None
        agent = self.agent_selection
        text = as_text(self.rules, state) or f"{agent} sees\n{self.observe(agent)['observation']}"
        if self.render_mode == "ansi":
            return text
        print(text, end="\n\n")
        return None

    def close(self) -> None:
        """Do nothing, since a compiled game holds no resources."""

    def _state(self) -> np.ndarray:
        return self._position[: self.rules.state_size].copy()
