"""Batches of experience, as named columns."""

from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView

import numpy as np
from numpy.typing import ArrayLike

DEFAULT_POLICY_ID = "default_policy"
"""The policy that a plain `SampleBatch` belongs to."""


class SampleBatch(Mapping[str, np.ndarray]):
    """A mapping of equally long arrays, whose `len` counts rows.

    `seq_lens` cuts the rows into sequences. The columns `t` (step within the episode), `done` and
    `episode` mark episodes.
    """

    def __init__(self, columns: Mapping[str, ArrayLike], seq_lens: ArrayLike | None = None) -> None:
        self._columns = {name: np.asarray(column) for name, column in columns.items()}
        self._rows = count_rows(self._columns)
        self.seq_lens = None if seq_lens is None else np.asarray(seq_lens, np.int64)  # [S] int64
        if self.seq_lens is not None and (
            self.seq_lens.sum() != self._rows or (self.seq_lens < 1).any()
        ):
            raise ValueError(f"seq_lens must be positive and add up to the {self._rows} rows")

    def __getitem__(self, name: str) -> np.ndarray:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return self._rows

    # The inherited views would take their length from `len`, which counts rows.
    def keys(self) -> KeysView[str]:
        return self._columns.keys()

    def values(self) -> ValuesView[np.ndarray]:
        return self._columns.values()

    def items(self) -> ItemsView[str, np.ndarray]:
        return self._columns.items()

    def __repr__(self) -> str:
        return f"SampleBatch({self._rows} rows of {', '.join(self._columns)})"


class MultiAgentBatch:
    """A `SampleBatch` for each policy id, in `policy_batches`. Its `len` counts timesteps."""

    def __init__(self, policy_batches: Mapping[str, SampleBatch]) -> None:
        self.policy_batches = dict(policy_batches)

    def __len__(self) -> int:
        return sum(map(len, self.policy_batches.values()))

    def __repr__(self) -> str:
        return f"MultiAgentBatch({self.policy_batches})"


def count_rows(columns: Mapping[str, np.ndarray]) -> int:
    """Return the length that all the columns share, or raise `ValueError` if they differ."""
    lengths = {column.shape[:1] for column in columns.values()}
    if len(lengths) > 1 or () in lengths:
        shapes = {name: column.shape for name, column in columns.items()}
        raise ValueError(f"columns must be equally long arrays, but their shapes are {shapes}")
    return lengths.pop()[0] if lengths else 0


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the concatenation of `range(start, start + length)` for each start and length."""
    ends = np.cumsum(lengths)
    if not len(ends) or (ends[-1] == len(ends) and lengths.max() == 1):
        return starts
    return np.repeat(starts - (ends - lengths), lengths) + np.arange(ends[-1])
