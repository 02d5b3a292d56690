"""Lets the line patterns that have a stone in common learn together.

A table alone learns each pattern only from the positions that hold it, and most patterns are rare.
So it is trained as the sum of its own entries and of a weight for each stone in a line. Those
weights are added into the table after every step, which leaves playing as cheap as it was.
"""

import numpy as np
import torch
from torch import nn

from gymleague.nn.patterns import LinePatterns


class SharedSteps:
    """Per-stone weights for a pattern table. Give `change` to its optimizer, then call `attach`."""

    def __init__(self, lines: LinePatterns) -> None:
        self._table, stones = lines.table, lines.stones()
        self._stones_of = _bags(stones, lines.table.device)
        self._patterns_with = _bags(stones.T, lines.table.device)
        self.change = nn.Parameter(lines.table.new_zeros(stones.shape[1] * lines.features))
        self._features = lines.features

    def attach(self, optimizer: torch.optim.Optimizer) -> None:
        """Hook into the optimizer, so that each step adds the per-stone update to the table."""
        optimizer.register_step_pre_hook(self._gather)
        optimizer.register_step_post_hook(self._scatter)

    def _gather(self, *_: object) -> None:
        assert self._table.grad is not None
        self.change.grad = self._sums(self._table.grad, *self._patterns_with)

    @torch.no_grad()
    def _scatter(self, *_: object) -> None:
        self._table.add_(self._sums(self.change.detach(), *self._stones_of))
        self.change.zero_()

    def _sums(self, flat: torch.Tensor, rows: torch.Tensor, starts: torch.Tensor) -> torch.Tensor:
        table = flat.view(-1, self._features)
        return nn.functional.embedding_bag(rows, table, starts, mode="sum").flatten()


def _bags(chosen: np.ndarray, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """Return a bool matrix as `embedding_bag` inputs: the true columns, and each row's offset."""
    rows, columns = chosen.nonzero()
    starts = np.searchsorted(rows, np.arange(len(chosen)))
    return torch.tensor(columns, device=device), torch.tensor(starts, device=device)
