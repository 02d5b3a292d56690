"""Wrappers that write each observation, through a sensor, into a tensor that the user owns."""

import math
from collections.abc import Mapping
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from pettingzoo.utils.wrappers import BaseParallelWrapper, BaseWrapper

from gymleague.errors import InputError
from gymleague.games.spec import SensorFactory, space_without_mask
from gymleague.gym.observations import without_mask
from gymleague.observation.sensors import sensor_for
from gymleague.observation.writer import ObservationWriter


class RowWriter:
    """Writes the observations of one space, without any mask, into one row of a target."""

    def __init__(
        self,
        space: gym.Space,
        target: Any,
        row: int | None,
        offset: int = 0,
        sensor: SensorFactory | None = None,
    ) -> None:
        self._space = space_without_mask(space)
        self.sensor = (sensor or sensor_for)(self._space)
        self._blank = np.zeros(math.prod(self.sensor.shape)) if sensor else None
        self._target = (target, self.sensor.shape, offset, row)
        self._writer = ObservationWriter()
        shape = tuple(target.shape) if hasattr(target, "shape") else np.shape(target)
        needed = offset + math.prod(self.sensor.shape)
        if row is not None and (len(shape) < 2 or not 0 <= row < shape[0]):
            raise InputError(f"a target of shape {shape} has no row {row}; give it more rows")
        if math.prod(shape if row is None else shape[1:]) < needed:
            raise InputError(
                f"a target of shape {shape} is too narrow; a row needs {needed} values"
            )

    def write(self, observation: Any) -> None:
        """Write one observation as the environment gave it."""
        # Pointing anew each time follows a tensor that `share_memory_()` has since moved.
        self._writer.set_target(*self._target)
        if self._blank is not None:  # A user's sensor may write only some of its values.
            self._writer.add_range(self._blank)
        if isinstance(observation, dict) and "action_mask" in observation:
            observation = without_mask(self._space, observation)
        self.sensor.observe(observation)
        self.sensor.write(self._writer)


class WriteObservation(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Writes a Gymnasium environment's observations into `target`, and returns them unchanged.

    Args:
        env: The environment.
        target: A torch tensor, a NumPy array or a list, in shared memory or not.
        row: The row of a batch to write; None if `target` is a single row.
        offset: Where in the row to begin.
        sensor: Makes a `Sensor` from the observation space, in place of the built-in one.
    """

    def __init__(
        self,
        env: gym.Env,
        target: Any,
        row: int | None = None,
        offset: int = 0,
        sensor: SensorFactory | None = None,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self, target=target, row=row, offset=offset, sensor=sensor, _disable_deepcopy=True
        )
        gym.Wrapper.__init__(self, env)
        self._row = RowWriter(env.observation_space, target, row, offset, sensor)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        result = self.env.reset(seed=seed, options=options)
        self._row.write(result[0])
        return result

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        result = self.env.step(action)
        self._row.write(result[0])
        return result


class WriteAECObservation(BaseWrapper):
    """Writes the observation of the agent whose turn it is, after each `reset` and `step`.

    Agent number i of `possible_agents` writes row `row + i`. See `WriteObservation` for the rest.
    """

    def __init__(
        self,
        env: Any,
        target: Any,
        row: int = 0,
        offset: int = 0,
        sensor: SensorFactory | None = None,
    ) -> None:
        super().__init__(env)
        self._rows = _row_for_each_agent(env, target, row, offset, sensor)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.env.reset(seed=seed, options=options)
        self._write()

    def step(self, action: Any) -> None:
        self.env.step(action)
        self._write()

    def _write(self) -> None:
        agent = self.env.agent_selection
        if agent in self.env.agents and (observation := self.env.observe(agent)) is not None:
            self._rows[agent].write(observation)


class WriteParallelObservation(BaseParallelWrapper):
    """Writes every observation that `reset` and `step` return.

    Agent number i of `possible_agents` writes row `row + i`. See `WriteObservation` for the rest.
    """

    def __init__(
        self,
        env: Any,
        target: Any,
        row: int = 0,
        offset: int = 0,
        sensor: SensorFactory | None = None,
    ) -> None:
        super().__init__(env)
        self._rows = _row_for_each_agent(env, target, row, offset, sensor)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        result = self.env.reset(seed=seed, options=options)
        self._write(result[0])
        return result

    def step(self, actions: Mapping[Any, Any]) -> Any:
        result = self.env.step(actions)
        self._write(result[0])
        return result

    def _write(self, observations: Mapping[Any, Any]) -> None:
        for agent, row in self._rows.items():
            if observations.get(agent) is not None:
                row.write(observations[agent])


def _row_for_each_agent(
    env: Any, target: Any, first: int, offset: int, sensor: SensorFactory | None
) -> dict[Any, RowWriter]:
    return {
        agent: RowWriter(env.observation_space(agent), target, row, offset, sensor)
        for row, agent in enumerate(env.possible_agents, first)
    }
