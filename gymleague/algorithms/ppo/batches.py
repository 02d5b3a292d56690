"""A rollout's rows as tensors, and the minibatches that are cut from them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from gymleague.algorithms.contract import Inputs, Policy
from gymleague.algorithms.ppo.distributions import Sample
from gymleague.algorithms.trajectories import Trajectories
from gymleague.nn.inference import to_device
from gymleague.replay.batches import spans


class Minibatch(NamedTuple):
    """N rows as tensors. For a recurrent policy they are whole sequences, laid end to end."""

    rows: torch.Tensor  # [N] int64, their places in the `Batch`
    inputs: Inputs
    starts: torch.Tensor  # [N] bool, the first row of each sequence
    sample: Sample
    central: torch.Tensor | None  # [N, S] float32, for a central critic


class Batch:
    """The `rows` of one update for one policy, with frames stacked and burn-in rows dropped."""

    def __init__(self, trajectories: Trajectories, policy: Policy) -> None:
        stacked = trajectories._replace(observation=trajectories.stacked(policy.frames))
        self.rows = rows = stacked.take(np.flatnonzero(~stacked.burn_in))
        self._device = policy.value_unit.device
        ends = rows.terminal | rows.bootstrap
        self._starts = np.roll(ends, 1) | (not policy.memory_size)  # [N] bool

    def in_order(self, size: int) -> Iterator[Minibatch]:
        """Yield all rows in order, in minibatches of about `size`."""
        firsts = np.flatnonzero(self._starts)
        return self._cut(firsts, np.diff(firsts, append=len(self._starts)), size)

    def shuffled(self, size: int, rng: np.random.Generator) -> Iterator[Minibatch]:
        """Yield the trainable rows in random order, in minibatches of about `size`."""
        firsts = np.flatnonzero(self._starts)
        lengths = np.add.reduceat(self.rows.trainable.astype(np.int64), firsts)
        order = rng.permutation(np.flatnonzero(lengths))
        return self._cut(firsts[order], lengths[order], size)

    def _cut(self, firsts: np.ndarray, lengths: np.ndarray, size: int) -> Iterator[Minibatch]:
        count = min(max(round(lengths.sum() / size), 1), len(firsts))
        for part in np.array_split(np.arange(len(firsts)), count):
            yield self._minibatch(spans(firsts[part], lengths[part]))

    def _minibatch(self, picked: np.ndarray) -> Minibatch:
        def taken(column: np.ndarray) -> torch.Tensor:
            return to_device(column.take(picked, axis=0), self._device)

        rows, extras = self.rows, self.rows.extras
        return Minibatch(
            rows=to_device(picked, self._device),
            inputs=Inputs(*map(taken, (rows.observation, rows.mask, rows.seat, extras["memory"]))),
            starts=taken(self._starts),
            sample=Sample(taken(extras["options"]), taken(extras["values"])),
            central=taken(extras["central"]) if "central" in extras else None,
        )
