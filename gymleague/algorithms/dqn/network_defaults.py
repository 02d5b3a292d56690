"""Which built-in network DQN gets, and how large it is."""

import math
from typing import Any

from gymleague.algorithms.dqn.settings import DQNSettings
from gymleague.algorithms.parts.sizing import SPEEDS, NetworkSize, has_grids
from gymleague.algorithms.task import Task
from gymleague.errors import InputError
from gymleague.games.board.layout import BoardLayout
from gymleague.games.board.stones import find_stones
from gymleague.nn.patterns import holds_board

SMALL_GAME = 48
"""The most observed values plus actions in a small game. There a larger network only costs time."""
LONG_RUN_SECONDS, LONG_RUN_MOVES = 600, 6e7
"""The budget from which a run gets a larger network, which then repays its slower moves."""
MOST_CELLS_FOR_PATTERNS = 64
"""The largest board of stones that gets line patterns, whose lines then span most of it."""
PATTERN_SECONDS = 240
"""The budget from which a residual network beats line patterns, which level off early."""
TOWERS = {(32, 2): 0, (32, 4): 1.5e5, (32, 7): 1.5e6, (64, 6): 4e6, (64, 10): 1.2e7}
"""The channels and layers of residual networks, each with the moves that it takes to pay."""


def choose_network(given: DQNSettings, task: Task) -> NetworkSize:
    """Return the settings of the network, with a default for each that the user left out."""
    groups, profile = task.game.spec.groups, task.profile
    stones = all(map(holds_board, (group.sensor for group in groups), profile.observations))
    coded = coded_stones(task) is not None
    stones |= coded
    grids = given.given_or("grids", has_grids(task.game.spec, profile.observations))
    grids &= not coded or "grids" in given.model_fields_set or "hidden" in given.model_fields_set
    if tower := _tower(given, task, only_stones=stones and not grids):
        return tower
    grids = grids and not task.network and any(group.grids for group in groups)
    image_grids = [grid for group in groups for grid in group.grids if grids and grid.is_image]
    still = any(group.image for group in groups) or any(grid.stack == 1 for grid in image_grids)
    images = still or bool(image_grids)
    small = max(group.width + group.actions.count for group in groups) <= SMALL_GAME
    moving = not profile.turn_based and profile.mean_steps > 1
    # A single image does not show velocities.
    frames = given.given_or("frames", 2 if still and moving else 1)
    allowed = stones and frames == 1 and not task.network
    shaped = "hidden" in given.model_fields_set  # Whoever sets the widths expects a plain network.
    wanted = allowed and task.traits.perfect_information and not (small or shaped or grids)
    if (patterns := given.given_or("patterns", 8 if wanted else 0)) and not allowed:
        raise InputError(
            "learner.patterns needs a board with two kinds of stone and at most one on a "
            "cell, one frame and the built-in network; leave it out"
        )
    long_run = (task.seconds or 0) >= LONG_RUN_SECONDS or (task.moves or 0) >= LONG_RUN_MOVES
    gpu = task.hardware.device.type == "cuda"
    if patterns:  # The table of patterns holds most of what is learned.
        hidden = [128, 64, 64] if long_run or gpu else [64, 64]
    else:  # For images the convolutions do the work. Width is nearly free on a GPU.
        width = 128 if small else 512 if gpu else 256 if long_run else 128
        hidden = [width] * (1 if images else 2)
    return NetworkSize(given.given_or("hidden", hidden), frames, patterns, grids)


def coded_stones(task: Task) -> dict[str, Any] | None:
    """Return the stones of a board that is not observed as two planes at the end, if it has any."""
    sensor, observations = task.game.spec.groups[0].sensor, task.profile.observations[0]
    if task.layout is None or holds_board(sensor, observations):
        return None
    return find_stones(task.layout, observations)


def _tower(given: DQNSettings, task: Task, only_stones: bool) -> NetworkSize | None:
    """Return the size of the residual network for a board, or None where another one is used."""
    group = task.game.spec.groups[0]
    others = given.given_or("patterns", 0) or given.given_or("frames", 1) > 1 or task.network
    # Whoever sets the widths or the grids expects a plain network.
    plain = given.model_fields_set & {"hidden", "grids", "patterns"}
    lines = only_stones and task.layout and (coded_stones(task) or len(task.layout.sources) == 2)
    lines = lines and task.layout and _suits_patterns(task.layout, group.actions.count)
    lines = lines and (task.seconds or 0) < PATTERN_SECONDS
    wanted = task.layout and not (others or plain or lines)
    if not given.given_or("channels", wanted and group.width + group.actions.count > SMALL_GAME):
        return None
    if others or not task.layout:
        raise InputError(
            "learner.channels needs a board (see `gymleague check`), one frame, no patterns and "
            'the built-in network; leave it out, or declare metadata["board"]'
        )
    sizes = [NetworkSize([64], 1, 0, False, *size) for size in TOWERS]
    paying = (
        size for size in sizes[::-1] if _moves(size, task) >= TOWERS[size.channels, size.layers]
    )
    chosen = next(paying)._asdict()
    return NetworkSize(
        **chosen
        | {key: given.given_or(key, chosen[key]) for key in ("hidden", "channels", "layers")}
    )


def _suits_patterns(layout: BoardLayout, actions: int) -> bool:
    """Return whether a board of stones is small, and has no moves from cell to cell."""
    cells = layout.grid.cells
    return cells <= MOST_CELLS_FOR_PATTERNS and actions <= 2 * cells


def _moves(size: NetworkSize, task: Task) -> float:
    """Return roughly how many moves the budget buys with this network, at four passes a move."""
    passes = 4 * size.flops(task) / SPEEDS[task.hardware.device.type].flops
    seconds = (task.seconds_per_move + passes) / min(task.hardware.actors, 2)
    return min(task.moves or math.inf, (task.seconds or math.inf) / seconds)
