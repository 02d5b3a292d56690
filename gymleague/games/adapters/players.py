"""A Gymnasium environment with an entry for each player, as a PettingZoo Parallel one."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from gymleague.errors import GameError
from gymleague.games.actions.factored import FactoredActions
from gymleague.games.actions.lookup import actions_for
from gymleague.games.adapters.pettingzoo import ParallelAdapter
from gymleague.observation.sensors import Misfit


def player_keys(env: gymnasium.Env, observation: Any, info: Any) -> list[Any]:
    """Return each player's key or index in a newly reset `env`, or [] if it has one player.

    One player may have a `Tuple` or a `Dict` of spaces too, so the reward of a step decides.
    """
    if agents := _listed_agents(env, observation):
        return agents
    obs_space = getattr(env, "observation_space", None)
    act_space = getattr(env, "action_space", None)
    if isinstance(info, list | tuple) and isinstance(act_space, gymnasium.Space):
        return list(range(len(info)))
    keys = _keys(act_space)
    if not keys or set(keys) != set(_keys(obs_space)):
        return []
    if not isinstance(act_space, gymnasium.Space):  # A plain list or dict of spaces.
        return keys
    reward: Any = env.step(legal_action(env, keys, observation, info, 0.5))[1]
    several = isinstance(reward, Mapping) or np.shape(reward)[:1] == (len(keys),)
    return keys if several else []


def _listed_agents(env: gymnasium.Env, observation: Any) -> list[Any]:
    """Return the agents of a game in RLlib's form, which lists them and keys observations so."""
    for name in ("possible_agents", "_agent_ids", "agents"):
        listed = getattr(env.unwrapped, name, None)
        if isinstance(listed, list | tuple | set) and listed and isinstance(observation, Mapping):
            agents = sorted(listed) if isinstance(listed, set) else list(listed)
            return agents if observation and all(key in agents for key in observation) else []
    return []


class PlayersAdapter(ParallelAdapter):
    """A batch of `Players` games, in which a player who gets no observation sits out that step."""

    def _ask(self, slot: int, observation: Any, info: Any) -> None:
        if observation is not None:
            super()._ask(slot, observation, info)

    def _start(self, game: int, seed: int) -> None:
        first = game * self._seats
        self._views[first : first + self._seats] = [(None, {})] * self._seats
        super()._start(game, seed)

    def _move_one(self, game: int, actions: Sequence[Any]) -> None:
        super()._move_one(game, actions)
        if self._live[game] and not self.acting[game].any():
            fix = "give one to each player who is to move, or end the game"
            raise self._fault(game * self._seats, "no player got an observation", fix)


class Players(ParallelEnv):
    """Wraps a Gymnasium environment of several players as a PettingZoo Parallel one.

    Agents are named by text keys, or else `player_0` and so on. A single flag or info is shared.
    """

    def __init__(self, env: gymnasium.Env, keys: Sequence[Any]) -> None:
        self.env, self.metadata, self.render_mode = env, env.metadata, env.render_mode
        self.keys = tuple(keys)
        self._key_of = {key if isinstance(key, str) else f"player_{key}": key for key in keys}
        self.possible_agents = list(self._key_of)
        self._by_key = isinstance(getattr(env, "action_space", None), Mapping)
        self._movers: Any = None  # In RLlib's form, the keys of the latest observations.
        self._asks_for_masks = env.has_wrapper_attr("action_masks")
        self._last: dict[Any, Any] = {}

    @property
    def unwrapped(self) -> Any:
        return self.env.unwrapped

    def observation_space(self, agent: str) -> Any:
        return self._space("observation_space", agent)

    def action_space(self, agent: str) -> Any:
        return self._space("action_space", agent)

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        observations, info = self.env.reset(seed=seed)
        self.agents, self._last = list(self.possible_agents), {}
        self._movers = list(observations) if _listed_agents(self.env, observations) else None
        return self._each(observations, "observation"), self._infos(info)

    def step(self, actions: dict[str, Any]) -> tuple[Any, ...]:
        # The game still wants an entry for a player who is out, so that one repeats its last.
        self._last = self._last | {self._key_of[agent]: actions[agent] for agent in actions}
        joint = self._last if self._by_key else tuple(self._last.values())
        if self._movers is not None:
            joint = {key: self._last[key] for key in self._movers}
        if len(outcome := self.env.step(joint)) != 5:
            return tuple(outcome)  # For the adapter to refuse.
        observations, rewards, terminated, truncated, info = outcome
        ends = [self._flags(terminated), self._flags(truncated)]
        results = self._each(observations, "observation"), self._each(rewards, "reward")
        infos = self._infos(info)
        self.agents = [agent for agent in self.agents if not any(end[agent] for end in ends)]
        if self._movers is not None:
            self._movers = [self._key_of[agent] for agent in self.agents if agent in results[0]]
        return *results, *ends, infos

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    def _space(self, name: str, agent: str) -> Any:
        key, by_agent = self._key_of[agent], getattr(self.env.unwrapped, f"{name}s", None)
        if isinstance(by_agent, Mapping) and key in by_agent:
            return by_agent[key]
        # Some games give one player's spaces, and an observation for each player.
        shared = set(_keys(self.env.action_space)) != set(self.keys)
        return getattr(self.env, name) if shared else getattr(self.env, name)[key]

    def _each(self, values: Any, what: str) -> dict[str, Any]:
        keys = self._key_of
        if isinstance(values, Mapping):
            return {agent: values[keys[agent]] for agent in self.agents if keys[agent] in values}
        if not _is_listed(values) or len(values) != len(keys):
            raise GameError(
                f"a game of {len(keys)} players gave the {what} {values!r:.40}; give one for each"
            )
        return {a: value for a, value in zip(keys, values, strict=True) if a in self.agents}

    def _flags(self, given: Any) -> dict[str, bool]:
        if not isinstance(given, Mapping) and not _is_listed(given):
            return dict.fromkeys(self.agents, bool(given))
        own = self._each(given, "flag")
        everyone = isinstance(given, Mapping) and given.get("__all__")  # RLlib's convention
        return {agent: bool(everyone or own.get(agent)) for agent in self.agents}

    def _infos(self, info: Any) -> dict[str, Any]:
        if _is_listed(info) or any(isinstance(info.get(k), dict) for k in self._key_of.values()):
            return self._each(info, "info")
        if (masks := given_mask(self.env, info, self._asks_for_masks)) is None:
            return dict.fromkeys(self.agents, info)
        own = self._each(masks, "action mask")
        return {agent: {**info, "action_mask": mask} for agent, mask in own.items()}


def _keys(space: Any) -> list[Any]:
    if isinstance(space, Mapping):
        return list(space)
    return list(range(len(space))) if isinstance(space, Sequence) else []


def _is_listed(values: Any) -> bool:
    return isinstance(values, list | tuple) or (isinstance(values, np.ndarray) and values.ndim > 0)


def given_mask(env: gymnasium.Env, info: Any, asks: bool) -> Any:
    """Return the mask in `info`, or else that of `action_masks()` if `asks`, or else None."""
    mask = info.get("action_mask")
    if mask is None and hasattr(inner := env.unwrapped, "current_player_num"):  # SIMPLE's form
        return getattr(inner, "legal_actions", None)
    return env.get_wrapper_attr("action_masks")() if mask is None and asks else mask


def legal_action(
    env: gymnasium.Env, keys: list[Any], observation: Any, info: Any, draw: float
) -> Any:
    """Return an action that the masks allow, for one player or all, picked by `draw` in [0, 1)."""
    space = env.action_space
    given = given_mask(env, info, env.has_wrapper_attr("action_masks"))
    if isinstance(observation, dict):
        given = observation.get("action_mask", given)
    for holder in (observation, info) if given is None and keys else ():
        keyed = isinstance(holder, Mapping)
        parts: list[Any] = [holder.get(key) if keyed else holder[key] for key in keys]
        if all(isinstance(part, dict) and "action_mask" in part for part in parts):
            given = {key: part["action_mask"] for key, part in zip(keys, parts, strict=True)}
    if isinstance(given, np.ndarray) and given.ndim == 2 and isinstance(space, spaces.Tuple):
        given = given if len(given) != len(keys) or given.shape == (2, 2) else list(given)
    for actions in (actions_for(space), FactoredActions(space)):
        try:
            mask = np.ones(actions.mask_width) if given is None else actions.mask(given)
        except Misfit:  # The adapter reports a bad mask later, with its seat and step.
            continue
        if mask.any():
            return actions.decode(actions.sample(mask[None] != 0, np.full(1, draw))[0])
    space.seed(0)
    return space.sample()
