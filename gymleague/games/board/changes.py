"""What moves change on a board, and the view in which each seat's moves look like the first's.

Letters: N moves, P seats, C planes. A board is [N, cells, C] bool.
"""

import numpy as np

from gymleague.games.board.geometry import Grid

SAMPLE = 256
LEAST_GAIN = 0.15
"""A seat's board is turned only if that brings it so much nearer to the first seat's, out of 6."""


def in_movers_frame(
    grid: Grid, before: np.ndarray, after: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """Return the boards `after` some moves as the movers would see them.

    The next seat may see the board turned, and its planes in another order. For each pair of seats
    (`pairs`: [N] int64), this takes the frame in which a move changes least. A plane that does not
    follow from any earlier one, such as a map of the legal moves, counts as unchanged.
    """
    aligned = before.copy()
    for pair in np.unique(pairs):
        rows = np.flatnonzero(pairs == pair)
        some = rows[:: max(len(rows) // SAMPLE, 1)]
        order, later = next_frame(grid, before[some], after[some])
        for plane in np.flatnonzero(later >= 0):
            aligned[rows, :, plane] = after[rows, :, later[plane]][:, order]
    return aligned


def next_frame(grid: Grid, before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where the next seat sees each of a mover's cells ([cells]) and planes ([C], or -1)."""
    old, fits = _flat(before), []
    for order in grid.orders().values():
        new = _flat(after[:, order])
        errors = new.sum(axis=0)[:, None] + old.sum(axis=0) - 2 * new.T @ old  # [new, old]
        fits.append((errors.min(axis=1).sum(), order, errors))
    _, order, errors = min(fits, key=lambda fit: fit[0])
    marked, later = new.sum(axis=0), np.full(old.shape[1], -1)
    follows = errors.min(axis=1) < 0.8 * np.minimum(marked, len(new) - marked)
    # Where planes hold earlier positions too, the one that changed is written last.
    for plane in sorted(np.flatnonzero(follows), key=lambda plane: errors[plane].min()):
        later[errors[plane].argmin()] = plane
    return order, later


def seat_views(
    grid: Grid, before: np.ndarray, after: np.ndarray, seats: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the order of cells ([P, cells]) and of planes ([P, C]) in the views of `count` seats.

    A view only rearranges what a seat sees, so a poor guess costs some speed and nothing else.
    """
    cells = np.tile(np.arange(grid.cells), (count, 1))
    planes = np.tile(np.arange(before.shape[2]), (count, 1))
    from scipy.optimize import linear_sum_assignment  # Slow to import, and only boards need it.

    first, *others = np.unique(seats)
    wanted = _frequencies(before[seats == first], after[seats == first])
    for seat in others:
        seen, fits = _frequencies(before[seats == seat], after[seats == seat]), []
        for name, order in grid.orders().items():
            ours, theirs = _flat(seen[:, order]), _flat(wanted)
            distances = (
                (theirs**2).sum(axis=0)[:, None] + (ours**2).sum(axis=0) - 2 * theirs.T @ ours
            )
            match = linear_sum_assignment(distances - 1e-3 * np.eye(len(distances)))
            distance = distances[match].sum() - LEAST_GAIN * (name == "identity")
            fits.append((distance, order, match[1]))
        _, cells[seat], planes[seat] = min(fits, key=lambda fit: fit[0])
    return cells, planes


def _frequencies(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Return the roots of how often each plane holds, gains and loses each cell: [3, cells, C]."""
    counts = np.array([table.sum(axis=0) for table in (before, after > before, before > after)])
    return np.sqrt(counts / np.maximum(counts.sum(axis=(1, 2), keepdims=True), 1))


def _flat(boards: np.ndarray) -> np.ndarray:
    return boards.reshape(-1, boards.shape[2]).astype(np.float32)
