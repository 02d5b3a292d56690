"""When DQN learns a softmax in place of a best action, and its settings then."""

from typing import Any

from gymleague.algorithms.parts.sizing import clip
from gymleague.algorithms.task import Task

FEW_DECISIONS, FEW_SITUATIONS = 6, 64
AVERAGE_WEIGHTS = 2**23
"""In all the snapshots that are averaged, which keeps the player's file to some tens of MB."""


def should_mix(task: Task) -> bool:
    """In a short game of cards, being predictable costs most; in a long one it is weak play. With
    few situations or no chance, a league can solve for a better mixture than an average is."""
    traits, profile = task.traits, task.profile
    cards = traits.hidden_information and traits.decided_at_the_end and profile.chance
    if not (cards and task.may_average and task.decisions <= FEW_DECISIONS):
        return False
    situations = sum(len({row.tobytes() for row in seen}) for seen in profile.observations)
    return situations > FEW_SITUATIONS


def mixing_settings(moves: float, batch_size: int, task: Task) -> dict[str, Any]:
    """For a run of so many `moves`."""
    decisions = max(task.decisions, 2)
    return {
        "mixing": True,
        "gamma": 1,
        # A best response seeks out rare turns of a game, so most games should stray once.
        "epsilon": round(0.8 / decisions, 3),
        # The more moves there are to tell values apart, the colder the softmax can end.
        "temperature": round(min(2.5 / moves**0.25, 0.12) / decisions, 4),
        # Noise in the values heats it too.
        "learning_rate": round(min(2e-3 * batch_size / moves**0.5, 4e-3), 6),
    }


def snapshots_to_average(weights: int) -> int:
    """Of networks with so many `weights`."""
    return int(clip(AVERAGE_WEIGHTS / weights, 20, 256))
