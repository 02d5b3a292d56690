"""Lets a stalled run try other recipes, each briefly and anew, and go on with the best."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from gymleague.errors import InputError
from gymleague.rating.formatting import listed
from gymleague.training import randomness
from gymleague.training.monitoring.evaluation import Evaluation
from gymleague.training.monitoring.stalls import stall_of
from gymleague.training.monitoring.status import Stall, Trial
from gymleague.training.setup.assembly import Setup
from gymleague.training.setup.config_input import ALGORITHM_KEY
from gymleague.training.setup.preparation import prepare_other
from gymleague.training.throwaway import throwaway
from gymleague.training.trainer import Trainer

RECIPES: dict[str, dict[str, Any]] = {
    "dqn": {ALGORITHM_KEY: "dqn"},
    "ppo": {ALGORITHM_KEY: "ppo"},
    "ppo with memory": {ALGORITHM_KEY: "ppo", "learner.memory": 64},
}
CHECKS = ((0.25, 0.06), (0.55, 0.09))
"""The progress at which a run looks for a stall, and the share of the budget for each scout."""
PLATEAU_SHARE = 0.03
"""The share for the one scout of a run that levels off above random play, as a solved game does."""
EXAM_SHARE = 0.25
"""The time in which a player is measured, relative to the time for which a scout trains."""


class Findings(NamedTuple):
    """What the scouts of one trial cost and found."""

    trial: Trial
    moves: int
    games: int
    winner: tuple[Setup, dict[str, Any]] | None
    """The setup of a scout that was clearly ahead of the run, and its `Trainer.learned`."""


class Scouting:
    """One look at a run. It changes nothing in the run, so an interrupted one is simply redone."""

    def __init__(self, setup: Setup, check: int) -> None:
        self._setup, self._record, self._check = setup, setup.record, check
        self._stall: Stall | None = stall_of(setup.folder.metrics(), setup.profile)
        self._share = PLATEAU_SHARE if self._stall == "plateau" else CHECKS[check][1]
        memory = self._record.config.model_dump()["learner"].get("memory")
        self._current = "ppo with memory" if memory else self._record.algorithm
        self.scouts = {} if self._stall is None else dict(self._scouts())
        """The setup of each recipe to try, by its name; empty if the run is to go on as it is."""

    def notice(self) -> str:
        """Return what to tell the user before the scouts train."""
        share, names = len(self.scouts) * self._share, listed(list(self.scouts))
        return f"Returns have stopped rising, so {share:.0%} of the budget tries {names} anew."

    def run(
        self, trainer: Trainer, seconds: Callable[[], float], stop: Callable[[], bool]
    ) -> Findings | None:
        """Train each scout, and measure it on the same deals as the run.

        There are no findings after `stop()`, or if the run's own games take too long to measure.
        """
        assert self._stall
        budget = self._record.budget

        def measured(player: Trainer) -> Evaluation:
            end = seconds() + EXAM_SHARE * self._share * (budget.seconds or math.inf)
            return player.appraise(
                self._record.seed, trainer.moves, lambda: 0.0 if stop() else end - seconds()
            )

        own, moves, games, winner = measured(trainer), 0, 0, None
        if own.high is None or own.mean_return is None:
            return None
        best, chosen = own.high, None
        returns: dict[str, float | None] = {}
        for name, setup in self.scouts.items():
            began = seconds()
            with throwaway(setup) as scout:
                while (used := budget.progress(seconds() - began, scout.moves)) < self._share:
                    if stop() or scout.diverged:
                        break
                    randomness.reseed(setup.machine.device, setup.record.seed, scout.moves)
                    scout.step(used)
                moves, games = moves + scout.moves, games + scout.games
                result = Evaluation() if scout.diverged else measured(scout)
                returns[name] = result.mean_return
                if result.low is not None and result.low > best:
                    best, chosen, winner = result.low, name, (setup, scout.learned())
            if stop():
                return None
        trial = Trial(trainer.moves, self._stall, self._current, own.mean_return, returns, chosen)
        return Findings(trial, moves, games, winner)

    def _scouts(self) -> Iterator[tuple[str, Setup]]:
        """Yield the recipes that suit the game and the user's settings, the run's own last."""
        if self._stall == "plateau" and self._record.trials:
            return
        if any(group.image for group in self._setup.game.spec.groups):
            return  # Learning to see takes longer than a scout has, and than the run has had.
        # A user's network is written for one algorithm, and a user's word on memory stands.
        settled = self._record.custom_network or "learner.memory" in (self._record.given or ())
        family = self._record.algorithm
        names = sorted(RECIPES, key=lambda name: (name == self._current, name.startswith(family)))
        for number, name in enumerate(names, 1 + len(RECIPES) * self._check):
            if name != self._current and settled:
                continue
            try:
                scout = prepare_other(self._setup, RECIPES[name], number)
            except InputError:  # It cannot play this game, or lacks a setting that was given.
                continue
            yield name, scout
            if self._stall == "plateau":
                return
