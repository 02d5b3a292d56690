"""The `[learner]` settings that the built-in algorithms have in common."""

from typing import Annotated

from pydantic import Field

from gymleague.nn.optimizers import OptimizerName
from gymleague.settings import Settings, derived, fixed


class LearnerSettings(Settings):
    hidden: list[Annotated[int, Field(ge=1, le=16_384)]] = derived(
        [128, 128], "Widths of the hidden layers.", max_length=32
    )
    frames: int = derived(1, "The number of latest observations stacked as one input.", ge=1, le=32)
    grids: bool = derived(False, "Convolve small grids, stacked images and images in a `Dict`.")
    batch_size: int = derived(256, "Transitions in one gradient step.", ge=1, le=2**18)
    optimizer: OptimizerName = fixed("soap", "`soap`, `adam`, `adamw`, `rmsprop` or `sgd`.")
    learning_rate: float = derived(
        0.002, "The initial learning rate. It decays, except with `learner.mixing`.", gt=0
    )
    gamma: float = derived(0.99, "The discount factor for each decision of a seat.", ge=0, le=1)
