"""Actions that are too many to number: continuous values, many choices at once, or both."""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.games.actions import elements
from gymleague.games.actions.contract import Actions
from gymleague.games.actions.sampling import pick_legal, uniform
from gymleague.observation.sensors import Misfit


class FactoredActions(Actions):
    """Actions as rows of K numbers: the index of each discrete choice, then the `Box` values."""

    dtype = np.float32

    def __init__(self, space: spaces.Space) -> None:
        self._space = space
        # For each element: its bounds, whether it is in a `Box`, and whether it is an integer.
        facts: list[tuple[float, float, bool, bool]] = []
        self._leaf_widths: list[int] = []
        for leaf in elements.leaves(space):
            if isinstance(leaf, spaces.Box):
                bounds = zip(leaf.low.flat, leaf.high.flat, strict=True)
                facts += [(low, high, True, leaf.low.dtype.kind != "f") for low, high in bounds]
                self._leaf_widths.append(0)
            else:
                facts += [(each[0], each[-1], False, True) for each in elements.options(leaf)]
                self._leaf_widths.append(sum(map(len, elements.options(leaf))))
        self.minimum, self.maximum, in_box, integral = np.array(facts, np.float64).T  # each [K]
        continuous, self.integral = in_box > 0, integral > 0  # each [K] bool
        self._order = np.argsort(continuous, kind="stable")  # [K], the element in each column
        self.columns = np.argsort(self._order)  # [K], the column of each element
        self.offsets = np.where(continuous, 0, self.minimum)  # [K], the value of index 0
        sizes = (self.maximum - self.minimum + 1)[~continuous]
        self.choices, self.shape = sizes.astype(np.int64).tolist(), (len(facts),)
        self.low = self.minimum[continuous].astype(np.float32)
        self.high = self.maximum[continuous].astype(np.float32)
        # With no choice there is one entry, always true, so that no mask is empty.
        self.mask_width = max(sum(self.choices), 1)
        self._spans = [slice(*ends) for ends in pairwise(accumulate(self.choices, initial=0))]

    def decode(self, action: Any) -> Any:
        return elements.assemble(self._space, self._elements(np.asarray(action, np.float64)))

    def decode_all(self, actions: np.ndarray) -> list[Any]:
        values, space = self._elements(actions.astype(np.float64)), self._space
        if isinstance(space, spaces.Box) and space.shape:  # The usual case, converted at once.
            return list(values.astype(space.dtype, order="C").reshape(-1, *space.shape))
        return [elements.assemble(space, row) for row in values]

    def _elements(self, actions: np.ndarray) -> np.ndarray:
        """Return the elements of actions ([..., K] float64) in the space's order and bounds."""
        values = actions[..., self.columns] + self.offsets
        values = np.minimum(np.maximum(values, self.minimum), self.maximum)
        return np.where(self.integral, values.round(), values)

    def encode(self, action: Any) -> np.ndarray:
        values = elements.elements_of(self._space, action)
        inside = np.isfinite(values) & (values >= self.minimum) & (values <= self.maximum)
        if not inside.all() or (values[self.integral] % 1).any():
            raise elements.outside(self._space, action)
        return (values - self.offsets)[self._order].astype(np.float32)

    def mask(self, given: Any) -> np.ndarray:
        if not self.choices:
            return np.ones(1)
        given = elements.unpadded(given, self.choices)
        mask = elements.end_to_end(self._space, given, self._leaf_widths)
        if len(mask) != self.mask_width:
            raise Misfit(f"the action mask has {len(mask)} entries for {self.mask_width} options")
        # Games mask every option of a dead unit, so such a choice gets its first option.
        mask = mask != 0
        if mask.any():
            for span in self._spans:
                mask[span.start] |= not mask[span].any()
        return mask

    def sample(self, masks: np.ndarray, draws: np.ndarray) -> np.ndarray:
        seeds, first = (draws * 2**53).astype(np.uint64)[:, None], len(self.choices)
        each = uniform(seeds, np.arange(self.shape[0])[None])
        actions = np.empty(each.shape, np.float32)
        for choice, span in enumerate(self._spans):
            legal = np.ascontiguousarray(masks[:, span])
            actions[:, choice] = pick_legal(legal, np.ascontiguousarray(each[:, choice]))
        centre, half_width = self.extent()
        actions[:, first:] = centre + half_width * (2 * each[:, first:] - 1)
        return actions

    def legal(self, masks: np.ndarray, actions: np.ndarray) -> np.ndarray:
        legal = np.isfinite(actions).all(axis=1)
        for choice, span in enumerate(self._spans):
            legal &= (
                masks[:, span] & (np.arange(self.choices[choice]) == actions[:, [choice]])
            ).any(1)
        return legal
