"""Where a run's games are played: the contract, and the sampler that plays in lock-step."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from gymleague.arena.schedule import Outcome, Schedule, play_in_steps
from gymleague.games.contract import GameBatch
from gymleague.players.contract import Player
from gymleague.training.rollout.actor import Actor, Rollout


class Sampler(ABC):
    """Plays a run's training games and its evaluation games."""

    @abstractmethod
    def sample(self, explore: Mapping[str, Any], value_scale: float) -> Rollout:
        """What a little more play has given, which may be nothing yet."""

    @abstractmethod
    def play(
        self, schedule: Schedule, stop: Callable[[], bool], learn: Callable[[], bool]
    ) -> Outcome | None:
        """Play evaluation games among the league's ids. None if told to `stop` first.

        If training games go on meanwhile, `learn` is offered each rollout, and says if it took it.
        """

    def redraw(self) -> None:  # noqa: B027
        """The league has changed whom its learners should meet."""

    def forget(self, learner: int) -> None:  # noqa: B027
        """A learner has started afresh."""

    def abandon(self) -> None:  # noqa: B027
        """A game has failed, perhaps within a step, so those under way cannot go on."""

    @abstractmethod
    def state(self) -> Mapping[str, Any] | None:
        """The games under way in this process, if there ever were any."""

    @abstractmethod
    def restore(self, state: Mapping[str, Any] | None) -> None:
        """Go on from the `state` of any sampler."""


class LocalSampler(Sampler):
    """One actor, which takes one step between updates, so that a seed fixes the whole run."""

    def __init__(
        self, actor: Actor, open_games: Callable[[], GameBatch], players: Callable[[int], Player]
    ) -> None:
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
            self._actor.restore(state)
