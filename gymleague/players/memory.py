"""A player's state for each slot, in arrays that grow as it is seated in more slots."""

import numpy as np


def with_room(table: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """Return the table, extended with zeros if it lacks a row for any of the slots."""
    missing = int(slots.max(initial=-1)) + 1 - len(table)
    if missing <= 0:
        return table
    return np.concatenate([table, np.zeros((missing, *table.shape[1:]), table.dtype)])


class FrameHistory:
    """Stacks each slot's latest observations, oldest first, padded with the game's first one."""

    def __init__(self, frames: int, blank: np.ndarray) -> None:
        self._frames = np.zeros((0, frames, blank.shape[1]), blank.dtype)  # [slots, frames, D]
        self._seen = np.zeros(0, np.bool_)  # [slots] bool

    def clear(self, slots: np.ndarray) -> None:
        self._frames, self._seen = with_room(self._frames, slots), with_room(self._seen, slots)
        self._seen[slots] = False

    def stacked(self, slots: np.ndarray, observations: np.ndarray, keep: bool) -> np.ndarray:
        """Return the stacks, [N, frames * D], that end in `observations`; store them if `keep`."""
        stack = np.concatenate([self._frames[slots, 1:], observations[:, None]], axis=1)
        first = ~self._seen[slots]
        stack[first] = observations[first, None]
        if keep:
            self._frames[slots], self._seen[slots] = stack, True
        return stack.reshape(len(slots), -1)
