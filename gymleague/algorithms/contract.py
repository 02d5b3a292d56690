"""The interface between a learning algorithm and the trainer, league, tournaments and pages.

An `Algorithm` plans a run. For each learning member of the league it makes a `Policy` for each
group of seats, and one `Learner` that improves them. N counts rows, D is the width of an
observation, M of a mask and H of a memory, and A counts numbered actions.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import nn

from gymleague.algorithms.advice import Advice
from gymleague.algorithms.task import Plan, Progress, Task
from gymleague.algorithms.trajectories import Experience
from gymleague.games.spec import GameSpec
from gymleague.nn.inputs import ModuleFactory
from gymleague.nn.sources import Sources
from gymleague.settings import Settings

Update = Callable[[], torch.Tensor]
"""A function that runs one update and returns its loss. A non-finite loss stops the run."""


class Inputs(NamedTuple):
    """A policy's inputs for N decisions of one group: tensors for `graph` and `imitation_loss`,
    and otherwise arrays."""

    observations: Any  # [N, frames * D], the sensor's dtype
    masks: Any  # [N, M] bool
    seats: Any  # [N] int64
    memory: Any  # [N, H] float32, all zero at a seat's first decision


class Decision(NamedTuple):
    """The output of `Policy.act` for N decisions."""

    actions: np.ndarray  # [N] if they are numbered, else [N, K]
    extras: Mapping[str, np.ndarray] = {}  # each [N, ...], for the learner's `Trajectories`
    memory: np.ndarray | None = None  # [N, H] float32, for each seat's next decision
    values: np.ndarray | None = None  # [N] float32, of these actions, for the `q_value` metric


class Policy(nn.Module):
    """A network that picks actions for one group of seats. A snapshot is a frozen copy of one."""

    architecture: Mapping[str, Any] = {}
    """The JSON data and arrays from which `Algorithm.load_policy` rebuilds this policy."""
    deterministic = True
    """Whether `act` without `explore` always returns the same actions for the same inputs."""
    frames = 1
    """The number of a seat's latest observations that are stacked, oldest first, as one input."""
    memory_size = 0
    observed: np.ndarray | None = None
    """The indices of the observed values that the policy reads ([K] int64), or None for all. Its
    `Trajectories` hold only these values, and its `Inputs` either these or all."""
    stackable = False
    """Whether `graph` accepts different weights for each row, so a mixture exports as one graph."""
    value_unit: torch.Tensor  # [] float64, the reward that counts as 1; the trainer sets it

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("value_unit", torch.ones((), dtype=torch.float64))

    def act(
        self, inputs: Inputs, rng: np.random.Generator, explore: Mapping[str, Any] | None = None
    ) -> Decision:
        """Return legal actions. `explore` is `Algorithm.exploration` in training, else None."""
        raise NotImplementedError(f"{type(self).__name__} must define act")

    def assess(self, inputs: Inputs, actions: np.ndarray, explore: Mapping[str, Any]) -> Decision:
        """Return the `Decision` for `actions` that another player chose, for `whole_games`."""
        return Decision(actions)

    def imitation_loss(
        self, inputs: Inputs, actions: torch.Tensor, returns: torch.Tensor, starts: torch.Tensor
    ) -> torch.Tensor:
        """Return the loss whose descent copies a teacher's `actions`, for `train --imitate`.

        `returns` ([N, P] float32) are each seat's from there on, in the value unit, and NaN where
        unknown. With a memory the rows are sequences, which begin at `starts` ([N] bool).
        """
        raise NotImplementedError

    def narrowed(self, observations: np.ndarray) -> np.ndarray:
        """Return the `observed` columns of `observations`, unless they hold only those already."""
        if self.observed is None or observations.shape[1] == len(self.observed):
            return observations
        return observations.take(self.observed, axis=1)

    def advice(self, inputs: Inputs) -> Advice | None:
        """Return action probabilities and values, for search, the play page and exploitability."""
        return None

    def graph(self, inputs: Inputs) -> dict[str, torch.Tensor] | None:
        """Compute `act` in torch, for export: "action", and any "q_values" or "next_memory"."""
        return None

    def output_labels(self, sources: Sources) -> Mapping[nn.Module, Sequence[Any]]:
        """Return what the outputs of a module's last layer stand for, so that warm starts can pair
        them. By default a layer with an output for each numbered action is taken to score those."""
        return {self: sources.actions}

    def exploring(self) -> "Policy | None":
        """Return a form of this policy that acts as in training, if no softmax reproduces that."""
        return None

    def sparring(self, live: "Policy") -> "Policy":
        """Return this snapshot as a training opponent, which may use `live`'s faster inference."""
        return self


class Learner(ABC):
    """Trains its policies in place. The trainer calls `updates`, `observe` and `sync` in turn."""

    @abstractmethod
    def observe(self, experience: Sequence[Experience], moves: float) -> None:
        """Receive finished trajectories, and this learner's share of the `moves` just played."""

    @abstractmethod
    def updates(self, progress: Progress) -> Iterator[Update]:
        """Yield the updates that are due. If `Plan.overlap` is set, they may run in a thread while
        the policies play, and so must change only copies of the policies."""

    def sync(self) -> None:  # noqa: B027
        """Copy new weights into the policies. Called while no update or game step is running."""

    def validation_losses(self) -> list[float]:
        """Return each group's loss on held-out games. Called once an epoch."""
        return []

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """Return the checkpoint state, without the policies' weights, as JSON data and arrays."""

    @abstractmethod
    def restore(self, state: Mapping[str, Any]) -> None:
        """Load a checkpoint from `state`. The policies' weights have already been restored."""


class Algorithm(ABC):
    """Plans a run and makes its policies and learners. Built whenever a run starts or resumes."""

    Config: ClassVar[type[Settings]] = Settings
    """The algorithm's config: each field is a section, itself a `Settings` with defaults."""
    task: Task
    plan: Plan

    def __init__(self, given: Any, task: Task) -> None:
        """Complete the `given` config with defaults and set `plan`, or raise `InputError`."""
        # As a guess, learning takes as long as playing, and makes an update for 256 moves.
        moves = min(task.moves or math.inf, (task.seconds or math.inf) / task.seconds_per_move / 2)
        self.task, self.plan = task, Plan(config=given, moves=moves, updates=moves / 256)

    @abstractmethod
    def new_policy(self, group: int, seed: int) -> Policy:
        """Return an untrained policy for one group of seats."""

    @abstractmethod
    def new_learner(self, policies: Sequence[Any], seed: int) -> Learner:
        """Return a learner that trains `policies`, of which there is one for each group."""

    def exploration(self, progress: Progress) -> Mapping[str, Any]:
        """Return the `explore` argument of `Policy.act` at this point. Workers get a copy."""
        return {}

    def snapshot(self, policy: Any, number: int, progress: Progress) -> Policy:
        """Return the policy to store as league member `number`, given a learner's `policy`."""
        return policy

    @staticmethod
    @abstractmethod
    def load_policy(
        spec: GameSpec, group: int, architecture: Mapping[str, Any], network: ModuleFactory | None
    ) -> Policy:
        """Return a policy that saved weights will be loaded into. `network` is the user's own."""
