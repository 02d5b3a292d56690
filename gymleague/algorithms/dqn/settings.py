"""DQN's sections of the config."""

from typing import Literal

from gymleague.algorithms.dqn.double_dqn import LossName
from gymleague.algorithms.settings import LearnerSettings
from gymleague.replay.mixin import DrawOrder
from gymleague.settings import Settings, derived, fixed


class DQNSettings(LearnerSettings):
    patterns: int = derived(
        0,
        "Features that each board cell looks up from the lines through it; 0 turns this off.",
        ge=0,
        le=64,
        multiple_of=8,
    )
    channels: int = derived(
        0, "Channels of the residual network for boards; 0 turns that network off.", ge=0, le=512
    )
    layers: int = derived(0, "Residual convolutions in that network, after its first.", ge=0, le=64)
    foresight: float = derived(
        0.0, "The weight of that network's loss in predicting later boards; 0 turns it off.", ge=0
    )
    normalised: bool = fixed(True, "Apply layer normalisation after the first dense layer.")
    samples_per_move: float | None = fixed(
        None, "Transitions trained on per move; if unset, the replay ratio decides.", gt=0, le=1024
    )
    precision: Literal["auto", "fp32", "bf16"] = fixed(
        "auto", "`fp32`, `bf16`, or `auto` for bf16 where this machine and network gain from it."
    )
    loss: LossName = fixed("mse", "`mse`, or `huber` to weigh large errors less.")
    trace: float | None = derived(
        0.8, "The λ of fresh transitions' λ-returns; `none` for Double DQN targets.", ge=0, le=1
    )
    n_step: int = derived(5, "The number of rewards in a Double DQN target.", ge=1, le=32)
    target_period: int = fixed(10, "The number of updates between target network syncs.", ge=1)
    soft_targets: bool = derived(
        False, "Bootstrap from the softmax's expected value, not the max; on in board games."
    )
    zero_sum_targets: bool = derived(
        False, "Bootstrap from the next mover's value; on where rivals take turns and hide nothing."
    )
    mixing: bool = derived(
        False, "Learn a softmax policy and deliver the snapshots' average; on in short card games."
    )
    epsilon: float = derived(0.05, "The final probability of a random action.", ge=0, le=1)
    temperature: float = derived(0.05, "The temperature of softmax exploration.", ge=0)
    gap_share: float = derived(
        0.2, "Caps that temperature at this share of the mean action gap; 0 for no cap.", ge=0
    )
    persistence: int = derived(1, "The most steps for which a random action is repeated.", ge=1)

    @property
    def soft(self) -> bool:
        """Whether targets use the softmax's expected value, as they always do with `mixing`."""
        return self.soft_targets or self.mixing


class ReplaySettings(Settings):
    capacity: int = derived(65_536, "Transitions kept for each learner and group of seats.", ge=1)
    replay_ratio: float = derived(0.75, "The share of a batch that is replayed.", ge=0, le=1)
    learning_starts: int = fixed(0, "Transitions collected before the first update.", ge=0)
    order: DrawOrder = fixed("random", "Replay at `random`, or `shuffled` with no repeats.")


class DQNConfig(Settings):
    learner: DQNSettings = DQNSettings()
    replay: ReplaySettings = ReplaySettings()
