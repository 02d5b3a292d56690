"""What an algorithm is told of a run, and what it tells the trainer in return."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import torch

from gymleague.algorithms.trajectories import LONGEST_TRAJECTORY
from gymleague.games.contract import Game
from gymleague.games.inspection.profile import Profile
from gymleague.games.inspection.traits import Traits
from gymleague.nn.inputs import ModuleFactory
from gymleague.settings import Settings

SECONDS_PER_PYTHON_MOVE = 4e-5
"""Assumed where the measured speed may not be used: about that of a small PettingZoo game."""
SECONDS_PER_COMPILED_MOVE = 3e-7
LOOP_SECONDS_PER_MOVE = 1e-5
"""What adapting and recording add to a Python game's move."""


class Hardware(NamedTuple):
    """What a run has to work with."""

    device: torch.device
    actors: int
    """Play loops that feed the learner."""


@dataclass(frozen=True)
class Task:
    """A game, what random play showed of it, and the budget, which has `seconds` or `moves`."""

    game: Game
    profile: Profile
    traits: Traits
    seconds: float | None
    moves: int | None
    hardware: Hardware
    network: ModuleFactory | None
    """The user's own module."""
    games_at_once: int | None
    """If the user set it."""
    phase_moves: Callable[[float, float], int]
    """The moves between snapshots, in a run of so many moves and updates."""
    may_average: bool = True
    """Whether the league's settings leave it free to deliver the average of its snapshots."""

    @property
    def decisions(self) -> float:
        """Of one seat in a game of random play."""
        return self.profile.mean_moves / len(self.game.spec.agents)

    @property
    def seconds_per_move(self) -> float:
        """Roughly. It is measured only under a time budget, so that a seed and moves fix a run."""
        if not self.traits.python_env:
            return SECONDS_PER_COMPILED_MOVE
        playing = self.profile.seconds_per_move if self.seconds else SECONDS_PER_PYTHON_MOVE
        return playing + LOOP_SECONDS_PER_MOVE


class Recording(NamedTuple):
    """How a learner wants its policies' games written down as `Trajectories`."""

    longest: int = LONGEST_TRAJECTORY
    """The most transitions in one trajectory."""
    flush_rows: int = 0
    """If not 0, unfinished trajectories are handed in too whenever that makes so many new
    transitions, so that an on-policy learner gets all that its last weights have played."""
    team_discount: float | None = None
    """If set, a seat is paid its team's mean reward. A seat that is out while its team plays on is
    paid the rest for its last decision, discounted by this for each of the team's decisions."""
    central: Literal["seats", "state"] | None = None
    """What the extra column "central" holds: each seat's latest observation, or `state()`."""
    held_out: bool = False
    """Whether one game in 64 is marked as held out."""
    checked: bool = True
    """Whether every action is checked against its mask, which costs a little time."""
    as_rival: Mapping[str, Any] | None = None
    """If set, a learner that is met as an opponent is not recorded, and explores with these changes
    to its `exploration`, so that nobody learns to answer its random actions."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """An algorithm's needs. The figures may be rough, since they only size things."""

    config: Settings
    """Its `Config`, completed, to be stored with the run."""
    moves: float
    """How many the run is expected to last."""
    updates: float
    """How many gradient steps that gives. The league leaves enough between snapshots."""
    games_at_once: int = 16
    batch_size: int = 256
    """Rows in one gradient step, from which torch's threads are chosen."""
    rollout_moves: float = 512
    """The most that a remote worker plays before it sends them in and gets new weights."""
    gamma: float = 0.99
    """Rewards are scaled so that, at this discount, the returns of random play are about 1."""
    opening: int = 0
    """The most random steps that start a training game."""
    recording: Recording = field(default_factory=Recording)
    overlap: bool = False
    """Whether updates leave the policies alone, and so may run while those play."""
    averaged: int = 0
    """If not 0, it is the average of up to so many snapshots that nears an equilibrium."""
    memory: Mapping[str, float] = field(default_factory=dict)
    """The bytes that one learner needs on account of each setting, to refuse what cannot fit."""


class Progress(NamedTuple):
    """How far a run has come, from 0 to 1."""

    run: float
    schedule: float
    """The same, but from 0 again in each phase where every snapshot is a new best response."""
