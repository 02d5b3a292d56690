"""A Gymnasium environment whose players take turns in one `step`, as a PettingZoo AEC one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from pettingzoo import AECEnv

from gymleague.errors import GameError
from gymleague.games.adapters.players import given_mask, legal_action

_NAMES = ("current_player", "to_play", "current_player_num")
TRIED_GAMES, TRIED_MOVES = 32, 2_000


@dataclass(frozen=True)
class TurnOrder:
    """The players of a Gymnasium environment, and whom its one reward is for."""

    players: tuple[Any, ...]
    """The value of `current_player` for each seat."""
    first_seats_view: bool = False
    """Whether the reward is always the first seat's. Otherwise it is the mover's."""
    together: bool = False
    """Whether all seats get the reward. Otherwise one of two seats loses what the other gains."""


def turn_order(env: gymnasium.Env, started: tuple[Any, Any]) -> TurnOrder | None:
    """Return the order that random play shows, or None if one player makes every move."""
    if _mover(env, *started) is None or len(env.metadata.get("players", _NAMES)) == 1:
        return None
    rng, moves, alternates = np.random.default_rng(0), 0, False
    last_rewards: dict[Any, set[float]] = {}  # The signs of each player's game-ending rewards.
    for seed in range(TRIED_GAMES):
        (observation, info), movers, over = env.reset(seed=seed), set(), False
        while not over and moves < TRIED_MOVES:
            movers.add(mover := _mover(env, observation, info))
            signs = last_rewards.setdefault(mover, set())
            action = legal_action(env, [], observation, info, rng.random())
            observation, reward, *ends, info = env.step(action)
            over, moves = any(ends), moves + 1
            if over and np.isscalar(reward) and reward:
                signs.add(float(np.sign(reward)))
        alternates |= len(movers) > 1
    if not alternates:  # The environment plays the opponents itself.
        return None
    numbered = all(isinstance(player, int) and player >= 0 for player in last_rewards)
    players = env.metadata.get("players", sorted(last_rewards) if numbered else last_rewards)
    seen = [last_rewards.get(player) for player in players]
    if seen == [{-1}, {1}]:
        raise GameError("it is unclear whom the game's reward is for; give a list, one for each")
    return TurnOrder(tuple(players), first_seats_view=seen == [{1}, {-1}])


class SharedStep(AECEnv):
    """Gives each player of a Gymnasium environment a seat, named `player_0` and so on."""

    def __init__(self, env: gymnasium.Env, order: TurnOrder) -> None:
        self.env, self.metadata, self.render_mode = env, env.metadata, env.render_mode
        self.order = order
        self.possible_agents = [f"player_{seat}" for seat in range(len(order.players))]

    @property
    def unwrapped(self) -> Any:
        return self.env.unwrapped

    def observation_space(self, agent: str) -> Any:
        return self.env.observation_space

    def action_space(self, agent: str) -> Any:
        return self.env.action_space

    def observe(self, agent: str) -> Any:
        return self._seen[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        observation, info = self.env.reset(seed=seed)
        agents = self.agents = list(self.possible_agents)
        self._seen, self.infos = dict.fromkeys(agents, observation), dict.fromkeys(agents, info)
        self.rewards, self._cumulative_rewards = (dict.fromkeys(agents, 0.0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys(agents, False) for _ in range(2))
        self._select(observation, info)

    def step(self, action: Any) -> None:
        agents, mover = self.agents, self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            self._was_dead_step(action)
            return
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.rewards = dict(zip(agents, self._shares(reward, agents.index(mover)), strict=True))
        self._cumulative_rewards[mover] = 0
        self._accumulate_rewards()
        if not (terminated or truncated):
            self._select(observation, info)
            return
        self._seen, self.infos = dict.fromkeys(agents, observation), dict.fromkeys(agents, info)
        self.terminations = dict.fromkeys(agents, bool(terminated))
        self.truncations = dict.fromkeys(agents, bool(truncated))

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    def _shares(self, reward: Any, mover: int) -> list[Any]:
        seats = len(self.agents)
        if isinstance(reward, Mapping):
            return [reward.get(player, 0) for player in self.order.players]
        if np.size(reward) == seats:
            return list(reward)
        others = reward if self.order.together else -reward if seats == 2 else 0
        paid = 0 if self.order.first_seats_view else mover
        return [reward if seat == paid else others for seat in range(seats)]

    def _select(self, observation: Any, info: Any) -> None:
        if (mover := _mover(self.env, observation, info)) not in self.order.players:
            raise GameError(f'it is the turn of {mover!r}; list everyone in metadata["players"]')
        agent = self.agent_selection = self.possible_agents[self.order.players.index(mover)]
        mask = given_mask(self.env, info, self.env.has_wrapper_attr("action_masks"))
        self._seen[agent] = observation
        self.infos[agent] = info if mask is None else {**info, "action_mask": mask}


def _mover(env: gymnasium.Env, observation: Any, info: Any) -> Any:
    """Return who moves, by the info, the observation or an attribute; None if none of them says."""
    found = [d[k] for d in (info, observation) if isinstance(d, dict) for k in _NAMES if k in d]
    found += [env.get_wrapper_attr(name) for name in _NAMES if env.has_wrapper_attr(name)]
    for given in found:
        value = np.asarray(given() if callable(given) else given)
        if value.size == 1 and value.dtype.kind in "biufU":
            return value.item()
        if value.size == 1 and value.item() is not None:  # An enum, or an object for the player.
            return str(getattr(value.item(), "name", "")) or None
    return None
