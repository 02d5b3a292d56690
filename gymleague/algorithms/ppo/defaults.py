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
from gymleague.algorithms.task import Plan, Recording, Task

STEPS_PER_EPOCH = 4
SMALL_GAME = 32
"""Values that all seats observe. A wider network would fit the noise of such a game's rollouts."""
FEW_STEPS = 8
"""In a game no longer than this, a continuous value is a bid or a guess rather than steering."""
WIDEST_CENTRAL_VIEW = 512
"""Beyond so many values in all seats' observations, a central critic is too slow to learn."""
LONGEST, LONGEST_WITH_MEMORY = 128, 32
"""Transitions in a trajectory. A memory is trained through one step by step, which takes time."""


def plan(given: PPOConfig, task: Task) -> Plan:
    """The plan of a run, with every setting that the user left out filled in."""
    spec, profile, traits = task.game.spec, task.profile, task.traits
    images = any(group.image for group in spec.groups)
    # One picture does not show which way things move.
    moving = images and not (profile.turn_based or given.learner.memory)
    small = _seen_by_all(task) <= SMALL_GAME
    size = NetworkSize(
        given.learner.given_or("hidden", [128] if images else [64, 64] if small else [128, 128]),
        given.learner.given_or("frames", 2 if moving else 1),
        grids=given.learner.given_or("grids", has_grids(spec, profile.observations)),
    )
    speed = SPEEDS[task.hardware.device.type]
    forward = size.flops(spec) / speed.flops
    # Three passes through each of two networks, and a row's share of a step's fixed cost.
    row_seconds = 6 * forward + speed.seconds_per_update / (256 if traits.python_env else 2048)
    # Each further pass gains much less, so their number grows slowly with the cost of a new move.
    worthwhile = 1.6 * (task.seconds_per_move / row_seconds) ** (1 / 3)
    epochs = given.ppo.given_or(
        "epochs", power_of_two(worthwhile, 4 if traits.python_env else 2, 8)
    )
    per_move = (task.seconds_per_move + forward) / task.hardware.actors + epochs * row_seconds
    moves = min((task.seconds or math.inf) / per_move, task.moves or math.inf)
    # A longer run can afford both more updates and less noise in each.
    rollout = given.ppo.given_or("rollout", power_of_two(2 * math.sqrt(moves), 64, 16_384))
    learner = given.learner.completed(
        **{"hidden": size.hidden, "frames": size.frames, "grids": size.grids, **_horizon(task)},
        batch_size=int(clip(rollout / STEPS_PER_EPOCH, 32, 2048)),
        learning_rate=0.001 if images else 0.002,
    )
    ppo = given.ppo.completed(
        rollout=rollout,
        epochs=epochs,
        entropy=0.05 if traits.hidden_information else 0.01,
        critic="seats" if _wants_central_critic(task) else "own",
        play="sample" if _habits_are_exploitable(task) else "best",
    )
    actors, seats = task.hardware.actors, profile.mean_moves / profile.mean_steps
    # Each game should add a long stretch to a rollout, and yet the network wants a batch.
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
        memory={"ppo.rollout": rollout * (row * (2 + size.frames) + 8 * learner.memory)}
        | size.memory(spec, learner.batch_size, row),
    )


def _horizon(task: Task) -> dict[str, Any]:
    if task.traits.decided_at_the_end:  # Only the result counts.
        return {"gamma": 0.997, "trace": 0.9}
    return {"gamma": 0.95, "trace": 0.7} if task.traits.short else {"gamma": 0.995, "trace": 0.95}


def _habits_are_exploitable(task: Task) -> bool:
    """Rivals can answer a fixed choice that they cannot see coming. But a continuous value in a
    long game steers: its spread is only there to explore, and as a player's it is just clumsy."""
    profile, groups = task.profile, task.game.spec.groups
    chooses = any(group.actions.choices for group in groups) or profile.mean_steps <= FEW_STEPS
    return chooses and len(profile.sides) > 1 and not task.traits.perfect_information


def _wants_central_critic(task: Task) -> bool:
    """A team's reward depends on what the mates see, which a seat's own critic can only guess."""
    teams = max(map(len, task.profile.sides)) > 1
    return teams and _seen_by_all(task) <= WIDEST_CENTRAL_VIEW and not task.network


def _seen_by_all(task: Task) -> int:
    return sum(group.width * len(group.seats) for group in task.game.spec.groups)
