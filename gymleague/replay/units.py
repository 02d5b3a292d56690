"""Storage units: the ways to cut a batch into the items that are stored and sampled whole."""

from collections.abc import Callable, Mapping

import numpy as np

from gymleague.replay.batches import SampleBatch

Cut = tuple[Mapping[str, np.ndarray], np.ndarray]
"""The rows to keep, and the lengths ([items] int64) of the items that they form."""


def _timesteps(batch: SampleBatch) -> Cut:
    return batch, np.ones(len(batch), np.int64)


def _sequences(batch: SampleBatch) -> Cut:
    if batch.seq_lens is None:
        raise ValueError("storing sequences needs SampleBatch(columns, seq_lens=...)")
    return batch, batch.seq_lens


def _episodes(batch: SampleBatch) -> Cut:
    if not {"t", "done"} <= batch.keys():
        raise ValueError("storing episodes needs the columns 't' and 'done'")
    # Episodes may be interleaved: gather each one's rows where its first row is.
    labels = batch.get("episode", np.zeros(len(batch)))
    _, first_rows, episode = np.unique(labels, return_index=True, return_inverse=True)
    order = np.argsort(first_rows[episode], kind="stable")
    episode, t, done = episode[order], batch["t"][order], batch["done"][order].astype(bool)
    begins = np.r_[True, (episode[1:] != episode[:-1]) | done[:-1] | (t[1:] == 0)]
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=len(batch))
    whole = (t[starts] == 0) & done[starts + lengths - 1]
    kept = order[np.repeat(whole, lengths)]
    return {name: column[kept] for name, column in batch.items()}, lengths[whole]


def _fragments(batch: SampleBatch) -> Cut:
    return batch, np.array([len(batch)])


UNITS: dict[str, Callable[[SampleBatch], Cut]] = {
    "timesteps": _timesteps,
    "sequences": _sequences,
    "episodes": _episodes,
    "fragments": _fragments,
}
