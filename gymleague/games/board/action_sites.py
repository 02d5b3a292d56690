"""Finds the cells that each action leaves and reaches, from what its moves changed.

Most games number their actions by a formula, such as `start * 36 + end`. Finding that formula gives
the cells of actions that random play never chose. Letters: N moves, A actions, P seats.
"""

from typing import NamedTuple

import numpy as np

from gymleague.games.board.geometry import TRANSFORMS, Grid

SURE = 0.9
"""A cell belongs to an action if at least this share of its moves changed it."""
FEWEST_USES = 3


class Changes(NamedTuple):
    """Counts over the moves of one seat that changed the board."""

    uses: np.ndarray  # [A] float32
    sites: np.ndarray  # [A, sites] float32, the uses that changed each site
    filled: np.ndarray  # [A, cells] float32, the uses that changed a cell which had been empty


class Fit(NamedTuple):
    """The sites of one seat's actions, and how well they explain its moves."""

    sites: np.ndarray  # [A, 2] int64
    share: float
    """The share of the moves that changed the site of their action."""
    by_formula: bool


def count_changes(
    grid: Grid, before: np.ndarray, after: np.ndarray, actions: np.ndarray, count: int
) -> Changes:
    """Sum up the boards ([N, cells, C] bool) around some `actions` ([N]), of `count` in all."""
    changed = (before != after).any(axis=2)
    usual = before.mean(axis=(0, 1)) > 0.5 * before.mean(axis=(0, 1)).max()
    emptiness = [before == content for content in (usual, np.zeros_like(usual))]
    empty = max((same.all(axis=2) for same in emptiness), key=np.sum)
    tables = changed.any(axis=1), np.float32(changed) @ grid.members().T > 0, changed & empty
    totals = [np.zeros((count, *table.shape[1:]), np.float32) for table in tables]
    for total, table in zip(totals, tables, strict=True):
        np.add.at(total, actions, np.float32(table))
    return Changes(*totals)


def fit_sites(grid: Grid, changes: Changes, lines: bool) -> Fit:
    """Return the sites that best explain one seat's moves. With `lines`, they may be columns."""
    numberings = [transform(grid.numbers()).ravel() for transform in TRANSFORMS.values()]
    digits = _digits(changes, numberings, grid.nowhere)
    if len(digits) > 1:
        return Fit(np.stack([digits[0][1], digits[1][1]], axis=1), digits[0][0], True)
    if digits:
        share, first, rest = digits[0]
        return Fit(np.stack([first, _by_offset(grid, changes, first, rest)], axis=1), share, True)
    fit = _by_table(grid, changes)
    columns, rows = np.split(np.arange(grid.cells, grid.nowhere), [grid.columns])
    lines = lines and len(changes.uses) <= 2 * max(grid) + 1
    if lines and fit.share < SURE and (digits := _digits(changes, [columns, rows], grid.nowhere)):
        return Fit(digits[0][1][:, None].repeat(2, axis=1), digits[0][0], False)
    return fit


def _digits(
    changes: Changes, numberings: list[np.ndarray], nowhere: int
) -> list[tuple[float, np.ndarray, np.ndarray]]:
    """Find the digits of an action's number that name a site which it changes.

    Each comes with the share of moves that it explains, each action's site ([A]), and the rest of
    each action's number ([A]). Actions outside the numbered ones, such as a pass, have none.
    """
    count, used = len(changes.uses), np.flatnonzero(changes.uses)
    found: dict[int, tuple[float, np.ndarray, np.ndarray]] = {}  # by the digit's stride
    for numbering in numberings:
        for stride in range(count // len(numbering), 0, -1):
            period = stride * len(numbering)
            for start in dict.fromkeys((0, count % period)):
                inside = (used >= start) & (used < start + count - count % period)
                sites = numbering[(used[inside] - start) % period // stride]
                share = changes.sites[used[inside], sites].sum() / max(changes.uses.sum(), 1)
                if share >= SURE and share > found.get(stride, (0,))[0]:
                    block, within = np.divmod(np.arange(count) - start, period)
                    numbered = (block >= 0) & (block < count // period)
                    every = np.where(numbered, numbering[within // stride], nowhere)
                    found[stride] = float(share), every, block * stride + within % stride
    return [found[stride] for stride in sorted(found, reverse=True)]


def _by_offset(grid: Grid, changes: Changes, first: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """Return each action's second cell, where the `rest` of its number says which way it goes."""
    second = first.copy()
    for kind in np.unique(rest[(changes.uses > 0) & (first < grid.cells)]):
        actions = np.flatnonzero((rest == kind) & (first < grid.cells))
        rows, columns = np.divmod(first[actions], grid.columns)
        counts = np.zeros((2 * grid.rows, 2 * grid.columns), np.float32)
        for action, row, column in zip(actions, rows, columns, strict=True):
            window = counts[grid.rows - row :, grid.columns - column :][: grid.rows, : grid.columns]
            window += changes.sites[action, : grid.cells].reshape(grid)
        offsets = np.argwhere(counts >= SURE * changes.uses[actions].sum()) - grid
        if len(offsets):  # A jump also changes the cell that it passes, so take the farthest.
            down, across = offsets[np.abs(offsets).sum(axis=1).argmax()]
            rows, columns = rows + down, columns + across
            inside = (rows >= 0) & (rows < grid.rows) & (columns >= 0) & (columns < grid.columns)
            second[actions[inside]] = (rows * grid.columns + columns)[inside]
    return second


def _by_table(grid: Grid, changes: Changes) -> Fit:
    """Take each action's cells from its own moves alone."""
    sites, explained = np.full((len(changes.uses), 2), grid.nowhere), 0.0
    for action in np.flatnonzero(changes.uses):
        cells = np.flatnonzero(changes.sites[action, : grid.cells] >= SURE * changes.uses[action])
        if 1 <= len(cells) <= 3:
            reached = cells[changes.filled[action, cells].argmax()]
            offsets = grid.offsets(np.stack([cells, np.full_like(cells, reached)], axis=1))
            sites[action] = cells[np.abs(offsets).sum(axis=1).argmax()], reached
            explained += changes.uses[action] * (changes.uses[action] >= FEWEST_USES)
    return Fit(sites, float(explained / max(changes.uses.sum(), 1)), False)
