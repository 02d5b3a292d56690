"""The self-play environment for `gym.make_vec`: all games and opponents move in batches."""

import copy
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, iterate

from gymleague.errors import InputError
from gymleague.gym.frames import frame_of
from gymleague.gym.hosted import HostedGames
from gymleague.gym.observations import from_rows, rows_are_observations, stacked
from gymleague.gym.self_play import LeagueHost, SelfPlayEnv, mask_info
from gymleague.gym.vector.calls import autoreset_mode_of, one_each, require_callable, reset_request


class SelfPlayVectorEnv(LeagueHost, VectorEnv):
    """`num_envs` games with one league. It takes `SelfPlayEnv`'s arguments and `autoreset_mode`."""

    def __init__(
        self,
        num_envs: int = 1,
        game: Any = None,
        opponent: Any = "random",
        *,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.autoreset_mode = autoreset_mode_of(autoreset_mode)
        self._hosted = HostedGames(num_envs, game, opponent, render_mode=render_mode, **options)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.metadata = {**SelfPlayEnv.metadata, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space = copy.deepcopy(self._hosted.group.observation_space)
        self.single_action_space = copy.deepcopy(self._hosted.action_space)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        # A compiled game has no infos of its own, and writes its final observations too.
        self._by_rows = self.game.compiled and rows_are_observations(self._hosted.group)
        self._limit = max_episode_steps or np.inf
        self._steps = np.zeros(num_envs, np.int64)  # [B] int64, the caller's moves this episode
        self._ended = np.ones(num_envs, np.bool_)  # [B] bool
        self._begun = False
        self._attributes: dict[str, tuple[Any, ...]] = {}

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        """Start every game, or those in `options["reset_mask"]`. One generator serves them all."""
        seeds, chosen, _ = reset_request(self.num_envs, seed, options)
        if not self._begun and not chosen.all():
            raise ResetNeeded("the first reset must be of all games; leave out reset_mask")
        if given := [int(one) for one in seeds if one is not None]:
            super().reset(seed=given[0])
            if given != list(range(given[0], given[0] + len(given))):
                self.np_random = np.random.default_rng(given)
        self._restart(chosen, given[0] if given else None)
        self._begun = True
        return self._observe(chosen, np.zeros_like(chosen))

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Play the caller's move in every game, and the opponents' moves up to its next."""
        if not self._begun or (self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any()):
            raise ResetNeeded("some games are over; call reset(), with a reset_mask for a few")
        hosted, everyone = self._hosted, np.ones(self.num_envs, np.bool_)
        hosted.step(actions, self._ended)
        self._steps = np.where(self._ended, 0, self._steps + 1)
        terminated, truncated = hosted.terminated.copy(), hosted.truncated.copy()
        truncated |= self._steps >= self._limit
        self._ended = terminated | truncated
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            ended = self._ended.copy()
            last, last_infos = self._observe(ended, hosted.illegal & ended)
            finals = np.full(self.num_envs, None, object)
            every = list(iterate(self.observation_space, last))
            for game in np.flatnonzero(ended).tolist():
                finals[game] = every[game]
            self._restart(ended)
            observations, infos = self._observe(everyone, hosted.illegal & ~ended)
            infos.update(_masked(ended, final_obs=finals, final_info=last_infos))
        else:
            observations, infos = self._observe(everyone, hosted.illegal.copy())
        return observations, hosted.reward, terminated, truncated, infos

    def action_masks(self) -> np.ndarray:
        """Return the action mask of each game: [num_envs, M] bool."""
        return self._hosted.masks()

    def render(self) -> tuple[Any, ...]:
        """Return each game as a picture or as text, by `render_mode`."""
        return tuple(
            frame_of(self._hosted, game, self.render_mode) for game in range(self.num_envs)
        )

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method of `SelfPlayEnv`, or read an attribute, with an answer for each game.

        The games share one league, so a method such as `add_policy` is called once.
        """
        require_callable(name)
        if name in self._attributes:
            found = self._attributes[name]
            return tuple(one(*args, **kwargs) if callable(one) else one for one in found)
        if name in ("action_masks", "render"):
            return tuple(getattr(self, name)(*args, **kwargs))
        shared = getattr(self, _of_one_game(name))
        return (shared(*args, **kwargs) if callable(shared) else shared,) * self.num_envs

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Return an attribute's value for each game."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute: to one value, or from a list or tuple with one for each game."""
        values = one_each(self.num_envs, values)
        if not hasattr(self, name):
            self._attributes[name] = tuple(values)
        elif all(value is values[0] or value == values[0] for value in values):
            setattr(self, _of_one_game(name), values[0])
        else:
            raise InputError(f"the games share one {name}; give a single value")

    def close_extras(self, **_: Any) -> None:
        self._hosted.close()

    def _restart(self, chosen: np.ndarray, seed: int | None = None) -> None:
        self._hosted.reset(chosen, self.np_random, seed)
        self._ended[chosen] = self._steps[chosen] = 0

    def _observe(self, which: np.ndarray, illegal: np.ndarray) -> tuple[Any, dict[str, Any]]:
        """Return all observations, and infos for the games selected by `which` ([B] bool)."""
        hosted = self._hosted
        infos: dict[str, Any] = {}
        if self._by_rows:
            observations = from_rows(hosted.group, hosted.rows())
        else:
            views = list(map(hosted.games.view, range(self.num_envs), hosted.seats.tolist()))
            observations = stacked(self.single_observation_space, (view[0] for view in views))
            for game in np.flatnonzero(which).tolist():
                own = {key: value for key, value in views[game][1].items() if key != "action_mask"}
                infos = self._add_info(infos, own, game)
        return observations, infos | _masked(
            which,
            **mask_info(hosted.masks()),
            opponent=hosted.opponents.names(hosted.opponent_ids),
            seat=hosted.seats.copy(),
            illegal_action=illegal,
        )


def _of_one_game(name: str) -> str:
    return f"single_{name}" if name in ("observation_space", "action_space") else name


def _masked(which: np.ndarray, **values: Any) -> dict[str, Any]:
    """Return infos in Gymnasium's vector form, where `_key` says which games have `key`."""
    return values | {f"_{key}": which.copy() for key in values}
