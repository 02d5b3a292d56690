"""A learner as the play loop sees it: a player that explores and records what it does."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gymleague.algorithms.contract import Decision, Policy
from gymleague.algorithms.task import Recording
from gymleague.algorithms.trajectories import Trajectories
from gymleague.arena.loop import PlayLoop
from gymleague.errors import GameError
from gymleague.players.contract import Player, Turn
from gymleague.players.network import NetworkPlayer
from gymleague.stateful import Stateful
from gymleague.training.rollout.central import CentralView
from gymleague.training.rollout.credit import TeamCredit
from gymleague.training.rollout.trajectories import TrajectoryBuilder


class _Rival(NetworkPlayer):
    """Plays a learner as an opponent, with the exploration of `Recording.as_rival`."""

    def __init__(
        self, learner: "RecordingPlayer", policies: Sequence[Policy], changes: Mapping[str, Any]
    ) -> None:
        super().__init__(learner.spec, policies)
        self._learner, self._changes = learner, changes

    def choose(self, turn: Turn) -> np.ndarray:
        explore = self._learner.explore
        return self.decide(turn, explore and {**explore, **self._changes}).actions


class RecordingPlayer(Stateful, Player):
    """Plays a learner's live policies in one play loop. Call `observe` after each step."""

    saved = ("_builders", "_since_flush")
    remembers = True

    def __init__(
        self,
        loop: PlayLoop,
        policies: Sequence[Policy],
        sides: Sequence[Sequence[int]],
        recording: Recording,
    ) -> None:
        games, spec = loop.games, loop.games.spec
        super().__init__(spec)
        self._loop, self._recording, self._live = loop, recording, NetworkPlayer(spec, policies)
        self._sides = sides
        self._builders = self._new_builders(policies)
        self._parts: dict[str, Any] = {}
        if recording.team_discount is not None and max(map(len, sides)) > 1:
            self._parts["credit"] = TeamCredit(games, sides, recording.team_discount)
        if recording.central:
            self._parts["central"] = CentralView(games, recording.central == "state")
        self._since_flush = 0
        self.rival = _Rival(self, policies, recording.as_rival or {})
        self.explore: Mapping[str, Any] | None = None
        self.values: list[float] = []
        """The mean value of each turn's chosen actions, for the `q_value` metric."""
        self.faults: list[float] = []
        """One NaN for each turn in which an action was not finite."""

    def begin(self, slots: np.ndarray, rng: np.random.Generator) -> None:
        self._live.begin(slots, rng)
        for part in (*self._builders, *self._parts.values()):
            part.clear(slots)

    def choose(self, turn: Turn) -> np.ndarray:
        decision = self._decide(turn)
        self._record(turn, decision)
        if decision.values is not None:
            self.values.append(float(decision.values.sum()) / len(turn.slots))
        return decision.actions

    def watch(self, own_id: int) -> None:
        """See the loop's actions before it plays them. This learner sits in it under `own_id`."""

    def observe(self, value_scale: float) -> list[tuple[int, np.ndarray, Trajectories]]:
        """Record the rewards and episode ends of the step that the loop has just made.

        Return the finished batches, each as (the group, the slot of each row, the rows).
        """
        games, credit = self._loop.games, self._parts.get("credit")
        reward, ended = credit.settle() if credit else (games.reward, games.terminated)
        if central := self._parts.get("central"):
            central.note()
        rewarded = np.flatnonzero(reward != 0)
        rewards = reward.ravel()[rewarded] / value_scale
        terminated, truncated = np.flatnonzero(ended), np.flatnonzero(games.truncated)
        for group, builder in enumerate(self._builders):
            if len(rewarded):
                builder.rewarded(rewarded, rewards)
            if len(slots := terminated[builder.lengths[terminated] > 0]):
                builder.terminated(slots)
            if len(slots := truncated[builder.lengths[truncated] > 0]):
                # The action is never played, so it must not use up the loop's random numbers.
                turn = replace(self._loop.turn(group, slots), rng=np.random.default_rng(0))
                builder.truncated(turn, self._decide(turn))
        if self._recording.flush_rows:
            self._flush_if_due()
        finished = []
        for group, builder in enumerate(self._builders):
            finished += [(group, *batch) for batch in builder.finished]
            builder.finished.clear()
        return finished

    def forget(self) -> None:
        """Drop the unfinished trajectories, because the learner has been reset."""
        self._since_flush = 0
        for builder in self._builders:
            builder.clear(np.arange(len(builder.lengths)))

    def remembered(self) -> Any:
        return self._live.remembered()

    def recall(self, remembered: Any) -> None:
        self._live.recall(remembered)

    def state(self) -> dict[str, Any]:
        return super().state() | {name: part.state() for name, part in self._parts.items()}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Restore a `state`. The play loop must have been restored first."""
        super().restore(state)
        self.values = []
        for builder in self._builders:
            live = self._loop.live
            builder.clear(np.flatnonzero(~live.repeat(len(builder.lengths) // len(live))))
        for name, part in self._parts.items():
            part.restore(state[name])

    def _new_builders(self, policies: Sequence[Policy]) -> list[TrajectoryBuilder]:
        sizes = self._loop.games.size, len(self.spec.agents), self._recording.longest
        pairs = zip(self.spec.groups, policies, strict=True)
        return [TrajectoryBuilder(group, policy, *sizes) for group, policy in pairs]

    def _record(self, turn: Turn, decision: Decision) -> None:
        self._builders[turn.group].decided(turn, decision)

    def _decide(self, turn: Turn) -> Decision:
        decision = self._live.decide(turn, self.explore)
        actions = self.spec.groups[turn.group].actions
        if not actions.count and not np.isfinite(decision.actions).all():
            # The game must not see it. The run stops on the NaN before anything is learned.
            self.faults.append(math.nan)
            decision = decision._replace(
                actions=actions.sample(turn.masks, np.zeros(len(turn.seats)))
            )
        if self._recording.checked and not actions.legal(turn.masks, decision.actions).all():
            raise GameError(
                f"your policy chose an illegal action in {self.spec.name}; follow inputs.masks"
            )
        if central := self._parts.get("central"):
            central.note()
            return decision._replace(extras={**decision.extras, "central": central.of(turn.slots)})
        return decision

    def _flush_if_due(self) -> None:
        batches = (rows for builder in self._builders for _, rows in builder.finished)
        self._since_flush += sum(int(rows.trainable.sum()) for rows in batches)
        waiting = sum(builder.waiting() for builder in self._builders)
        if self._since_flush + waiting >= self._recording.flush_rows:
            self._since_flush = 0
            for builder in self._builders:
                builder.flush()
