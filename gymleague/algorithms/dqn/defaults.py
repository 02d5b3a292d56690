"""DQN's settings, from a game's traits, its speed and the budget.

`plan` reads in the order in which the choices depend on each other: the network, the pace of
learning, the targets and exploration, and last the size of replay.
"""

import math
from typing import Any, NamedTuple

from gymleague.algorithms.dqn.mixing import (
    FEW_DECISIONS,
    mixing_settings,
    should_mix,
    snapshots_to_average,
)
from gymleague.algorithms.dqn.network_defaults import choose_network
from gymleague.algorithms.dqn.settings import DQNConfig, DQNSettings
from gymleague.algorithms.parts.sizing import (
    SPEEDS,
    NetworkSize,
    clip,
    power_of_two,
    row_bytes,
)
from gymleague.algorithms.task import TEMPERATURES, Plan, Recording, Task
from gymleague.algorithms.trajectories import LONGEST_TRAJECTORY
from gymleague.errors import InputError
from gymleague.games.inspection.traits import SHORT_GAME
from gymleague.nn.inference import bf16_helps

LEAST_FLOPS_FOR_BF16 = 5e4
"""The smallest forward pass that uses bfloat16. Below it, conversion costs what bfloat16 saves."""
MOST_REPLAY_BYTES = 2**29
"""The cap on the replay buffer's default size, so it fits a laptop and checkpoints stay quick."""
UPDATES_PER_ROLLOUT = 8
"""The approximate number of updates by which a worker's weights may lag behind the learner's."""


class Pace(NamedTuple):
    """The settings that divide a run's budget between playing and learning."""

    replay_ratio: float
    moves: float
    batch_size: int
    games_at_once: int


def plan(given: DQNConfig, task: Task) -> Plan:
    """Return DQN's plan for a run, with a default for every setting that the user left out."""
    mixing = given.learner.given_or("mixing", should_mix(task))
    size = choose_network(given.learner, task)
    zero_sum = _zero_sum_targets(given.learner, size, task) and not mixing
    precision = _precision(given.learner, size, task)
    pace = _pace(given, size, precision == "bf16", task)
    tuning = _tuning(size, pace, zero_sum, task)
    tuning |= mixing_settings(pace.moves, pace.batch_size, task) if mixing else {}
    if "temperature" in given.learner.model_fields_set | tuning.keys():
        tuning["gap_share"] = 0.0
    learner = given.learner.completed(**size._asdict(), batch_size=pace.batch_size, **tuning)
    learner = learner.model_copy(update={"precision": precision})
    if pace.replay_ratio == 1 and not learner.samples_per_move:
        # With no fresh rows to wait for, something else must set the pace.
        learner = learner.model_copy(update={"samples_per_move": 4.0})
    fresh_rows = pace.batch_size * max(1 - pace.replay_ratio, 1 / 8)
    updates = pace.moves / max(1 - pace.replay_ratio, 1 / 8) / pace.batch_size
    row = row_bytes(task.game.spec, subsampled=not task.network)
    capacity = _capacity(pace, task.phase_moves(pace.moves, updates), row, task)
    replay = given.replay.completed(replay_ratio=pace.replay_ratio, capacity=capacity)
    weights = sum(map(size.weights, task.game.spec.groups))
    as_rival = {"epsilon": 0} if mixing else None
    return Plan(
        config=DQNConfig(learner=learner, replay=replay),
        moves=pace.moves,
        updates=updates,
        games_at_once=pace.games_at_once,
        batch_size=pace.batch_size,
        rollout_moves=min(UPDATES_PER_ROLLOUT * fresh_rows, replay.capacity / 4),
        gamma=learner.gamma,
        opening=_opening(size, task),
        recording=Recording(
            held_out=True, checked=False, whole_games=learner.zero_sum_targets, as_rival=as_rival
        ),
        averaged=snapshots_to_average(weights) if mixing else 0,
        overlap=True,
        temperature=learner.temperature * (learner.soft and learner.temperature == TEMPERATURES[0]),
        memory={"replay.capacity": replay.capacity * row}
        | size.memory(task.game.spec, pace.batch_size, row),
    )


def _zero_sum_targets(given: DQNSettings, size: NetworkSize, task: Task) -> bool:
    spec, profile = task.game.spec, task.profile
    possible = profile.turn_based and len(profile.sides) > 1 and len(spec.groups) == 1
    possible &= size.frames == given.given_or("persistence", 1) == given.given_or("n_step", 1) == 1
    suitable = task.traits.perfect_information and task.traits.strictly_competitive
    wanted = given.given_or("zero_sum_targets", possible and suitable and not task.best_responses)
    if wanted and not possible:
        raise InputError(
            "learner.zero_sum_targets needs rivals with equal spaces who take turns, and 1 for "
            "learner.frames, learner.n_step and learner.persistence; leave it out"
        )
    return wanted


def _precision(given: DQNSettings, size: NetworkSize, task: Task) -> str:
    if given.precision != "auto":
        return given.precision
    large = size.flops(task) > LEAST_FLOPS_FOR_BF16
    faster = large and bf16_helps(task.hardware.device, may_measure=task.seconds is not None)
    return "bf16" if faster else "fp32"


def _pace(given: DQNConfig, size: NetworkSize, bf16: bool, task: Task) -> Pace:
    """Choose a pace that spends as long on learning as on playing, or longer if moves are few."""
    speed, actors = SPEEDS[task.hardware.device.type], task.hardware.actors
    profile, playing = task.profile, task.seconds_per_move
    forward = size.flops(task) / speed.flops / (2 if bf16 else 1)
    # A budget of moves alone buys about a million rows of training, unless the network is costly.
    scarcity = 1e6 / task.moves if task.moves and forward < 1e-5 else 0
    # Old rows come from old opponents, which mislead most where information is hidden.
    power = 1 if len(profile.sides) == 1 else 1 / 2
    most_reuse = 2 if task.traits.hidden_information else 8
    per_move, batch = given.learner.samples_per_move, speed.batch
    for _ in range(3):  # The batch size and the cost of a row depend on each other, so iterate.
        # A row costs two passes for its target, three to fit it, and its share of an update.
        row = 5 * forward + speed.seconds_per_update / batch
        affordable = max(playing / actors / row, scarcity)
        affordable /= 3 if size.channels else 1  # It gains far less from old rows than from new.
        reuse = per_move or clip(affordable**power, 16 / 15, most_reuse)
        ratio = given.replay.given_or("replay_ratio", math.floor(max(1 - 1 / reuse, 0) * 16) / 16)
        reuse = per_move or (4.0 if ratio == 1 else 1 / (1 - ratio))
        by_time = (task.seconds or math.inf) / ((playing + forward) / actors + reuse * row)
        moves = min(by_time, task.moves or math.inf)
        # A longer run can afford both more updates and less noise in each. A board's rows say
        # little each, since a whole game of them shares one result.
        wanted = (moves * reuse) ** (2 / 3) / (16 if task.traits.perfect_information else 32)
        wanted /= 1.5 if size.channels else 1  # Convolutions learn from each of its cells.
        batch = given.learner.given_or("batch_size", power_of_two(wanted, 32, speed.batch))
    seats = profile.mean_moves / profile.mean_steps
    # A step fills two batches at most, and takes at most 20 ms.
    most = min(2 * batch, 2e-2 / playing) / seats
    # Each parallel game should finish 32 episodes and 256 steps, or too few would end. A game of
    # one side needs more steps, since its episodes grow longer as it is learned.
    steps = 256 if len(profile.sides) > 1 else 1024
    each = min(moves / profile.mean_moves / 32, moves / seats / steps) / actors
    if size.channels:  # Each call of this network costs as much as some thirty rows do.
        each = max(each, min(moves / profile.mean_moves / 8 / actors, 128))
    limit = 512 if task.traits.python_env else 2 * speed.batch
    return Pace(ratio, moves, batch, task.games_at_once or power_of_two(min(most, each), 4, limit))


def _tuning(size: NetworkSize, pace: Pace, zero_sum: bool, task: Task) -> dict[str, Any]:
    """Return the defaults for the learning rate, the targets and exploration."""
    profile, traits = task.profile, task.traits
    rate = 4e-3 * (pace.batch_size / 1024) ** 0.5  # Gradient noise falls as 1 / sqrt(batch size).
    short = traits.fixed_length and task.decisions <= SHORT_GAME
    tuning: dict[str, Any] = {
        "gamma": 0.95 if short or profile.mean_steps <= 4 else 0.99,
        "zero_sum_targets": zero_sum,
        # Independent random actions cancel out in control tasks (Dabney et al. 2021).
        "persistence": 64 if traits.steering else 1,
    }
    if traits.decided_at_the_end or traits.perfect_information:
        # A whole game is discounted by about a tenth, so that a quick win is a little better.
        tuning["gamma"] = round(1 - 0.2 / max(profile.mean_moves, 20), 4)
        tuning["n_step"] = 1
        if task.decisions <= FEW_DECISIONS:  # Action gaps are wide, or vanish at an equilibrium.
            tuning |= {"temperature": 0.1, "trace": 0.5}
        elif traits.perfect_information:  # The bias of a maximum of noisy values would accumulate.
            tuning |= {"soft_targets": True, "temperature": 0.03}
    if zero_sum:  # Its targets are the softmax's values, so a warm one learns a weak player's.
        temperature = round(clip(2.2 / task.decisions**1.5, TEMPERATURES[0], 0.07), 3)
        tuning |= {"soft_targets": True, "temperature": temperature, "trace": 0.8, "n_step": 1}
        tuning["epsilon"] = round(clip(0.6 / task.decisions, 0.02, 0.05), 3)
    if zero_sum and not (size.channels or size.patterns):
        # Each action has weights of its own, which large steps fill with noise if it is rare.
        rate *= min(128 / task.game.spec.groups[0].actions.count, 1) ** 0.5
    if traits.perfect_information:
        rate *= 1.5
    elif len(task.game.spec.agents) == 1:  # No other seat's choices blur its targets.
        rate = rate if task.game.spec.groups[0].image else clip(4e-3, rate, 2 * rate)
    elif profile.turn_based and task.decisions > FEW_DECISIONS:  # They are mostly the deal's luck.
        rate /= 2
    if size.channels:  # Every cell of a row trains the same filters, so their gradient is steady.
        rate, tuning["foresight"] = min(3 * rate, 0.01), 1.0
    if size.patterns:  # Each entry of the table is seldom met, so it needs larger steps.
        rate = min(3 * rate, 0.02)
    return tuning | {"learning_rate": round(rate, 5)}


def _opening(size: NetworkSize, task: Task) -> int:
    """Return the most random opening steps, which reach positions that self-play alone misses."""
    steps = min(3 * task.profile.opening, int(task.profile.mean_steps / 3))
    return 2 * steps if size.patterns else steps  # Patterns carry over between far positions.


def _capacity(pace: Pace, phase_moves: int, row: int, task: Task) -> int:
    profile = task.profile
    # With one side, old rows stay valid. In a contest, keep the latest quarter of the run or,
    # where information is hidden, of one phase.
    recent = phase_moves if task.traits.hidden_information else pace.moves
    recent /= 4 if len(profile.sides) > 1 else 1
    # Games of one length all hand in their rows on the same step; hold two such bursts.
    burst = 2 * pace.games_at_once * profile.mean_moves
    burst *= min(LONGEST_TRAJECTORY / profile.mean_steps, 1)
    wanted = max(min(recent, 256 * pace.batch_size), burst)
    return int(max(min(wanted, MOST_REPLAY_BYTES // row), 4 * pace.batch_size))
