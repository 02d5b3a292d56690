"""All that the trainer, the league, tournaments and the pages know of a way to learn.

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
from gymleague.settings import Settings

Update = Callable[[], torch.Tensor]
"""Learns a little, and gives its loss. A loss that is not a finite number stops the run."""


class Inputs(NamedTuple):
    """What N seats of one group know as they decide. Tensors in `Policy.graph`, else arrays."""

    observations: Any  # [N, frames * D], the sensor's dtype
    masks: Any  # [N, M] bool
    seats: Any  # [N] int64
    memory: Any  # [N, H] float32, all zero at a seat's first decision


class Decision(NamedTuple):
    """What a policy does."""

    actions: np.ndarray  # [N] if they are numbered, else [N, K]
    extras: Mapping[str, np.ndarray] = {}  # each [N, ...], for the learner's `Trajectories`
    memory: np.ndarray | None = None  # [N, H] float32, for each seat's next decision
    values: np.ndarray | None = None  # [N] float32, of these actions, for the `q_value` metric


class Policy(nn.Module):
    """Picks actions for one group of seats, from what one seat sees. A snapshot is a copy of it."""

    architecture: Mapping[str, Any] = {}
    """JSON or arrays, from which `Algorithm.load_policy` builds it again."""
    deterministic = True
    """Whether `act` without `explore` always answers the same inputs alike."""
    frames = 1
    """The seat's latest observations that it is shown, oldest first."""
    memory_size = 0
    observed: np.ndarray | None = None
    """The places in an observation that it reads ([K] int64), if few. Its `Trajectories` hold only
    these, and its `Inputs` either these or all."""
    stackable = False
    """Whether its `graph` takes weights by row, so that many members export as one graph."""
    value_unit: torch.Tensor  # [] float64, the reward that counts as 1; the trainer sets it

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("value_unit", torch.ones((), dtype=torch.float64))

    def act(
        self, inputs: Inputs, rng: np.random.Generator, explore: Mapping[str, Any] | None = None
    ) -> Decision:
        """Legal actions: in training by `Algorithm.exploration`, and with None as a player."""
        raise NotImplementedError(f"{type(self).__name__} must define act")

    def narrowed(self, observations: np.ndarray) -> np.ndarray:
        """What is `observed` of some observations, unless that is all that they hold: [N, D]."""
        if self.observed is None or observations.shape[1] == len(self.observed):
            return observations
        return observations.take(self.observed, axis=1)

    def advice(self, inputs: Inputs) -> Advice | None:
        """For search, the play page and exact exploitability."""
        return None

    def graph(self, inputs: Inputs) -> dict[str, torch.Tensor] | None:
        """`act` in torch's operations, for ONNX: "action", and any "q_values" and "next_memory"."""
        return None

    def sparring(self, live: "Policy") -> "Policy":
        """This snapshot as an opponent in training, where it may play as cheaply as `live`."""
        return self


class Learner(ABC):
    """Improves its policies in place. The trainer calls `updates`, `observe` and `sync` in turn."""

    @abstractmethod
    def observe(self, experience: Sequence[Experience], moves: float) -> None:
        """Take in what its policies have finished, after its share of so many more `moves`."""

    @abstractmethod
    def updates(self, progress: Progress) -> Iterator[Update]:
        """The updates that are due. They may run in a thread while the policies play, so they
        must change only copies, unless the `Plan` says that they do not `overlap`."""

    def sync(self) -> None:  # noqa: B027
        """The updates are done and nothing is playing: pass them on to the policies."""

    def validation_losses(self) -> list[float]:
        """The loss of each group on held-out games, once an epoch."""
        return []

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """All that `restore` needs beside the policies' weights, as JSON and NumPy arrays."""

    @abstractmethod
    def restore(self, state: Mapping[str, Any]) -> None:
        """Go on from a `state`. The policies have their weights back already."""


class Algorithm(ABC):
    """Made at the start of every call, from the settings that were given or stored."""

    Config: ClassVar[type[Settings]] = Settings
    """Its sections of the config, each a field that is itself a `Settings` with defaults."""
    task: Task
    plan: Plan

    def __init__(self, given: Any, task: Task) -> None:
        """Fill in what the `Config` leaves open, and set `plan`; or raise `InputError`."""
        # As a guess, learning takes as long as playing, and makes an update for 256 moves.
        moves = min(task.moves or math.inf, (task.seconds or math.inf) / task.seconds_per_move / 2)
        self.task, self.plan = task, Plan(config=given, moves=moves, updates=moves / 256)

    @abstractmethod
    def new_policy(self, group: int, seed: int) -> Policy:
        """An untrained policy."""

    @abstractmethod
    def new_learner(self, policies: Sequence[Any], seed: int) -> Learner:
        """The learner of these policies, one for each group."""

    def exploration(self, progress: Progress) -> Mapping[str, Any]:
        """How `Policy.act` is to explore now. It may be sent to workers."""
        return {}

    def snapshot(self, policy: Any, number: int, progress: Progress) -> Policy:
        """What is stored of a learner's `policy` as the league's member of this `number`."""
        return policy

    @staticmethod
    @abstractmethod
    def load_policy(
        spec: GameSpec, group: int, architecture: Mapping[str, Any], network: ModuleFactory | None
    ) -> Policy:
        """A policy that is about to be given saved weights. `network` is the user's module."""
