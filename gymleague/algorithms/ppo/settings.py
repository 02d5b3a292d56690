"""PPO's sections of the config."""

from typing import Literal

from gymleague.algorithms.settings import LearnerSettings
from gymleague.settings import Settings, derived, fixed


class ActorCriticSettings(LearnerSettings):
    memory: int = fixed(0, "The size of each seat's GRU state; 0 for no memory.", ge=0, le=2048)
    trace: float = derived(0.95, "The λ of GAE, for advantages and value targets.", ge=0, le=1)


class PPOSettings(Settings):
    rollout: int = derived(1024, "The number of new transitions in each update.", ge=1, le=2**22)
    epochs: int = derived(4, "The number of passes over each rollout.", ge=1, le=256)
    clip: float = fixed(0.2, "The clip range of the probability ratio, PPO's ε.", gt=0)
    entropy: float = derived(0.01, "The entropy coefficient, for discrete actions.", ge=0)
    critic: Literal["own", "seats", "state"] = derived(
        "own", "What the critic sees: its `own` seat, all `seats`, or the game's `state` too."
    )
    play: Literal["best", "sample"] = derived(
        "best", "Whether the trained player takes its `best` action, or draws a `sample`."
    )


class PPOConfig(Settings):
    learner: ActorCriticSettings = ActorCriticSettings()
    ppo: PPOSettings = PPOSettings()
