"""PPO's settings, from a game's traits, its speed and the budget."""

import math
from typing import Any

from gymleague.algorithms.parts.sizing import (
    SPEEDS,
    NetworkSize,
    clip,
    has_grids,
    power_of_two,
    row_bytes,
)
from gymleague.algorithms.ppo.settings import PPOConfig
from gymleague.algorithms.task import TEMPERATURES, Plan, Recording, Task
from gymleague.games.inspection.traits import SHORT_GAME

MINIBATCHES_PER_EPOCH = 4
SMALL_GAME = 32
"""The most values, over all seats, in a small game. There a wide network would only fit noise."""
WIDEST_CENTRAL_VIEW = 512
"""The most values, over all seats, for a central critic. A wider one learns too slowly."""
LONGEST, LONGEST_WITH_MEMORY = 128, 32
"""The most transitions in a trajectory. Fewer with memory, as recurrent steps are sequential."""


def plan(given: PPOConfig, task: Task) -> Plan:
    """Return PPO's plan for a run, with a default for every setting that the user left out."""
    spec, profile, traits = task.game.spec, task.profile, task.traits
    images = any(group.image for group in spec.groups)
    # A single image does not show velocities, but a game of one step has no second.
    moving = images and profile.mean_steps > 1 and not (profile.turn_based or given.learner.memory)
    small = _seen_by_all(task) <= SMALL_GAME
    size = NetworkSize(
        given.learner.given_or("hidden", [128] if images else [64, 64] if small else [128, 128]),
        given.learner.given_or("frames", 2 if moving else 1),
        grids=given.learner.given_or("grids", has_grids(spec, profile.observations)),
    )
    speed = SPEEDS[task.hardware.device.type]
    forward = size.flops(task) / speed.flops
    # Three passes through each of two networks, and a row's share of a step's fixed cost.
    row_seconds = 6 * forward + speed.seconds_per_update / (256 if traits.python_env else 2048)
    # Each further pass gains much less, so their number grows slowly with the cost of a new move.
    worthwhile = 1.6 * (task.seconds_per_move / row_seconds) ** (1 / 3)
    fewest = 4 if traits.python_env and not (images and task.seconds) else 2
    epochs = given.ppo.given_or("epochs", power_of_two(worthwhile, fewest, 8))
    per_move = (task.seconds_per_move + forward) / task.hardware.actors + epochs * row_seconds
    moves = min((task.seconds or math.inf) / per_move, task.moves or math.inf)
    # A longer run can afford both more updates and less noise in each.
    # Teammates share one reward, so their moves say less each.
    wanted = 2 * math.sqrt(moves * min(max(map(len, profile.sides)), 4))
    rollout = given.ppo.given_or("rollout", power_of_two(wanted, 64, 16_384))
    learner = given.learner.completed(
        **{"hidden": size.hidden, "frames": size.frames, "grids": size.grids, **_horizon(task)},
        batch_size=int(clip(rollout / MINIBATCHES_PER_EPOCH, 32, 2048)),
        learning_rate=0.001 if images else 0.002,
    )
    # Rivals can exploit a habit, unless nothing is hidden or noise would only make it clumsy.
    samples = len(profile.sides) > 1
    samples &= not (traits.perfect_information or traits.contest_of_control)
    ppo = given.ppo.completed(
        rollout=rollout,
        epochs=epochs,
        entropy=0.05 if traits.hidden_information else 0.03 if traits.cooperative else 0.01,
        critic="seats" if _wants_central_critic(task) else "own",
        play="sample" if samples else "best",
    )
    actors, seats = task.hardware.actors, profile.mean_moves / profile.mean_steps
    # Fewer games give longer trajectories in a rollout; more give larger inference batches.
    games = rollout / actors / seats / clip(profile.mean_steps, 8, 64)
    row = row_bytes(spec, subsampled=not task.network)
    return Plan(
        config=PPOConfig(learner=learner, ppo=ppo),
        moves=moves,
        updates=moves * epochs / learner.batch_size,
        games_at_once=task.games_at_once
        or power_of_two(games, 4, 64 if traits.python_env else 2048),
        batch_size=learner.batch_size,
        rollout_moves=rollout / actors,
        gamma=learner.gamma,
        opening=min(3 * profile.opening, int(profile.mean_steps / 3)),
        recording=Recording(
            longest=LONGEST_WITH_MEMORY if learner.memory else LONGEST,
            flush_rows=math.ceil(rollout / actors),
            team_discount=learner.gamma,
            central=None if ppo.critic == "own" else ppo.critic,
            checked=False,
        ),
        temperature=TEMPERATURES[-1] * (len(profile.sides) == 1),
        memory={"ppo.rollout": rollout * (row * (2 + size.frames) + 8 * learner.memory)}
        | size.memory(spec, learner.batch_size, row),
    )


def _horizon(task: Task) -> dict[str, Any]:
    if task.traits.decided_at_the_end:  # Only the result counts.
        return {"gamma": 0.997, "trace": 0.9}
    # In a game of fixed length that pays as it goes, looking far ahead only adds noise.
    paced = task.traits.fixed_length and task.profile.dense_rewards
    paced &= task.decisions <= SHORT_GAME or not task.traits.cooperative  # Teamwork pays late.
    steps = clip(task.decisions, 25, 500) if paced else 500
    return {"gamma": round(1 - 2.5 / steps, 3), "trace": round(clip(1 - 15 / steps, 0.7, 0.95), 2)}


def _wants_central_critic(task: Task) -> bool:
    """Return whether to use a central critic: a team's reward depends on what teammates see."""
    teams = max(map(len, task.profile.sides)) > 1
    return teams and _seen_by_all(task) <= WIDEST_CENTRAL_VIEW and not task.network


def _seen_by_all(task: Task) -> int:
    return sum(group.width * len(group.seats) for group in task.game.spec.groups)
