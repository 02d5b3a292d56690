"""The `Sampler` contract, and the sampler that alternates play with updates in one process."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from gymleague.arena.loop import without_games
from gymleague.arena.schedule import Outcome, Schedule, play_in_steps
from gymleague.games.contract import GameBatch
from gymleague.players.contract import Player
from gymleague.training.rollout.actor import Actor, Rollout


class Sampler(ABC):
    """Plays a run's training games and its evaluation games."""

    @abstractmethod
    def sample(self, explore: Mapping[str, Any], value_scale: float) -> Rollout:
        """Return the next rollout of training games, which is empty if none is ready."""

    @abstractmethod
    def play(
        self, schedule: Schedule, stop: Callable[[], bool], learn: Callable[[], bool]
    ) -> Outcome | None:
        """Play evaluation games among league members. Return None if `stop()` is true first.

        Meanwhile it may call `learn`, which trains on one rollout and returns whether it did.
        """

    def has_started(self) -> bool:
        """Return whether the workers, if there are any, have finished starting."""
        return True

    def redraw(self) -> None:  # noqa: B027
        """Draw new opponents, because the league's distribution over them has changed."""

    def forget(self, learner: int) -> None:  # noqa: B027
        """Drop the unfinished trajectories of a learner that has been reset."""

    def abandon(self) -> None:  # noqa: B027
        """Drop the games under way, since a failure may have left them in the middle of a step."""

    @abstractmethod
    def state(self) -> Mapping[str, Any] | None:
        """Return the state of the games under way in this process, or None if it plays none."""

    @abstractmethod
    def restore(self, state: Mapping[str, Any] | None) -> None:
        """Restore the games under way from the `state` of any kind of sampler."""


class LocalSampler(Sampler):
    """Steps one actor once between updates, so that a seed determines the whole run."""

    def __init__(
        self,
        actor: Actor,
        open_games: Callable[[], GameBatch],
        players: Callable[[int], Player],
        replayable: bool = True,
    ) -> None:
        self._replayable = replayable
        self._actor, self._evaluation_games, self._players = actor, cache(open_games), players

    def sample(self, explore: Mapping[str, Any], value_scale: float) -> Rollout:
        self._actor.step(explore, rollout := Rollout(value_scale))
        return rollout

    def play(
        self, schedule: Schedule, stop: Callable[[], bool], learn: Callable[[], bool]
    ) -> Outcome | None:
        steps = play_in_steps(self._evaluation_games(), self._players, schedule)
        return next(outcome for outcome in steps if outcome or stop())

    def redraw(self) -> None:
        self._actor.redraw()

    def forget(self, learner: int) -> None:
        self._actor.forget(learner)

    def abandon(self) -> None:
        self._actor.abandon()

    def state(self) -> Mapping[str, Any]:
        return self._actor.state()

    def restore(self, state: Mapping[str, Any] | None) -> None:
        if state:
            # Games that cannot be played again from their seeds are dropped.
            loop = state["loop"] if self._replayable else without_games(state["loop"])
            self._actor.restore({**state, "loop": loop})
