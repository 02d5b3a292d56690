"""Checks that refuse a run that could never fit in memory, or in its budget."""

from gymnasium import spaces

from gymleague.algorithms.parts.sizing import row_bytes
from gymleague.algorithms.task import Plan, Task
from gymleague.errors import InputError
from gymleague.games.spec import GameSpec
from gymleague.parallel.resources import usable_memory
from gymleague.training.setup.config import Config

ROWS_PER_SLOT = 11
"""The fewest rows that a seat in play holds in memory: its current one and a short trajectory."""
MAX_ONE_HOT = 65_536
LEAST_STEPS = 32
"""The fewest batch steps that a budget must allow, since a run can stop only between steps."""
MANY_PYTHON_GAMES, MANY_COMPILED_GAMES = 1_024, 4_096
"""The most parallel games for which a step is short enough for any budget."""


def require_small_spaces(spec: GameSpec) -> None:
    """Refuse a game with so many discrete observations or actions that a network would be vast."""
    for group in spec.groups:
        if group.actions.count > MAX_ONE_HOT:
            raise InputError(
                f"{spec.name} has {group.actions.count:,} actions, and the limit is "
                f"{MAX_ONE_HOT:,}; split the choice into several, as a MultiDiscrete"
            )
        numbered = isinstance(group.observation_space, spaces.Discrete | spaces.MultiDiscrete)
        if numbered and not group.custom_sensor and group.width > MAX_ONE_HOT:
            raise InputError(
                f"{spec.name} has {group.width:,} numbered observations, and the limit is "
                f"{MAX_ONE_HOT:,}; give their parts as a MultiDiscrete or a Box"
            )


def require_time(task: Task, plan: Plan) -> None:
    """Refuse so many games at once that a few steps of them would overrun the budget."""
    many = MANY_COMPILED_GAMES if task.game.compiled else MANY_PYTHON_GAMES
    moves_per_step = task.profile.mean_moves / task.profile.mean_steps
    most = max(many, int(plan.moves / moves_per_step / LEAST_STEPS))
    if (games := task.games_at_once or 0) > most:
        raise InputError(
            f"training.games_at_once={games} leaves this budget fewer than {LEAST_STEPS} steps of "
            f"each game; lower it to {most} or less, or raise the budget"
        )


def require_room(config: Config, plan: Plan, spec: GameSpec, learners: int) -> None:
    """Refuse settings that need more memory than this process may use."""
    slots = config.training.games_at_once * len(spec.agents)
    needs = {key: learners * needed for key, needed in plan.memory.items()}
    needs["training.games_at_once"] = slots * ROWS_PER_SLOT * row_bytes(spec)
    if (needed := sum(needs.values())) > (usable := usable_memory()):
        key = max(needs, key=needs.__getitem__)
        section, name = key.split(".")
        raise InputError(
            f"with {key}={config.model_dump()[section][name]} the run needs {needed / 1e9:,.1f} "
            f"GB, and this process may use {usable / 1e9:,.1f} GB of memory; lower {key}"
        )
