"""A game that needs memory: the last of four moves must repeat what the first step showed."""

from typing import Any

import gymnasium
import numpy as np

STEPS = 4


class Cue(gymnasium.Env):
    """The right move pays 1, so a player without memory gets 0.5. It sees the cue and the time."""

    observation_space = gymnasium.spaces.Box(-1, 1, (2,))
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self.time, self.cue = 0, int(self.np_random.integers(2))
        return np.array([2 * self.cue - 1, 0], np.float32), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        self.time += 1
        over = self.time == STEPS
        seen = np.array([0, self.time / STEPS], np.float32)
        return seen, float(over and action == self.cue), over, False, {}
