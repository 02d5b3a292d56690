"""A worker's share of a `SharedVectorEnv`: some environments, and their rows of the arrays."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode

from gymleague.errors import GameError
from gymleague.games.fields import Keys
from gymleague.observation.shared import Placement
from gymleague.observation.writer import ObservationWriter

ARRAY_SPACES = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
"""The spaces whose values have a fixed shape and dtype. Other values are sent by pipe."""

Extras = tuple[list[tuple[int, dict[str, Any]]], dict[Keys, list[Any]]] | None
"""The data sent by pipe: each info with its environment's index, and leaves such as text."""


def nest(space: gym.Space, values: dict[Keys, Any], keys: Keys = ()) -> Any:
    """Assemble a value of a nested `space` from the values of its leaves."""
    if isinstance(space, spaces.Dict):
        return {key: nest(part, values, (*keys, key)) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(nest(part, values, (*keys, index)) for index, part in enumerate(space))
    return values[keys]


class EnvBlock:
    """Steps the environments `rows` of a vector environment, one after another."""

    def __init__(
        self, env_fns: Sequence[Callable[[], gym.Env]], rows: slice, mode: AutoresetMode
    ) -> None:
        self._envs = [make() for make in env_fns]
        self._rows, self._mode = rows, mode
        self._latest: list[Any] = [None] * len(self._envs)
        self._ended = [False] * len(self._envs)

    def describe(self) -> list[tuple[gym.Space, gym.Space, dict[str, Any], str | None]]:
        """Return each environment's spaces, metadata and render mode."""
        return [
            (env.observation_space, env.action_space, env.metadata, env.render_mode)
            for env in self._envs
        ]

    def attach(self, targets: dict[Keys, Placement | None], arrays: list[Placement]) -> None:
        """Map the shared arrays: observation `targets`, then rewards, both flags and actions."""
        self._leaves = {
            keys: None if at is None else _Leaf(at.map()[self._rows])
            for keys, at in targets.items()
        }
        self._rewards, self._terminated, self._truncated, self._actions = (
            placement.map()[self._rows] for placement in arrays
        )

    def reset(self, seeds: list[int | None], options: Any, chosen: list[bool]) -> Extras:
        """Reset the chosen environments."""
        infos = []
        for row in np.flatnonzero(chosen).tolist():
            self._latest[row], info = self._envs[row].reset(seed=seeds[row], options=options)
            self._ended[row] = False
            infos.append((self._rows.start + row, info))
        return self._publish(infos)

    def step(self, actions: Sequence[Any] | np.ndarray | None = None) -> Extras:
        """Step with `actions`, or else with those in shared memory."""
        if actions is None:
            actions = self._actions.copy()  # An environment may keep its action.
        latest, ended, first = self._latest, self._ended, self._rows.start
        same_step = self._mode is AutoresetMode.SAME_STEP
        infos, rewards, terminations, truncations = [], [], [], []
        for row, (env, action) in enumerate(zip(self._envs, actions, strict=True)):
            if ended[row]:
                latest[row], info = env.reset()
                reward: Any = 0.0
                terminated = truncated = ended[row] = False
            else:
                latest[row], reward, terminated, truncated, info = env.step(action)
                if terminated or truncated:
                    if same_step:
                        final = deepcopy({"final_obs": latest[row], "final_info": info})
                        infos.append((first + row, final))
                        latest[row], info = env.reset()
                    else:
                        ended[row] = True
            rewards.append(reward)
            terminations.append(terminated)
            truncations.append(truncated)
            if info:
                infos.append((first + row, info))
        self._rewards[:], self._terminated[:] = rewards, terminations
        self._truncated[:] = truncations
        return self._publish(infos)

    def call(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        """Call a method of each environment, or read an attribute."""
        found = [env.get_wrapper_attr(name) for env in self._envs]
        return [one(*args, **kwargs) if callable(one) else one for one in found]

    def set_attr(self, name: str, values: Sequence[Any]) -> None:
        """Set an attribute of each environment."""
        for env, value in zip(self._envs, values, strict=True):
            env.set_wrapper_attr(name, value)

    def close(self) -> None:
        for env in self._envs:
            env.close()

    def _publish(self, infos: list[tuple[int, dict[str, Any]]]) -> Extras:
        unshared = {}
        for keys, leaf in self._leaves.items():
            values = self._latest
            for key in keys:
                values = [value[key] for value in values]
            if leaf is None:
                unshared[keys] = values
            else:
                leaf.write(values)
        return (infos, unshared) if infos or unshared else None


class _Leaf:
    """Writes one array of each environment's observation into `target` ([N, ...])."""

    def __init__(self, target: np.ndarray) -> None:
        self._shape = target.shape
        # Small values are cheapest to stack and write at once; pictures, to copy only once.
        self._stacked = target[0].nbytes < 4096
        self._writer = ObservationWriter()
        self._writer.set_target(target[None] if self._stacked else target, row=0)

    def write(self, values: list[Any]) -> None:
        for row, piece in enumerate([values] if self._stacked else values):
            array = np.asarray(piece)
            if array.shape != (self._shape if self._stacked else self._shape[1:]):
                raise GameError(
                    f"an observation has the shape {np.shape(values[row])} where its space has "
                    f"{self._shape[1:]}; correct the environment's observation_space"
                )
            self._writer.set_row(row)
            self._writer.add_range(array)
