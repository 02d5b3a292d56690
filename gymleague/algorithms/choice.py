"""Which of the built-in algorithms a run gets when none is named."""

from collections.abc import Collection

from gymleague.algorithms.task import Task


def choose_algorithm(task: Task, possible: Collection[str]) -> tuple[str, str]:
    """Return the name of one of the `possible` algorithms, and the reason for choosing it."""
    spec = task.game.spec
    if len(possible) == 1:
        return min(possible), "only it takes all the settings that were given"
    if not spec.numbered:
        return "ppo", "the actions are continuous or too many to number"
    if task.network or spec.action_bins:
        return "dqn", f"{'--network' if task.network else 'game.action_bins'} was given"
    if len(task.profile.sides) > 1:
        return "dqn", "this is a contest with numbered actions"
    images = any(group.image or group.grids for group in spec.groups)
    if task.traits.cooperative and not (task.profile.turn_based or images):
        return "ppo", "the seats are one team that acts at once, and sees no grid"
    return "dqn", "the actions are numbered, and replay makes the most of each move"
