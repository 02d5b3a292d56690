"""When DQN learns a stochastic softmax policy instead of a greedy one, and its settings then."""

from typing import Any

from gymleague.algorithms.parts.sizing import clip
from gymleague.algorithms.task import Task

FEW_DECISIONS, FEW_SITUATIONS = 6, 64
AVERAGE_WEIGHTS = 2**23
"""The cap on the total weights of all averaged snapshots, which keeps a player to tens of MB."""


def should_mix(task: Task) -> bool:
    """Return whether to turn on `learner.mixing`: in short card games, where predictability costs
    most. With few information states or no chance, a solved mixture is better than an average."""
    traits, profile = task.traits, task.profile
    cards = traits.hidden_information and traits.decided_at_the_end and profile.chance
    if not (cards and task.may_average and task.decisions <= FEW_DECISIONS):
        return False
    situations = sum(len({row.tobytes() for row in seen}) for seen in profile.observations)
    return situations > FEW_SITUATIONS


def mixing_settings(moves: float, batch_size: int, task: Task) -> dict[str, Any]:
    """Return the defaults that apply with `learner.mixing`, in a run of `moves` moves."""
    decisions = max(task.decisions, 2)
    return {
        "mixing": True,
        "gamma": 1,
        # A best response seeks out rare states, so most games should hold one random action.
        "epsilon": round(0.8 / decisions, 3),
        # More moves give more precise values, which allows a lower final temperature.
        "temperature": round(min(2.5 / moves**0.25, 0.12) / decisions, 4),
        # Noise in the values acts as extra temperature, so a longer run takes smaller steps.
        "learning_rate": round(min(2e-3 * batch_size / moves**0.5, 4e-3), 6),
    }


def snapshots_to_average(weights: int) -> int:
    """Return how many snapshots to average, given the number of `weights` in one."""
    return int(clip(AVERAGE_WEIGHTS / weights, 20, 256))
