"""A Gymnasium `VectorEnv` as a game. Each of its sub-environments is called a *lane*."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import concatenate, create_empty_array

from gymleague.errors import InputError
from gymleague.games.actions.numbered import DiscreteActions
from gymleague.games.adapters.base import AdaptedGame, Adapter
from gymleague.games.contract import Allocator
from gymleague.observation.sensors import ArraySensor, Misfit

_WHOLE = np.zeros(1, np.int64)
"""The game whose global generators stand for those of the whole vector."""


@dataclass(frozen=True)
class Vectors:
    """Makes a vector environment of any size. It can be sent to a worker."""

    function: Callable[..., VectorEnv]
    args: Mapping[str, Any]

    @classmethod
    def like(
        cls, made: VectorEnv, function: Callable[..., Any], args: Mapping[str, Any]
    ) -> "Vectors":
        """Return the maker of vectors such as `made`, which came from `function(**args)`."""
        if "num_envs" in inspect.signature(function).parameters:
            return cls(function, args)
        if made is not made.unwrapped or made.spec is None:
            raise InputError(
                f"the factory makes a vector of {made.num_envs} games, and gymleague needs other "
                "sizes too; give it an argument num_envs, as in `def env(num_envs): ...`"
            )
        kwargs = {key: value for key, value in made.spec.kwargs.items() if key != "num_envs"}
        return cls(gymnasium.make_vec, {"id": replace(made.spec, kwargs=kwargs)})

    def __call__(self, size: int) -> VectorEnv:
        made = self.function(**{**self.args, "num_envs": size})
        if made.num_envs != size:
            raise InputError(
                f"the factory made {made.num_envs} games for num_envs={size}; pass num_envs on"
            )
        return made


class Lane(gymnasium.Env):
    """A vector of one game as a plain environment, which has its own seed and can wait its turn."""

    def __init__(self, vectors: Vectors) -> None:
        self.vectors, self.env = vectors, (env := vectors(1))
        self.observation_space, self.action_space = (
            env.single_observation_space,
            env.single_action_space,
        )
        self.metadata, self.render_mode = env.metadata, env.render_mode

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        observations, info = self.env.reset(seed=seed)
        return _lane(observations, 0), _lane_info(info, 0)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, Any]:
        observations, *results, info = self.env.step(_batched(self.env, [action]))
        reward, terminated, truncated = (np.asarray(result)[0] for result in results)
        last = _last_view if terminated or truncated else _view
        observation, info = last(self.env, observations, info, 0)
        return observation, reward, bool(terminated), bool(truncated), info

    def render(self) -> Any:
        frames = self.env.render()
        return None if frames is None else frames[0]

    def close(self) -> None:
        self.env.close()


class VectorAdapter(Adapter):
    """A batch that is one vector environment. Its games are not `Game.replayable`.

    A game that is reset waits for its lane's next episode, and a lane with no game plays unseen.
    """

    def __init__(self, game: AdaptedGame, size: int, allocate: Allocator) -> None:
        super().__init__(game, size, allocate)
        self._env: VectorEnv = game.make(size)
        self._mode = _mode_of(self._env)
        self._group, self._encoder = game.spec.groups[0], self._encoders[0]
        self._waiting = np.zeros(size, np.bool_)  # [B] bool, reset but not yet begun
        self._fresh = np.zeros(size, np.bool_)  # [B] bool, lanes at the start of an episode
        self._stale = np.zeros(size, np.bool_)  # [B] bool, lanes whose next step only resets them
        self._seed = 0
        self._batch: tuple[Any, Any] = None, {}  # The latest observations and infos

    def reset(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self.acting[which] = self.terminated[which] = self.truncated[which] = False
        self.reward[which] = self._steps[which] = 0
        self._waiting[which] = True
        # Lanes get consecutive seeds, which many environments take only below 2**31.
        self._seed = int(seeds[0]) % 2**30 if len(seeds) else self._seed
        self._admit(in_use=self._acting)

    def step(self, actions: np.ndarray, moving: np.ndarray | None = None) -> None:
        acting, group = self._acting, self._group
        if moving is not None:
            acting &= moving
        chosen = group.actions.from_table(actions[:, 0])
        if len(idle := np.flatnonzero(~acting)):
            self._show(idle[self._fresh[idle]])
            chosen[idle] = group.actions.sample(self._encoder.masks[idle], np.full(len(idle), 0.5))
        if isinstance(group.actions, DiscreteActions):
            given = chosen.astype(np.int64) + group.actions.decode(0)
        else:
            given = _batched(self._env, group.actions.decode_all(chosen))
        observations, reward, terminated, truncated, info = self._with_dice(self._env.step, given)
        terminated, truncated = np.asarray(terminated, bool), np.asarray(truncated, bool)
        self._batch, ended = (observations, info), terminated | truncated
        self._steps += acting
        self._reward[:] = np.where(acting, reward, 0)
        self._terminated[:] = self._truncated[:] = False
        self._show()
        for lane in np.flatnonzero(acting & ended).tolist():
            self._end(lane, terminated[lane], *_last_view(self._env, observations, info, lane))
        if self._steps.max() >= self._game.max_steps:
            self._enforce_limit()
        if self._mode is AutoresetMode.NEXT_STEP:
            self._fresh, self._stale = self._stale, ended
        else:
            self._fresh = ended
            if self._mode is AutoresetMode.DISABLED and ended.any():
                # A copy, since the reset may write into the arrays that these games ended with.
                for lane in np.flatnonzero(self._terminated | self._truncated).tolist():
                    self._keep_view(lane)
                self._batch = self._with_dice(self._env.reset, options={"reset_mask": ended})
        self._admit(in_use=self._acting | self._truncated)
        self._finish_batch()

    def view(self, game: int, seat: int) -> tuple[Any, dict[str, Any]]:
        if self._acting[game]:
            self._views[game] = _view(self._env, *self._batch, game)
        return super().view(game, seat)

    def positions(self, which: np.ndarray) -> Any:
        return None

    def close(self) -> None:
        self._env.close()

    def _admit(self, in_use: np.ndarray) -> None:
        """Begin the waiting games whose lanes are fresh, or all of them if no lane is `in_use`."""
        if not self._waiting.any():
            return
        if not in_use.any():
            self._dice.reset(_WHOLE, np.array([self._seed]))
            self._batch = self._with_dice(self._env.reset, seed=self._seed)
            self._seed += self.size
            self._fresh, self._stale = np.ones_like(self._fresh), np.zeros_like(self._stale)
            self._show()
        else:
            self._show(np.flatnonzero(self._waiting & self._fresh))
        self._acting |= self._waiting & self._fresh
        self._waiting &= ~self._fresh

    def _with_dice(self, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Call a method of the vector under its own state of the global generators."""
        results = []
        self._dice.run(_WHOLE, lambda _: results.append(method(*args, **kwargs)))
        return results[0]

    def _show(self, lanes: np.ndarray | None = None) -> None:
        """Write the latest observations and masks of these lanes, or of all."""
        (observations, info), sensor, encoder = self._batch, self._group.sensor, self._encoder
        rows = slice(None) if lanes is None else lanes
        as_it_is = isinstance(observations, np.ndarray) and type(sensor) is ArraySensor
        if as_it_is and observations.shape[1:] == sensor.shape and "action_mask" not in info:
            encoder.rows[rows] = observations.reshape(self.size, -1)[rows]
            return
        for lane in np.arange(self.size)[rows].tolist():
            try:
                encoder.write(lane, *_view(self._env, observations, info, lane))
            except Misfit as misfit:
                raise self._misfit(lane, misfit) from None
        encoder.masks[~encoder.masks.any(axis=1) & ~self._acting] = True  # An ended lane's.

    def _truncate(self, game: int) -> None:
        self._end(game, False, *self.view(game, 0))

    def _start(self, game: int, seed: int) -> None:
        raise NotImplementedError("a vector's lanes are reset together")

    def _move(self, games: list[int], actions: np.ndarray) -> None:
        raise NotImplementedError("a vector's lanes move together")


def _mode_of(env: VectorEnv) -> AutoresetMode:
    return AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))


def _batched(env: VectorEnv, actions: list[Any]) -> Any:
    space = env.single_action_space
    batch: Any = create_empty_array(space, len(actions))
    return concatenate(space, actions, batch)


def _view(env: VectorEnv, observations: Any, info: Any, lane: int) -> tuple[Any, Any]:
    return _lane(observations, lane), _lane_info(info, lane)


def _last_view(env: VectorEnv, observations: Any, info: Any, lane: int) -> tuple[Any, Any]:
    """Return the observation and the info with which a lane's episode has just ended."""
    if "final_obs" not in info or _mode_of(env) is not AutoresetMode.SAME_STEP:
        return _view(env, observations, info, lane)
    return _lane(info["final_obs"], lane), _lane_info(info.get("final_info", {}), lane)


def _lane(batch: Any, lane: int) -> Any:
    if isinstance(batch, Mapping):
        return {key: _lane(part, lane) for key, part in batch.items()}
    if isinstance(batch, tuple) and not isinstance(batch[0], str):
        return tuple(_lane(part, lane) for part in batch)
    return batch[lane]


def _lane_info(info: Any, lane: int) -> dict[str, Any]:
    """Return one lane's part of a vector's info, in which `_key` says which lanes have `key`."""
    if not isinstance(info, Mapping):
        return info[lane]
    return {
        key: _lane_info(part, lane) if isinstance(part, Mapping) else part[lane]
        for key, part in info.items()
        if not str(key).startswith("_") and (isinstance(part, Mapping) or np.ndim(part))
        if f"_{key}" not in info or info[f"_{key}"][lane]
    }
