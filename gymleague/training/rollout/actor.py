"""Plays training games, in the learner's process or in a worker, and gathers experience."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gymleague.algorithms.contract import Policy
from gymleague.algorithms.task import Recording
from gymleague.algorithms.trajectories import Experience
from gymleague.arena.loop import PlayLoop
from gymleague.games.contract import GameBatch
from gymleague.nn.inference import keep_freed_memory
from gymleague.players.contract import Player
from gymleague.stateful import Stateful
from gymleague.training.monitoring.metrics import EpochMetrics
from gymleague.training.rollout.matchmaker import Lineups
from gymleague.training.rollout.recording import RecordingPlayer
from gymleague.training.rollout.restraint import Restraint
from gymleague.training.rollout.seating import Seating, as_rival
from gymleague.training.rollout.whole_games import WholeGameRecorder


class ActorSettings(NamedTuple):
    """The settings that all actors of a run share."""

    games: int
    sides: Sequence[Sequence[int]]
    shares: Sequence[float]
    """Each learner's relative share of the games."""
    opening: int
    recording: Recording
    shows_the_step: bool = False
    """Whether observations show the step count, so that a truncated game has really ended."""
    info_keys: Sequence[str] = ()
    """The numbers in a game's final info that are logged."""
    restraint: tuple[float, float] | None = None
    """The `share` and the `longest` of a `Restraint` on frozen opponents, if there is one."""


@dataclass
class Rollout:
    """The experience and metrics from some steps of play."""

    value_scale: float
    """The reward that a value of 1 stands for; 0 until a reward has been seen."""
    moves: int = 0
    experience: dict[int, list[Experience]] = field(default_factory=dict)
    """The finished trajectories, by learner id."""
    metrics: EpochMetrics = field(default_factory=EpochMetrics)


class Actor(Stateful):
    """Runs one play loop, in which each learner explores with its `policies`.

    The learners have the lowest league ids, and `opponents` returns the player of any other id.
    """

    saved = ("_loop", "_seating", "_recorders")

    def __init__(
        self,
        games: GameBatch,
        settings: ActorSettings,
        policies: Sequence[Sequence[Policy]],
        opponents: Callable[[int], Player],
        lineups: Callable[[], Lineups],
        rng: np.random.Generator,
    ) -> None:
        keep_freed_memory()
        self._loop = loop = PlayLoop(games, self._player, rng)
        sides, recording = settings.sides, settings.recording
        kind = WholeGameRecorder if recording.whole_games else RecordingPlayer
        self._recorders = [kind(loop, own, sides, recording) for own in policies]
        self._opponents, self._holds_out = opponents, recording.held_out
        self._shows_the_step, self._sides = settings.shows_the_step, sides
        self._info_keys = settings.info_keys
        rivals = recording.as_rival is not None
        self._seating = Seating(loop, sides, settings.shares, settings.opening, lineups, rivals)
        self._restraint = settings.restraint and Restraint(loop, *settings.restraint, len(policies))

    def step(self, explore: Mapping[str, Any], rollout: Rollout) -> None:
        """Play one step of every game, and add its experience and metrics to `rollout`."""
        loop, moves_before = self._loop, self._loop.moves
        for recorder in self._recorders:
            recorder.explore = explore
        self._seating.fill()
        loop.decide()
        if self._restraint:
            self._restraint.apply()
        for learner, recorder in enumerate(self._recorders):
            recorder.watch(learner)
        ended = loop.advance()
        if self._shows_the_step:
            loop.games.terminated |= loop.games.truncated
            loop.games.truncated.fill(False)
        rollout.moves += loop.moves - moves_before
        sizes = np.abs(loop.games.reward)
        rollout.metrics.reward.append(float(sizes.sum()) / sizes.size)
        # Where random play found no reward to scale by, the first one sets the scale.
        rollout.value_scale = rollout.value_scale or float(sizes.max())
        for learner in range(len(self._recorders)):
            self._gather(learner, rollout)
        if len(ended):
            rollout.metrics.lengths.append(loop.steps[ended])
            if self._restraint:  # The other games say nothing of who is stronger.
                ended = self._restraint.at_full_strength(ended)
        if len(ended):
            rollout.metrics.results.append(results := self._seating.settle(ended))
            if self._info_keys:
                own = results.learner == 0
                self._log_info(ended[own], results.side[own], rollout)

    def redraw(self) -> None:
        """Draw new lineups of opponents for the next games."""
        self._seating.redraw()

    def forget(self, learner: int) -> None:
        """Drop the unfinished trajectories of a learner that has been reset."""
        self._recorders[learner].forget()

    def abandon(self) -> None:
        """Drop the games under way."""
        self._loop.live[:] = False

    def _gather(self, learner: int, rollout: Rollout) -> None:
        recorder = self._recorders[learner]
        finished = recorder.observe(rollout.value_scale or 1.0)
        rollout.metrics.q_value += recorder.values
        rollout.metrics.bad_actions += recorder.faults
        recorder.values, recorder.faults = [], []
        for group, slots, rows in finished:
            batches = rollout.experience.setdefault(learner, [])
            held_out = self._seating.held_out.ravel()[slots] & self._holds_out
            if not held_out.any():
                batches.append(Experience(group, False, rows))
                continue
            for apart in (True, False):
                if len(part := np.flatnonzero(held_out == apart)):
                    batches.append(Experience(group, apart, rows.take(part)))

    def _log_info(self, ended: np.ndarray, sides: np.ndarray, rollout: Rollout) -> None:
        """Note the numbers in the final infos of the seats of these `sides`, one for each game."""
        for seats, side in zip(self._loop.games.info_numbers(ended), sides.tolist(), strict=True):
            for numbers in (seats[seat] for seat in self._sides[side]):
                rollout.metrics.info += [(k, numbers[k]) for k in self._info_keys if k in numbers]

    def _player(self, member: int) -> Player:
        if member < 0:
            return self._recorders[as_rival(member)].rival
        return self._recorders[member] if member < len(self._recorders) else self._opponents(member)
