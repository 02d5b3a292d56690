"""Compiled rules as a PettingZoo environment."""

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils import wrappers

from gymleague.games.kit.definition import RulesDefinition
from gymleague.games.kit.native import LEGAL, OBSERVE, PLAY, START, new_positions, run
from gymleague.games.kit.render import as_picture, as_text
from gymleague.games.kit.words import declared_by_rules
from gymleague.games.turn_env import TurnEnv, masked_space


def observation_space(rules: RulesDefinition) -> spaces.Dict:
    """Return a compiled game's PettingZoo observation space, which includes the action mask."""
    return masked_space(rules.observation_space, rules.actions)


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


class RulesEnv(TurnEnv):
    """A compiled game as an AEC environment."""

    def __init__(self, rules: RulesDefinition, render_mode: str | None = None) -> None:
        metadata = {
            "name": rules.name,
            "render_modes": ["human", "ansi", "rgb_array"] if rules.board else ["human", "ansi"],
            "action_names": rules.action_names,
            "perfect_information": rules.perfect_information or None,
        }
        super().__init__(rules.agents, observation_space(rules), metadata, render_mode)
        self.rules, self._position = rules, new_positions(rules, 1)[0]

    def begin(self, seed: int) -> int:
        return run(self.rules, START, self._position, seed)

    def advance(self, action: int) -> tuple[int, list[float]]:
        rewards = np.empty(len(self.possible_agents), np.float32)
        return run(self.rules, PLAY, self._position, action, rewards), rewards.tolist()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        seat = self.possible_agents.index(agent)
        return observe(self.rules, self._position, seat, seat == self._seat)

    def action_to_string(self, agent: str, action: int) -> str | None:
        """Return the board's cell or column for an action, if the rules name no actions."""
        say = declared_by_rules(self.rules).action_to_string
        return say(self._state(), self.possible_agents.index(agent), action) if say else None

    def observation_string(self, agent: str) -> str | None:
        """Return an agent's observation as text, or None if the rules have no such text."""
        say = self.rules.observation_string
        return say(self._state(), self.possible_agents.index(agent)) if say else None

    def text(self) -> str:
        agent, text = self.agent_selection, as_text(self.rules, self._state())
        return text or f"{agent} sees\n{self.observe(agent)['observation']}"

    def render(self) -> np.ndarray | str | None:
        if self.render_mode == "rgb_array" and self.rules.board:
            return as_picture(self.rules.board, self._state())
        return super().render()

    def _state(self) -> np.ndarray:
        return self._position[: self.rules.state_size].copy()
