"""The settings of PPO that change as a run goes on."""

import math
from typing import NamedTuple

from gymleague.algorithms.ppo.settings import PPOConfig
from gymleague.algorithms.task import Progress

FINAL_RATE_FRACTION = 0.03
"""The fraction of the initial learning rate to which it decays."""
MIN_STD_RANGE = (0.5, 0.1)
"""The initial and final floor on the Gaussian's standard deviation, which keeps it exploring."""


class Annealed(NamedTuple):
    """The values of PPO's annealed settings for one update."""

    learning_rate: float
    entropy: float
    min_log_std: float


def annealed_at(config: PPOConfig, progress: Progress) -> Annealed:
    """Return the annealed settings at this point of the run. Each decays linearly."""
    left = max(1 - progress.schedule, FINAL_RATE_FRACTION)
    # The entropy bonus decays if the delivered player will act greedily.
    entropy = config.ppo.entropy * (left if config.ppo.play == "best" else 1)
    initial, final = MIN_STD_RANGE
    return Annealed(
        learning_rate=config.learner.learning_rate * left,
        entropy=entropy,
        min_log_std=math.log(final + (initial - final) * left),
    )
