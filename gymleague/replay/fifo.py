"""The first-in, first-out replay buffer, which stores each column in a ring."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gymleague.replay.batches import count_rows
from gymleague.stateful import Stateful

Allocator = Callable[[str, tuple[int, ...], np.dtype], Any]
"""A function that returns zeroed storage for a column, given its name, shape and dtype."""


def in_memory(_: str, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Allocate a column as a NumPy array. This is the default `Allocator`."""
    return np.zeros(shape, dtype)


class Transition(NamedTuple):
    """One decision of a seat, with the reward and the state that followed it."""

    state: Any
    action: Any
    reward: Any
    next_state: Any


class Transitions(Sequence[Transition]):
    """Copies of some rows of a buffer: a sequence of `Transition`s, kept as `columns`."""

    def __init__(self, columns: dict[str, np.ndarray]) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return count_rows(self.columns)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Transitions({name: column[index] for name, column in self.columns.items()})
        row = range(len(self))[index]
        return Transition(*(self.columns[name][row] for name in Transition._fields))


class ExperienceReplayBuffer(Stateful):
    """A first-in, first-out buffer of `size` rows, which drops the oldest when it is full.

    Each row keeps its *position*, the count of rows that came before it; the buffer holds the
    positions from `start` up to `stop`. The first rows fix the columns and their shapes, and
    `allocate` makes their rings.
    """

    def __init__(self, size: int, *, allocate: Allocator = in_memory) -> None:
        if size < 1:
            raise ValueError(f"a buffer's size must be at least 1, not {size}")
        self.size = size
        self._allocate = allocate
        self.start = self.stop = 0
        self._columns: dict[str, np.ndarray] = {}  # each [size, ...]

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    def len(self) -> int:
        """The number of rows held."""
        return len(self)

    def push(self, transition: Transition) -> None:
        """Add one transition."""
        fields = {name: np.asarray(getattr(transition, name))[None] for name in Transition._fields}
        self.extend({**fields, "weight": np.ones(1, np.float32)})

    def extend(self, columns: Mapping[str, np.ndarray]) -> None:
        """Add many rows, given as equally long columns."""
        count = count_rows(columns)
        if not count:
            return
        self._make_room_for(columns)
        kept = min(count, self.size)
        first = (self.stop + count - kept) % self.size
        before_wrap = min(kept, self.size - first)
        for name, ring in self._columns.items():
            rows = columns[name][count - kept :].reshape(kept, *ring.shape[1:])
            ring[first : first + before_wrap] = rows[:before_wrap]
            if kept > before_wrap:
                ring[: kept - before_wrap] = rows[before_wrap:]
        self.stop += count
        self.start = max(self.start, self.stop - self.size)

    def sample(self, n: int, sample_less: bool = False) -> Transitions:
        """Return the `n` oldest rows, in order. With `sample_less`, fewer are not an error."""
        if n < 0 or (n > len(self) and not sample_less):
            raise ValueError(
                f"cannot sample {n} of {len(self)} rows; sample_less=True gives what there is"
            )
        return Transitions(self.take(self.start + np.arange(min(n, len(self)))))

    def sample_and_pop(self, n: int, sample_less: bool = False) -> Transitions:
        """Return the `n` oldest rows as `sample` does, and remove them from the buffer."""
        oldest = self.sample(n, sample_less)
        self.start += len(oldest)
        return oldest

    def take(
        self, positions: np.ndarray, names: Iterable[str] | None = None
    ) -> dict[str, np.ndarray]:
        """Return copies of the stored rows at `positions`: all columns, or those in `names`."""
        places = positions % self.size
        wanted = self._columns if names is None else names
        return {name: self._columns[name].take(places, axis=0) for name in wanted}

    def state(self) -> dict[str, Any]:
        """Return the checkpoint state. Its arrays are views, valid until the buffer changes."""
        used = min(self.stop, self.size)
        columns = {name: ring[:used] for name, ring in self._columns.items()}
        return {"start": self.start, "stop": self.stop, "columns": columns}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Load a checkpoint from the `state` of a buffer of the same size."""
        self._columns, self.start, self.stop = {}, 0, 0
        self.extend(state["columns"])
        self.start, self.stop = state["start"], state["stop"]

    def _make_room_for(self, columns: Mapping[str, np.ndarray]) -> None:
        if not self._columns:
            self._columns = {
                name: self._allocate(name, (self.size, *column.shape[1:]), column.dtype)
                for name, column in columns.items()
            }
        if columns.keys() != self._columns.keys():
            raise ValueError(f"the buffer holds {list(self._columns)}, not {list(columns)}")
        for name, ring in self._columns.items():
            column = columns[name]
            if column.size // len(column) != math.prod(ring.shape[1:]):
                raise ValueError(
                    f"{name} has shape {ring.shape[1:]} in the buffer, not {column.shape[1:]}"
                )
            # A reward of 1 followed by one of 0.5 must not be rounded.
            if column.dtype != ring.dtype:
                wider = np.result_type(ring.dtype, column.dtype)
                self._columns[name] = ring.astype(wider, copy=False)


def pad(
    buffer: ExperienceReplayBuffer,
    n: int,
    state_col_dim: int = 1,
    action_col_dim: int = 1,
    reward_col_dim: int = 1,
    next_state_col_dim: int = 1,
) -> None:
    """Push `n` all-zero transitions of these widths. Their `weight` of 0 keeps them from a loss."""
    buffer.extend(
        {
            "state": np.zeros((n, state_col_dim), np.float32),
            "action": np.zeros((n, action_col_dim), np.int8),
            "reward": np.zeros((n, reward_col_dim), np.float32),
            "next_state": np.zeros((n, next_state_col_dim), np.float32),
            "weight": np.zeros(n, np.float32),
        }
    )
