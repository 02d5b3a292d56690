"""Verifies a board's symmetries, by playing recorded games again in their mirror image."""

from collections.abc import Iterator

import numpy as np

from gymleague.games.board.geometry import Grid, ranks_among_equals
from gymleague.games.board.random_games import Round, make_step
from gymleague.games.contract import GameBatch

FEWEST_GAMES = 8
"""A transform may change only who wins, so it must be seen to keep the results of so many games."""
ENOUGH_GAMES, ENOUGH_MOVES = 64, 2_000


def action_order(grid: Grid, sites: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Return where each action comes from ([A] int64) when the `cells` ([cells]) do.

    Actions on the same `sites` ([A, 2]) keep their order. One whose image is no action stays.
    """
    both = sites, grid.destinations(cells)[sites]
    old, new = (pairs[:, 0] * (grid.nowhere + 1) + pairs[:, 1] for pairs in both)
    old, new = (keys * len(sites) + ranks_among_equals(keys) for keys in (old, new))
    _, images, sources = np.intersect1d(old, new, assume_unique=True, return_indices=True)
    order, same = np.arange(len(sites)), np.arange(len(sites))
    order[images] = sources
    for _ in range(3):  # Under a quarter turn, one missing image breaks a cycle of four.
        order = np.where(np.isin(same, order[order != same]), order, same)
    return order


def mirrored_play(
    games: GameBatch, rounds: list[Round], values: np.ndarray, actions: np.ndarray
) -> Iterator[bool]:
    """Yield, step by step, whether the games of some `rounds` go alike under a transform.

    It takes each observed value from its place in `values` ([D]), and each action from `actions`
    ([A]). The first answer says only whether the games start alike.
    """
    images, moves, ended = np.argsort(actions), 0, 0
    for seeds, steps in rounds:
        games.reset(np.arange(games.size), seeds)
        for step in steps:
            slots = step.games, step.seats
            yield np.array_equal(games.acting.nonzero(), slots) and np.array_equal(
                games.observations[0][slots], step.observations[:, values]
            )
            yield np.array_equal(games.masks[0][slots], step.masks[:, actions])
            table = games.spec.action_table(games.size)
            table[slots] = images[step.actions]
            again = make_step(games, table)
            yield np.array_equal(again.ended, step.ended) and np.allclose(
                again.rewards, step.rewards
            )
            moves, ended = moves + len(step.games), ended + int(step.ended.sum())
        if ended >= ENOUGH_GAMES or (moves >= ENOUGH_MOVES and ended >= FEWEST_GAMES):
            return
