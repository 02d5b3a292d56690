"""A Gymnasium wrapper that records what happens into a mix-in buffer."""

import math
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from gymleague.games.spec import SensorFactory, space_without_mask
from gymleague.gym.wrappers.tensors import RowWriter
from gymleague.observation.sensors import sensor_for
from gymleague.replay.batches import DEFAULT_POLICY_ID, MultiAgentBatch, SampleBatch
from gymleague.replay.mixin import MultiAgentMixInReplayBuffer


class RecordTransitions(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Adds each transition to `buffer` under `policy_id`, in the columns that `DoubleDQN` reads.

    `state` and `next_state` are the sensor's flat rows. `action` is as given, but counts from 0 in
    a `Discrete` space, which also gives `next_mask`. `done` is `terminated` or truncated. `t` is
    the step within the episode, and `episode` counts episodes. `reward` is float32.

    A buffer of timesteps gets each step at once. Any other gets an episode when it ends, or at
    the `reset` or `close` that cuts it short.
    """

    def __init__(
        self,
        env: gym.Env,
        buffer: MultiAgentMixInReplayBuffer,
        policy_id: str = DEFAULT_POLICY_ID,
        sensor: SensorFactory | None = None,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self, buffer=buffer, policy_id=policy_id, sensor=sensor, _disable_deepcopy=True
        )
        gym.Wrapper.__init__(self, env)
        self.buffer, self.policy_id = buffer, policy_id
        layout = (sensor or sensor_for)(space_without_mask(env.observation_space))
        self._latest = np.zeros(math.prod(layout.shape), layout.dtype)  # [D]
        self._row = RowWriter(env.observation_space, self._latest, None, sensor=sensor)
        self._held: list[dict[str, Any]] = []
        self._episode, self._t = -1, 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._flush()
        result = self.env.reset(seed=seed, options=options)
        self._row.write(result[0])
        self._episode, self._t = self._episode + 1, 0
        return result

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        space = self.action_space
        row: dict[str, Any] = {"state": self._latest.copy()}
        if isinstance(space, gym.spaces.Discrete):
            row["action"] = np.int64(np.asarray(action).item() - int(space.start))
        elif space.shape is None:
            row["action"] = gym.spaces.flatten(space, action)
        else:
            row["action"] = np.array(action, space.dtype)
        observation, reward, terminated, truncated, info = result = self.env.step(action)
        self._row.write(observation)
        if isinstance(space, gym.spaces.Discrete):
            inside = isinstance(observation, dict) and "action_mask" in observation
            mask = (observation if inside else info).get("action_mask")
            row["next_mask"] = np.ones(space.n, np.bool_) if mask is None else np.array(mask, bool)
        row.update(
            reward=np.float32(float(reward)),
            next_state=self._latest.copy(),
            terminated=bool(terminated),
            done=bool(terminated or truncated),
            t=self._t,
            episode=self._episode,
        )
        self._held.append(row)
        self._t += 1
        if row["done"] or self.buffer.storage_unit == "timesteps":
            self._flush()
        return result

    def close(self) -> None:
        self._flush()
        super().close()

    def _flush(self) -> None:
        if rows := self._held:
            self._held = []
            columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
            self.buffer.add(MultiAgentBatch({self.policy_id: SampleBatch(columns, [len(rows)])}))
