"""Fits a policy to demonstrations, and measures how often it agrees with them."""

from collections.abc import Callable

import numpy as np

from gymleague.algorithms.contract import Inputs, Policy
from gymleague.algorithms.trajectories import Demonstrations
from gymleague.games.actions.contract import Actions
from gymleague.nn.inference import to_device
from gymleague.nn.optimizers import optimizer_for
from gymleague.nn.pattern_sharing import SharedSteps
from gymleague.nn.patterns import LinePatterns
from gymleague.players.contract import by_value
from gymleague.replay.batches import spans

LEARNING_RATE, WARM_UP_STEPS = 5e-3, 16
PASSES, LEAST_STEPS = 4, 200
LONGEST_SEQUENCE = 32
"""The most moves through which a recurrent policy's gradient flows."""


def clone(
    policy: Policy,
    moves: Demonstrations,
    batch_size: int,
    rng: np.random.Generator,
    used: Callable[[], float],
) -> None:
    """Train a policy in place for `PASSES` over the moves, or until `used()` reaches 1."""
    shared = [SharedSteps(part) for part in policy.modules() if isinstance(part, LinePatterns)]
    weights = [*(one for one in policy.parameters() if one.numel()), *(s.change for s in shared)]
    rate = LEARNING_RATE * (3 if shared else 1)  # Each entry of a pattern table is seldom met.
    optimizer = optimizer_for("soap", batch_size)(weights, lr=rate)
    for steps in shared:
        steps.attach(optimizer)
    moves = moves._replace(returns=moves.returns / np.float32(policy.value_unit.item()))
    count, step, device = len(moves.seat), 0, policy.value_unit.device
    planned = max(PASSES * count / batch_size, LEAST_STEPS)
    while True:
        memory = _played(policy, moves, rng)[1] if policy.memory_size else np.zeros((count, 0))
        starts = moves.place % (LONGEST_SEQUENCE if memory.any() else 1) == 0
        firsts = np.flatnonzero(starts)
        lengths, batches = np.diff(firsts, append=count), min(count // batch_size + 1, len(firsts))
        for picked in np.array_split(rng.permutation(len(firsts)), batches):
            if (progress := max(step / planned, used())) >= 1:
                return
            rows, step = spans(firsts[picked], lengths[picked]), step + 1
            inputs = Inputs(*(to_device(a, device) for a in _inputs(policy, moves, memory, rows)))
            wanted = (to_device(a[rows], device) for a in (moves.action, moves.returns, starts))
            optimizer.zero_grad()
            policy.train().imitation_loss(inputs, *wanted).backward()
            policy.eval()
            optimizer.param_groups[0]["lr"] = rate * min(step / WARM_UP_STEPS, 1 - progress)
            optimizer.step()


def agreements(
    policy: Policy, moves: Demonstrations, actions: Actions, rng: np.random.Generator
) -> np.ndarray:
    """Return whether the policy plays each move ([N] bool). A continuous value may differ by a
    tenth of its range."""
    allowed = np.append(
        np.zeros(1 if actions.count else len(actions.choices)), actions.extent()[1] / 5
    )
    errors = np.abs(_played(policy, moves, rng)[0] - moves.action).reshape(-1, len(allowed))
    return (errors <= allowed).all(axis=1)


def _played(
    policy: Policy, moves: Demonstrations, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the policy's own action at each move, and its memory before that move."""
    count, actions = len(moves.seat), np.zeros_like(moves.action)
    memory = np.zeros((count + 1, policy.memory_size), np.float32)
    for _, rows in by_value(moves.place if policy.memory_size else np.arange(count) // 1024):
        decision = policy.act(_inputs(policy, moves, memory, rows), rng)
        actions[rows] = decision.actions
        if decision.memory is not None:
            memory[rows + 1] = decision.memory * (moves.place[(rows + 1) % count, None] > 0)
    return actions, memory


def _inputs(policy: Policy, moves: Demonstrations, memory: np.ndarray, rows: np.ndarray) -> Inputs:
    back = np.minimum(np.arange(policy.frames)[::-1], moves.place[rows, None])
    frames = policy.narrowed(moves.observation[(rows[:, None] - back).ravel()])
    return Inputs(frames.reshape(len(rows), -1), moves.mask[rows], moves.seat[rows], memory[rows])
