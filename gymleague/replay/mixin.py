"""The mix-in buffer: the newest experience, handed out once, mixed with replayed experience."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from gymleague.errors import unknown
from gymleague.replay.batches import DEFAULT_POLICY_ID, MultiAgentBatch, SampleBatch, spans
from gymleague.replay.fifo import Allocator, ExperienceReplayBuffer, in_memory
from gymleague.replay.units import UNITS
from gymleague.stateful import Stateful

DrawOrder = Literal["random", "shuffled"]


class Draw(NamedTuple):
    """The positions, in one policy's store, of the fresh and replayed rows of a sample."""

    fresh: np.ndarray  # [F] int64
    replayed: np.ndarray  # [R] int64


class Store(Stateful):
    """One policy's rows, and two queues of the items that they form: all, and the fresh ones."""

    saved = ("rows", "items", "fresh")

    def __init__(self, capacity: int, allocate: Allocator) -> None:
        self.rows = ExperienceReplayBuffer(capacity, allocate=allocate)
        self.items = ExperienceReplayBuffer(capacity)
        self.fresh = ExperienceReplayBuffer(capacity)

    def add(self, columns: Mapping[str, np.ndarray], lengths: np.ndarray) -> None:
        items = {"start": self.rows.stop + np.cumsum(lengths) - lengths, "length": lengths}
        self.rows.extend(columns)
        for queue in (self.items, self.fresh):
            queue.extend(items)
            # An item goes when its first row does. No more items than rows can have gone.
            lost_rows = self.rows.start - queue.sample(1).columns["start"][0]
            if lost_rows > 0:
                starts = queue.sample(lost_rows, sample_less=True).columns["start"]
                queue.sample_and_pop(int(np.searchsorted(starts, self.rows.start)))


class MultiAgentMixInReplayBuffer:
    """A store of `capacity` timesteps for each policy, sampled as fresh items plus replayed ones.

    `storage_unit` says what an item is: "timesteps", "sequences", "episodes" or "fragments".
    `replay_ratio` is the share of a sample that is replayed. A policy gives nothing until it has
    had `learning_starts` timesteps. Replayed items are drawn at "random", with repeats, or
    "shuffled", with none within a sample. `allocate` is that of `ExperienceReplayBuffer`.
    """

    def __init__(
        self,
        capacity: int,
        storage_unit: str = "timesteps",
        replay_ratio: float = 0.66,
        learning_starts: int = 0,
        seed: int | None = None,
        *,
        order: DrawOrder = "random",
        allocate: Allocator = in_memory,
    ) -> None:
        if not 0 <= replay_ratio <= 1:
            raise ValueError(f"replay_ratio must be between 0 and 1, not {replay_ratio}")
        if capacity < 1:
            raise ValueError(f"capacity must be at least 1, not {capacity}")
        if storage_unit not in UNITS:
            raise unknown("storage unit", storage_unit, UNITS)
        if order not in ("random", "shuffled"):
            raise unknown("order", order, ("random", "shuffled"))
        self.capacity = capacity
        self.storage_unit = storage_unit
        self.replay_ratio = replay_ratio
        self.learning_starts = learning_starts
        self.order = order
        self.stores: dict[str, Store] = {}
        self._allocate = allocate
        self._rng = np.random.default_rng(seed)

    def __len__(self) -> int:
        return sum(len(store.rows) for store in self.stores.values())

    def add(self, batch: SampleBatch | MultiAgentBatch) -> None:
        """Cut a batch into items, store them and queue them as fresh."""
        if not isinstance(batch, MultiAgentBatch):
            batch = MultiAgentBatch({DEFAULT_POLICY_ID: batch})
        cut = {
            policy_id: UNITS[self.storage_unit](rows)
            for policy_id, rows in batch.policy_batches.items()
            if len(rows)
        }
        longest = max((lengths.max(initial=0) for _, lengths in cut.values()), default=0)
        if longest > self.capacity:
            raise ValueError(f"an item of {longest} timesteps needs a capacity of at least that")
        for policy_id, (columns, lengths) in cut.items():
            if len(lengths):
                if policy_id not in self.stores:
                    self.stores[policy_id] = Store(self.capacity, self._allocate)
                self.stores[policy_id].add(columns, lengths)

    def sample(self, n: int) -> MultiAgentBatch:
        """Return up to `n` items for each policy that can be sampled, the fresh ones first."""
        batches = {}
        for policy_id, store in self.stores.items():
            fresh, replayed = self._pick(policy_id, n)
            starts, lengths = np.concatenate([fresh, replayed], axis=1)
            if len(starts):
                seq_lens = None if self.storage_unit == "timesteps" else lengths
                batches[policy_id] = SampleBatch(store.rows.take(spans(starts, lengths)), seq_lens)
        return MultiAgentBatch(batches)

    def draw(self, policy_id: str, n: int, fill: bool = False) -> Draw:
        """Sample for one policy, but return positions, for callers that need neighbouring rows.

        With `fill`, replayed items make up for a lack of fresh ones.
        """
        fresh, replayed = self._pick(policy_id, n, fill)
        return Draw(spans(*fresh), spans(*replayed))

    def is_warm(self, policy_id: str) -> bool:
        """Return whether a policy has received `learning_starts` timesteps, and can be sampled."""
        store = self.stores.get(policy_id)
        return store is not None and store.rows.stop >= self.learning_starts

    def state(self) -> dict[str, Any]:
        """Return the checkpoint state: every policy's store, and the random generator."""
        stores = {policy_id: store.state() for policy_id, store in self.stores.items()}
        return {"stores": stores, "rng": self._rng.bit_generator.state}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Load a checkpoint from the `state` of a buffer of the same capacity."""
        self._rng.bit_generator.state = state["rng"]
        self.stores = {}
        for policy_id, stored in state["stores"].items():
            self.stores[policy_id] = Store(self.capacity, self._allocate)
            self.stores[policy_id].restore(stored)

    def _pick(self, policy_id: str, n: int, fill: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return the fresh and the replayed items, each [2, items]: start positions and lengths."""
        if n < 0:
            raise ValueError(f"cannot sample {n} items")
        if not self.is_warm(policy_id):
            return np.zeros((2, 0), np.int64), np.zeros((2, 0), np.int64)
        store, ratio = self.stores[policy_id], self.replay_ratio
        room = self._round(n * (1 - ratio))
        fresh = store.fresh.sample_and_pop(room, sample_less=True)
        if fill or ratio == 1:
            count = n - len(fresh)
        else:
            count = min(n - room, self._round(len(fresh) * ratio / (1 - ratio)))
        held = len(store.items)
        if self.order == "shuffled":
            picks = self._rng.choice(held, min(count, held), replace=False)
        else:
            picks = self._rng.integers(held, size=count)
        replayed = store.items.take(store.items.start + picks)
        return _as_items(fresh.columns), _as_items(replayed)

    def _round(self, value: float) -> int:
        """Round up or down at random, so that the mean is exact."""
        return int(round(value, 9) + self._rng.random())


def _as_items(columns: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.array([columns["start"], columns["length"]])
