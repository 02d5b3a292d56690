"""Records a learner's games whole, with the moves of every seat: see `Recording.whole_games`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gymleague.algorithms.contract import Decision, Inputs, Policy
from gymleague.algorithms.trajectories import Trajectories
from gymleague.games.teams import side_returns
from gymleague.players.contract import Turn
from gymleague.training.rollout.recording import RecordingPlayer
from gymleague.training.rollout.trajectories import TrajectoryBuilder


class WholeGameRecorder(RecordingPlayer):
    """Keeps one trajectory for each game of a single group of seats that take turns."""

    def begin(self, slots: np.ndarray, rng: np.random.Generator) -> None:
        self._live.begin(slots, rng)
        self._builders[0].clear(slots // len(self.spec.agents))

    def watch(self, own_id: int) -> None:
        loop = self._loop
        own = loop.seating == own_id
        playing = own.any(axis=1) & loop.live & ~loop.resigned.any(axis=1)
        self._builders[0].clear(np.flatnonzero(~playing))
        others = ~own | (loop.steps < loop.openings)[:, None]
        if len(slots := np.flatnonzero(loop.games.acting & others & playing[:, None])):
            turn, actions = loop.turn(0, slots), loop.actions.ravel()[slots]
            inputs = Inputs(turn.observations, turn.masks, turn.seats, np.zeros((len(slots), 0)))
            self._record(turn, self._live.policies[0].assess(inputs, actions, self.explore or {}))

    def observe(self, value_scale: float) -> list[tuple[int, np.ndarray, Trajectories]]:
        games, builder = self._loop.games, self._builders[0]
        if len(paid := np.unique(np.flatnonzero(games.reward) // len(self.spec.agents))):
            builder.rewarded(paid, side_returns(games.reward[paid], self._sides) / value_scale)
        # A contest is scored where it is cut short, so a truncation ends it like any other end.
        if len(ended := np.flatnonzero(~self._loop.live & (builder.lengths > 0))):
            builder.terminated(ended)
        finished = [
            (0, which * len(self.spec.agents), rows._replace(seat=rows.extras.pop("seat")))
            for which, rows in builder.finished
        ]
        builder.finished.clear()
        return finished

    def _new_builders(self, policies: Sequence[Policy]) -> list[TrajectoryBuilder]:
        sizes = self._loop.games.size, 1, self._recording.longest, (len(self._sides),)
        return [TrajectoryBuilder(self.spec.groups[0], policies[0], *sizes)]

    def _record(self, turn: Turn, decision: Decision) -> None:
        decision = decision._replace(extras={**decision.extras, "seat": turn.seats})
        self._builders[0].decided(
            replace(turn, slots=turn.slots // len(self.spec.agents)), decision
        )
