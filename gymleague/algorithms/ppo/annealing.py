"""The settings of PPO that change as a run goes on."""

import math
from typing import NamedTuple

from gymleague.algorithms.ppo.settings import PPOConfig
from gymleague.algorithms.task import Progress

FINAL_RATE_FRACTION = 0.03
"""The learning rate decays to this share of its first value."""
MIN_STD_RANGE = (0.5, 0.1)
"""Of continuous values, at the start and the end. Left free, they stop exploring too soon."""


class Annealed(NamedTuple):
    """Their values for one update."""

    learning_rate: float
    entropy: float
    min_log_std: float


def annealed_at(config: PPOConfig, progress: Progress) -> Annealed:
    """Each falls as the run goes on."""
    left = max(1 - progress.schedule, FINAL_RATE_FRACTION)
    # A player that will take its best action should end up trained on nearly that alone.
    entropy = config.ppo.entropy * (left if config.ppo.play == "best" else 1)
    initial, final = MIN_STD_RANGE
    return Annealed(
        learning_rate=config.learner.learning_rate * left,
        entropy=entropy,
        min_log_std=math.log(final + (initial - final) * left),
    )
