"""The `Task` that the trainer gives an algorithm, and the `Plan` that the algorithm returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import torch

from gymleague.algorithms.trajectories import LONGEST_TRAJECTORY
from gymleague.games.board.layout import BoardLayout
from gymleague.games.contract import Game
from gymleague.games.inspection.profile import Profile
from gymleague.games.inspection.traits import Traits
from gymleague.nn.inputs import ModuleFactory
from gymleague.settings import Settings

SECONDS_PER_PYTHON_MOVE = 4e-5
"""The assumed time of a move where a measured one would make a seeded run irreproducible."""
SECONDS_PER_COMPILED_MOVE = 3e-7
LOOP_SECONDS_PER_MOVE = 1e-5
"""The time that the adapter and the recording add to each move of a Python game."""
LOOP_SECONDS_PER_VECTOR_MOVE = 1e-6
TEMPERATURES = 0.006, 0.03, 0.25
"""The softmax temperatures of a snapshot's sampling forms. The first is the one at which DQN learns
the longest board games, and the last is a PPO policy's own."""


class Hardware(NamedTuple):
    """The device that a run learns on, and how many play loops it has."""

    device: torch.device
    actors: int
    """The number of play loops that send experience to the learner."""


@dataclass(frozen=True)
class Task:
    """A game, its statistics under random play, and a budget in `seconds` or `moves`."""

    game: Game
    profile: Profile
    traits: Traits
    seconds: float | None
    moves: int | None
    hardware: Hardware
    network: ModuleFactory | None
    """The factory of the user's own torch module, or None for the built-in network."""
    games_at_once: int | None
    """The number of parallel games that the user asked for, or None to let the algorithm choose."""
    phase_moves: Callable[[float, float], int]
    """A function from a run's total moves and updates to the moves between its snapshots."""
    may_average: bool = True
    """Whether the league's settings allow delivering the average of its snapshots."""
    best_responses: bool = False
    """Whether any learner of the league is there to exploit particular opponents."""
    layout: BoardLayout | None = None
    """The game's board, if rivals take turns on one."""

    @property
    def decisions(self) -> float:
        """The mean number of decisions that one seat makes in a game of random play."""
        return self.profile.mean_moves / len(self.game.spec.agents)

    @property
    def seconds_per_move(self) -> float:
        """The estimated time of a move. It is measured only under a time budget, so seeds hold."""
        if not self.traits.python_env:
            return SECONDS_PER_COMPILED_MOVE
        if self.game.bulk:
            measured = self.profile.seconds_per_move if self.seconds else 0
            return measured + LOOP_SECONDS_PER_VECTOR_MOVE
        playing = self.profile.seconds_per_move if self.seconds else SECONDS_PER_PYTHON_MOVE
        return playing + LOOP_SECONDS_PER_MOVE


class Recording(NamedTuple):
    """Options for how a learner's games are recorded as `Trajectories`."""

    longest: int = LONGEST_TRAJECTORY
    """The maximum number of transitions in one trajectory."""
    flush_rows: int = 0
    """If not 0, unfinished trajectories are also delivered once this many new transitions exist, so
    that an on-policy learner gets everything that its latest weights have played."""
    team_discount: float | None = None
    """If set, each seat gets its team's mean reward. A seat that leaves early is credited with the
    team's later rewards at its last decision, discounted by this factor per team decision."""
    central: Literal["seats", "state"] | None = None
    """What the extra column "central" holds: all seats' observations, or the game's `state()`."""
    held_out: bool = False
    """Whether one game in 64 is held out from training, for validation."""
    checked: bool = True
    """Whether every action is checked against its mask, which costs a little time."""
    whole_games: bool = False
    """Whether a trajectory holds every move of a game in turns, whoever made it, and ends with the
    game. Its `reward` is then each side's ([N, S]). It needs one group, one frame and no memory."""
    as_rival: Mapping[str, Any] | None = None
    """If set, a learner that plays as an opponent is not recorded, and these entries override its
    `exploration`, so that others do not learn to exploit its random actions."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What an algorithm asks of the trainer. The figures only size the run, so may be rough."""

    config: Settings
    """The algorithm's `Config` with all defaults filled in, which is stored with the run."""
    moves: float
    """The number of moves that the run is expected to play."""
    updates: float
    """The expected number of gradient steps, from which the league spaces its snapshots."""
    games_at_once: int = 16
    batch_size: int = 256
    """The number of rows in one gradient step, from which torch's thread count is chosen."""
    rollout_moves: float = 512
    """The most moves that a worker plays before it sends them and receives new weights."""
    gamma: float = 0.99
    """The discount factor at which rewards are scaled to make random play's returns about 1."""
    opening: int = 0
    """The maximum number of random steps at the start of a training game."""
    recording: Recording = field(default_factory=Recording)
    overlap: bool = False
    """Whether updates change only copies of the policies, and so may run while those play."""
    averaged: int = 0
    """If not 0, the run delivers the average of up to this many snapshots, as its equilibrium."""
    temperature: float = 0.0
    """The one of `TEMPERATURES` at which the policy samples in training, if that form may play
    better than the greedy one and the exam should favour it; otherwise 0."""
    memory: Mapping[str, float] = field(default_factory=dict)
    """The bytes that one learner needs, by the setting responsible, to refuse a run too large."""


class Progress(NamedTuple):
    """The fraction of a run that is complete, from 0 to 1."""

    run: float
    schedule: float
    """The progress for decay schedules. It restarts in each phase that trains a best response."""
