"""Replay as DQN uses it: its buffers, their rows, and the inputs and targets of one update."""

from typing import Any

import numpy as np
import torch

from gymleague.algorithms.contract import Inputs
from gymleague.algorithms.dqn.device_column import DeviceColumn
from gymleague.algorithms.dqn.double_dqn import DoubleDQN
from gymleague.algorithms.dqn.foresight import HORIZONS, rows_ahead
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.algorithms.dqn.returns import lambda_returns, n_step_rewards
from gymleague.algorithms.dqn.settings import DQNConfig, DQNSettings
from gymleague.algorithms.dqn.zero_sum import later_sides, side_offsets, zero_sum_targets
from gymleague.algorithms.trajectories import Trajectories
from gymleague.nn.inference import to_device
from gymleague.replay.fifo import ExperienceReplayBuffer, in_memory
from gymleague.replay.mixin import Draw, MultiAgentMixInReplayBuffer

DEVICE_COLUMNS = ("state", "mask")
"""The columns kept on the GPU. They hold nearly all the bytes; the rest are read on the host."""


def replay_buffers(
    config: DQNConfig, seed: int, device: torch.device
) -> list[MultiAgentMixInReplayBuffer]:
    """Return the training buffer, and a small buffer for held-out games."""

    def allocate(name: str, shape: tuple[int, ...], dtype: np.dtype) -> Any:
        if device.type != "cpu" and name in DEVICE_COLUMNS:
            return DeviceColumn(shape, dtype, device)
        return in_memory(name, shape, dtype)

    replay = config.replay
    sizes = (replay.capacity, replay.learning_starts), (2 * config.learner.batch_size, 0)
    return [
        MultiAgentMixInReplayBuffer(
            capacity,
            "timesteps",
            replay.replay_ratio,
            starts,
            seed,
            order=replay.order,
            allocate=allocate,
        )
        for capacity, starts in sizes
    ]


def replay_rows(
    rows: Trajectories, settings: DQNSettings, policy: QPolicy
) -> dict[str, np.ndarray]:
    """Return the columns that replay stores for a policy's trajectories."""
    columns = {
        "state": rows.observation,  # [N, D]
        "mask": rows.mask,  # [N, A] bool
        "action": rows.action,  # [N] int32
        "seat": rows.seat.astype(np.int16),
        **(_zero_sum(rows, settings, policy) if policy.sides else _own_seat(rows, settings)),
        "back": np.minimum(rows.place, settings.frames - 1).astype(np.uint8),  # earlier frames
        "weight": rows.trainable,  # [N] bool
    }
    if policy.foresees:
        seats, last = rows.seat.astype(np.int64), rows.terminal | rows.bootstrap
        columns["later"] = rows_ahead(seats, last, np.array(HORIZONS))  # [N, H] int16
    return columns


def _own_seat(rows: Trajectories, settings: DQNSettings) -> dict[str, np.ndarray]:
    """Return the columns of targets that bootstrap from the seat's own later decisions."""
    extras = rows.extras
    ends = (extras["greedy"], rows.terminal, rows.bootstrap, settings.gamma)
    reward, discount, ahead = n_step_rewards(rows.reward, *ends, settings.n_step)
    values = rows.reward, extras["best"], extras["chosen"]
    return {
        "return": lambda_returns(*values, *ends, settings.trace or 0.0),  # [N] float32
        # The n-step reward, and the discount and distance of the row to bootstrap from.
        "reward": reward,  # [N] float32
        "discount": discount,  # [N] float32, 0 where the episode ended
        "ahead": ahead,  # [N] uint8
    }


def _zero_sum(rows: Trajectories, settings: DQNSettings, policy: QPolicy) -> dict[str, np.ndarray]:
    """Return the same columns for targets that bootstrap from whoever moves next."""
    extras, side, sides = rows.extras, policy.side_of[rows.seat], len(policy.sides)
    values = extras["best"], extras["chosen"], side_offsets(extras["others"], side, sides)
    ends = extras["greedy"], rows.terminal, rows.bootstrap, settings.gamma, settings.trace or 0.0
    returns, reward, discount = zero_sum_targets(rows.reward, side, *values, *ends)
    columns = {
        "return": returns[np.arange(len(side)), side],
        "reward": reward,
        "discount": discount,
        "ahead": (discount != 0).astype(np.uint8),
    }
    if policy.other_sides:
        others = np.take_along_axis(returns, later_sides(side, sides), axis=1)
        columns["rewards"] = rows.reward - rows.reward.mean(axis=1, keepdims=True)  # [N, S]
        # A blunder says nothing of how good play shares out the rest.
        columns["others"] = np.where(extras["greedy"][:, None], others, np.nan)
    return columns


def fitting_batch(
    rows: ExperienceReplayBuffer,
    draw: Draw,
    traced: bool,
    learner: DoubleDQN,
    acting: QPolicy,
    temperature: float = 0.0,
) -> tuple[dict[str, Any], torch.Tensor]:
    """Return a training batch and its targets. `acting` is a copy of the online network.

    If `traced`, fresh rows are fitted to their λ-returns. Those go stale, so replayed rows always
    get Double DQN targets, which a `temperature` makes soft.
    """
    positions = np.concatenate(draw)
    names = ["action", "seat", "weight", "return", *["others"] * bool(acting.other_sides)]
    batch: dict[str, Any] = rows.take(positions, names)
    batch["state"] = stacked_states(rows, positions, acting.frames)
    if acting.foresees:
        ahead = positions[:, None] + rows.take(positions, ["later"])["later"]
        batch["later"] = rows.take(ahead.ravel(), ["state"])["state"].reshape(*ahead.shape, -1)
    augment_with_symmetries(batch, acting)
    targets = to_device(batch.pop("return"), learner.device)
    first = len(draw.fresh) if traced else 0
    if len(stale := positions[first:]):
        steps = rows.take(stale, ("reward", "discount", "ahead"))
        later = stale + steps.pop("ahead")
        steps["next_state"] = stacked_states(rows, later, acting.frames)
        steps |= rows.take(later, ("mask", "seat"))
        steps["next_mask"] = steps.pop("mask")
        if not acting.other_sides:
            targets[first:] = learner.targets(steps, acting, temperature)
            return batch, targets
        alone = {"reward": np.zeros(len(stale)), "discount": np.ones(len(stale))}
        value = learner.targets(steps | alone, acting, temperature).numpy(force=True)
        gamma = learner.gamma * (steps["discount"] != 0)[:, None]
        sums = rows.take(stale, ["rewards"])["rewards"] + gamma * _side_values(steps, value, acting)
        sums = sums.astype(np.float32)
        side, others = acting.side_of[batch["seat"][first:]], batch["others"][first:]
        targets[first:] = to_device(sums[np.arange(len(side)), side], learner.device)
        later = np.take_along_axis(sums, later_sides(side, len(acting.sides)), axis=1)
        others[:] = np.where(np.isnan(others), np.nan, later)
    return batch, targets


def _side_values(steps: dict[str, Any], value: np.ndarray, policy: QPolicy) -> np.ndarray:
    """Return each side's value of the next positions ([N, S]), given their `value` to the mover."""
    masks, seats = (
        torch.as_tensor(steps["next_mask"]).numpy(force=True),
        steps["seat"].astype(np.int64),
    )
    offsets = policy.advice(
        Inputs(steps["next_state"], masks, seats, np.zeros((len(seats), 0)))
    ).offsets
    moves = policy.side_of[seats][:, None] == np.arange(len(policy.sides))
    return offsets + value[:, None] * np.where(moves, 1, -1 / policy.other_sides)


def stacked_states(rows: ExperienceReplayBuffer, positions: np.ndarray, frames: int) -> np.ndarray:
    """Return the frame stack that ends at each of `positions`: [N, frames * D]."""
    if frames > 1:
        reach = np.minimum(rows.take(positions, ["back"])["back"], positions - rows.start)
        positions = positions[:, None] - np.minimum(np.arange(frames)[::-1], reach[:, None])
    return rows.take(positions, ["state"])["state"].reshape(len(positions), -1)


def augment_with_symmetries(batch: dict[str, Any], network: QPolicy) -> None:
    """Transform an equal share of a batch's rows, in place, by each of the game's symmetries."""
    count, forms = len(batch["state"]), len(network.cell_orders)
    stacks = [batch["state"].reshape(count, network.frames, -1)]
    stacks += [batch["later"]] if "later" in batch else []
    for form, (cells, _) in enumerate(network.symmetries, 1):
        rows = slice(form, None, forms)
        for states in stacks:
            order = cells if isinstance(states, np.ndarray) else network.cell_orders[form]
            states[rows] = states[rows][:, :, order]
        batch["action"][rows] = network.action_places[form][batch["action"][rows]]
