"""DQN's sections of the config."""

from typing import Literal

from gymleague.algorithms.dqn.double_dqn import LossName
from gymleague.algorithms.settings import LearnerSettings
from gymleague.replay.mixin import DrawOrder
from gymleague.settings import Settings, derived, fixed


class DQNSettings(LearnerSettings):
    patterns: int = derived(
        0,
        "Features that each cell of a board looks up from its lines; 8 for boards, 0 for none.",
        ge=0,
        le=64,
        multiple_of=8,
    )
    normalised: bool = derived(False, "Normalise the first dense layer of the built-in network.")
    samples_per_move: float | None = fixed(
        None, "Rows trained on per move. If unset, it follows from the replay ratio.", gt=0, le=1024
    )
    precision: Literal["auto", "fp32", "bf16"] = fixed(
        "auto", "`fp32`, `bf16`, or `auto` for bf16 where this machine and network gain from it."
    )
    loss: LossName = fixed("mse", "`mse`, or `huber` to weigh large errors less.")
    trace: float | None = derived(
        0.6, "λ of the returns that fresh rows are fitted to; `none` for Double DQN's.", ge=0, le=1
    )
    n_step: int = derived(3, "Rewards in a Double DQN target.", ge=1, le=32)
    target_period: int = fixed(10, "Updates between renewals of the target network.", ge=1)
    soft_targets: bool = derived(
        False, "Look ahead to the softmax's mean value, not to the best; on in long board games."
    )
    mixing: bool = derived(
        False, "Learn to play by the softmax, and deliver an average; on for short games of cards."
    )
    epsilon: float = derived(0.05, "The lasting share of random actions.", ge=0, le=1)
    temperature: float = derived(0.05, "Of the softmax that explores, in value units.", ge=0)
    persistence: int = derived(1, "The most steps that a random action is held.", ge=1)

    @property
    def soft(self) -> bool:
        """Whether targets are soft, as those of a learner that mixes always are."""
        return self.soft_targets or self.mixing


class ReplaySettings(Settings):
    capacity: int = derived(65_536, "Rows kept for each learner and group of seats.", ge=1)
    replay_ratio: float = derived(0.75, "The share of a batch that is replayed.", ge=0, le=1)
    learning_starts: int = fixed(0, "Rows gathered before the first update.", ge=0)
    order: DrawOrder = fixed("random", "Replay at `random`, or `shuffled` with no repeats.")


class DQNConfig(Settings):
    learner: DQNSettings = DQNSettings()
    replay: ReplaySettings = ReplaySettings()
