"""The learning members of a league: their policies, and the learner of each."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch

from gymleague.algorithms.contract import Algorithm, Learner, Policy
from gymleague.algorithms.task import Progress
from gymleague.algorithms.trajectories import Experience
from gymleague.nn.arrays import as_arrays, as_tensors
from gymleague.training import randomness

Weights = list[dict[str, np.ndarray]]
"""One learner's policy weights, as a state dict for each group of seats."""


class Version(NamedTuple):
    """A version of the weights: each learner's number of updates and of resets so far."""

    updates: tuple[int, ...]
    restarts: tuple[int, ...]


class LearnerGroup:
    """All of a league's learners, by league id. With a `thread`, updates overlap with play.

    `shares` are their relative shares of the games. Updates that draw from torch's global
    generator, as Dropout does, never use the thread: two threads would draw in no fixed order.
    """

    def __init__(
        self,
        algorithm: Algorithm,
        policies: list[list[Policy]],
        shares: Sequence[float],
        seed: int,
        thread: Executor | None,
    ) -> None:
        self.policies = policies
        self._algorithm, self._seed, self._thread = algorithm, seed, thread
        self._shares = [share / sum(shares) for share in shares]
        self._uses_global_rng: bool | None = None  # Unknown until the first updates have run.
        self._first_weights = self.weights()
        self._updates, self._restarts = [0] * len(policies), [0] * len(policies)
        self._learners = [self._new_learner(index) for index in range(len(policies))]

    @contextmanager
    def updating(self, progress: Progress, losses: list[torch.Tensor]) -> Iterator[None]:
        """Run the due updates, during the block if possible, and append their `losses`."""
        if self._thread is None or self._uses_global_rng is not False:
            done = self._update_here(progress)
            yield
        else:
            submit = self._thread.submit
            running = [
                [submit(update) for update in one.updates(progress)] for one in self._learners
            ]
            try:
                yield
            finally:
                done = [[update.result() for update in own] for own in running]
        for index, own in enumerate(done):
            if own:
                self._learners[index].sync()
                self._updates[index] += len(own)
                losses += (loss.detach() for loss in own)

    def observe(self, experience: Mapping[int, Sequence[Experience]], moves: int) -> None:
        """Give each learner its finished trajectories, and its share of the new `moves`."""
        for index, learner in enumerate(self._learners):
            learner.observe(experience.get(index, ()), moves * self._shares[index])

    def reset(self, index: int) -> None:
        """Reset one learner to its initial weights, with a new optimizer and no experience."""
        unit = float(self.policies[index][0].value_unit)
        self._load(index, self._first_weights[index])
        self.set_value_unit(unit)
        self._restarts[index] += 1
        self._learners[index] = self._new_learner(index)

    def adopt(self, index: int, policies: Sequence[Policy]) -> None:
        """Give the weights of `policies` to a learner that has not begun to train."""
        self._load(index, [as_arrays(policy.state_dict()) for policy in policies])
        self._learners[index] = self._new_learner(index)

    def set_value_unit(self, reward: float) -> None:
        """Tell every policy the reward that corresponds to a value of 1."""
        for policies in self.policies:
            for policy in policies:
                policy.value_unit.fill_(reward)

    def validation_losses(self) -> list[float]:
        """Return the validation loss of every learner and group that has one."""
        return [loss for learner in self._learners for loss in learner.validation_losses()]

    def is_finite(self) -> bool:
        """Return whether all policy weights are finite."""
        weights = (w for own in self.policies for policy in own for w in policy.parameters())
        return all(bool(tensor.isfinite().all()) for tensor in weights)

    def version(self) -> Version:
        """Return the current version of the weights. Updates are counted from this call's start."""
        return Version(tuple(self._updates), tuple(self._restarts))

    def weights(self) -> list[Weights]:
        """Return a copy of each learner's weights."""
        return [[as_arrays(policy.state_dict()) for policy in own] for own in self.policies]

    def state(self) -> list[dict[str, Any]]:
        """Return each learner's weights, learner state and number of resets."""
        parts = zip(self.weights(), self._learners, self._restarts, strict=True)
        return [
            {"policies": weights, "learner": learner.state(), "restarts": restarts}
            for weights, learner, restarts in parts
        ]

    def restore(self, state: Sequence[Mapping[str, Any]]) -> None:
        """Restore the learners from a list that `state` returned."""
        for index, saved in enumerate(state):
            self._load(index, saved["policies"])
            self._learners[index].restore(saved["learner"])
            self._restarts[index] = saved["restarts"]

    def _update_here(self, progress: Progress) -> list[list[torch.Tensor]]:
        device = self.policies[0][0].value_unit.device
        before = randomness.states(device) if self._uses_global_rng is None else None
        done = [[update() for update in one.updates(progress)] for one in self._learners]
        if before and any(done):
            self._uses_global_rng = randomness.states(device) != before
        return done

    def _load(self, index: int, weights: Weights) -> None:
        for policy, own in zip(self.policies[index], weights, strict=True):
            policy.load_state_dict(as_tensors(own))

    def _new_learner(self, index: int) -> Learner:
        seed = self._seed + index + len(self.policies) * self._restarts[index]
        return self._algorithm.new_learner(self.policies[index], seed)
