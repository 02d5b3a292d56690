"""Builds `Trajectories` from the decisions and rewards of many slots (game and seat) at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gymleague.algorithms.contract import Decision, Policy
from gymleague.algorithms.trajectories import Trajectories
from gymleague.games.spec import SeatGroup
from gymleague.players.contract import Turn
from gymleague.replay.batches import spans
from gymleague.stateful import Stateful

MOST_BYTES = 128 * 2**20
"""The memory limit of one builder. Trajectories get shorter to fit, down to 8 transitions."""


class TrajectoryBuilder(Stateful):
    """Holds each slot's latest decisions until its episode ends or its trajectory is full."""

    saved = ("lengths", "_carried")

    def __init__(
        self,
        group: SeatGroup,
        policy: Policy,
        games: int,
        seats: int,
        longest: int,
        reward_shape: tuple[int, ...] = (),
    ) -> None:
        slots, actions, frames = games * seats, group.actions, policy.frames
        width = policy.narrowed(group.blank).shape[1]
        row_bytes = width * np.dtype(group.sensor.dtype).itemsize + actions.mask_width
        self._capacity = frames + min(max(MOST_BYTES // (slots * row_bytes), 8), longest)
        self._seats, self._frames, self._narrowed = seats, frames, policy.narrowed
        rows = slots * self._capacity
        self._columns = {  # each [slots * room, ...]
            "observation": np.zeros((rows, width), group.sensor.dtype),
            "mask": np.zeros((rows, actions.mask_width), np.bool_),
            "action": np.zeros((rows, *actions.shape), actions.dtype),
            "reward": np.zeros((rows, *reward_shape), np.float32),
        }
        self._extras: dict[str, np.ndarray] = {}  # likewise, allocated at first use
        self.lengths = np.zeros(slots, np.int64)  # [slots] int64
        self._carried = np.zeros(slots, np.int64)  # [slots] int64, leading rows kept as frames
        self.finished: list[tuple[np.ndarray, Trajectories]] = []
        """Finished batches, each as (the slot of each row, the rows)."""

    def clear(self, slots: np.ndarray) -> None:
        """Drop the unfinished trajectories of these slots."""
        self.lengths[slots] = self._carried[slots] = 0

    def decided(self, turn: Turn, decision: Decision) -> None:
        """Append a decision to the trajectory of each slot in a turn."""
        self._append(turn, decision)
        self._cut(turn.slots[self.lengths[turn.slots] == self._capacity])

    def rewarded(self, slots: np.ndarray, rewards: np.ndarray) -> None:
        """Add rewards to each slot's latest decision. A slot that has made none gets nothing."""
        lengths = self.lengths[slots]
        rows, holding = slots * self._capacity + lengths - 1, lengths > 0
        self._columns["reward"][rows[holding]] += rewards[holding]

    def terminated(self, slots: np.ndarray) -> None:
        """Finish the trajectories of these slots, none of them empty, as terminal."""
        self._finish(slots, terminal=True)
        self.clear(slots)

    def truncated(self, turn: Turn, decision: Decision) -> None:
        """Finish truncated trajectories, with the unplayed `decision` as the bootstrap row."""
        self._append(turn, decision)
        self._finish(turn.slots, terminal=False)
        self.clear(turn.slots)

    def waiting(self) -> int:
        """Return the number of complete transitions held, which excludes each last decision."""
        return int(np.maximum(self.lengths - self._carried - 1, 0).sum())

    def flush(self) -> None:
        """Finish trajectories early, so that no complete transition is left `waiting`."""
        self._cut(np.flatnonzero(self.lengths - self._carried > 1))

    def state(self) -> dict[str, Any]:
        rows = self._rows_of(np.flatnonzero(self.lengths))
        held = {"columns": _taken(self._columns, rows), "extras": _taken(self._extras, rows)}
        return super().state() | held

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        rows, self.finished = self._rows_of(np.flatnonzero(self.lengths)), []
        for name, column in self._columns.items():
            column[rows] = state["columns"][name]
        self._put_extras(rows, state["extras"])

    def _rows_of(self, slots: np.ndarray) -> np.ndarray:
        return spans(slots * self._capacity, self.lengths[slots])

    def _append(self, turn: Turn, decision: Decision) -> None:
        rows, columns = turn.slots * self._capacity + self.lengths[turn.slots], self._columns
        columns["observation"][rows] = self._narrowed(turn.observations)
        columns["mask"][rows] = turn.masks
        columns["action"][rows], columns["reward"][rows] = decision.actions, 0
        self._put_extras(rows, decision.extras)
        self.lengths[turn.slots] += 1

    def _put_extras(self, rows: np.ndarray, extras: Mapping[str, np.ndarray]) -> None:
        for name, values in extras.items():
            if name not in self._extras:
                shape = (len(self.lengths) * self._capacity, *values.shape[1:])
                self._extras[name] = np.zeros(shape, values.dtype)
            self._extras[name][rows] = values

    def _cut(self, slots: np.ndarray) -> None:
        """Finish trajectories mid-episode. The last decision and its frames start the next ones."""
        if not len(slots):
            return
        self._finish(slots, terminal=False)
        kept = np.minimum(self.lengths[slots], self._frames)
        front = spans(slots * self._capacity, kept)
        back = spans(slots * self._capacity + self.lengths[slots] - kept, kept)
        for column in (*self._columns.values(), *self._extras.values()):
            column[front] = column[back]
        self.lengths[slots], self._carried[slots] = kept, kept - 1

    def _finish(self, slots: np.ndarray, terminal: bool) -> None:
        rows = self._rows_of(slots)
        slot, place = np.divmod(rows, self._capacity)
        last = place == self.lengths[slot] - 1
        finished = Trajectories(
            **_taken(self._columns, rows),
            seat=slot % self._seats,
            place=place,
            terminal=last & terminal,
            bootstrap=last & (not terminal),
            burn_in=place < self._carried[slot],
            extras=_taken(self._extras, rows),
        )
        self.finished.append((slot, finished))


def _taken(columns: Mapping[str, np.ndarray], rows: np.ndarray) -> dict[str, Any]:
    return {name: column.take(rows, axis=0) for name, column in columns.items()}
