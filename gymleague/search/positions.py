"""The positions of a guided search in a compiled game of two sides without dice.

G games are searched together, and K leaves grow at once. A position has S numbers.
"""

import math
from typing import NamedTuple

import numpy as np

from gymleague.games.kit import OVER, Rules
from gymleague.games.kit.native import (
    LEGAL,
    OBSERVE,
    PLAY,
    TURN,
    address,
    call,
    entry_of,
    reporting,
)
from gymleague.jit import njit
from gymleague.search.graph import DEEPEST, NONE, SO_FAR
from gymleague.search.solver import ENTRY, Stack, key_of, lead_of, new_stack, solve
from gymleague.search.tree import Seen, with_rows

# The solver's moves are rationed at each depth, so that it works only where it finishes.
SOLVER_LIMIT = 8_000
"""The most moves that the solver may try on one position."""
SOLVER_MOVES_PER_LEAF = 20
"""The moves added to a depth's solver budget for each new leaf."""
SOLVER_MOVES_PER_PROOF = 1_500
"""The moves added to a depth's solver budget for each leaf that the solver proves."""

_LARGEST_TABLE = 2**17


class _Memory(NamedTuple):
    """Search tables, kept for each game so that its move does not depend on the other games."""

    transpositions: np.ndarray  # [G, T, 2] int64, the key of a position at a depth, and its node
    tables: np.ndarray  # [G, T] ENTRY
    histories: np.ndarray  # [G, 2, A] int64
    budgets: np.ndarray  # [G, DEEPEST + 1] int64


class CompiledPositions:
    """Holds a compiled game's positions, merges transpositions, and solves endgames."""

    chance, sides = False, 2

    def __init__(self, rules: Rules, roots: np.ndarray, simulations: int, unit: float) -> None:
        games, size = roots.shape
        self.roots, self.most_nodes = games, 2**25 // size
        self._rules, self._entry, self._unit = rules, entry_of(rules), unit
        self._positions = np.array(roots, np.int64, order="C")  # [N, S] int64
        self._stack = new_stack(size, rules.actions)
        slots = min(16 << simulations.bit_length(), _LARGEST_TABLE)
        self._memory = _Memory(
            np.zeros((games, slots // 4, 2), np.int64),
            np.zeros((games, slots), ENTRY),
            np.zeros((games, 2, rules.actions), np.int64),
            np.full((games, DEEPEST + 1), SOLVER_MOVES_PER_PROOF, np.int64),
        )

    def expand(self, first: int, leaves: np.ndarray, leads: np.ndarray) -> Seen:
        self._positions = with_rows(self._positions, first + len(leaves))
        rules, space = self._rules, self._rules.observation_space
        observations = np.empty((len(leaves), math.prod(space.shape)), space.dtype)
        masks = np.empty((len(leaves), rules.actions), np.bool_)
        seats = np.empty(len(leaves), np.int64)
        # As bytes, so that one compiled function serves every dtype.
        inputs = observations.view(np.uint8), masks, seats
        tables = self._positions, self._stack, self._memory
        with reporting(rules):
            rows = _expand(self._entry, *tables, self._unit, first, leaves, leads, *inputs)
        return Seen(observations[:rows], masks[:rows], seats[:rows])


@njit(cache=True, nogil=True)
def _expand(
    entry: int,
    positions: np.ndarray,
    stack: Stack,
    memory: _Memory,
    unit: float,
    first: int,
    leaves: np.ndarray,
    leads: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
    seats: np.ndarray,
) -> int:
    transpositions, tables, histories, budgets = memory
    rows = 0
    for index in range(len(leaves)):
        leaf, node = leaves[index], first + index
        root, depth, position = leaf.root, leaf.depth, address(positions, node)
        leaf.transposition = leaf.row = leaf.winner = NONE
        if depth:
            for number in range(positions.shape[1]):
                positions[node, number] = positions[leaf.parent, number]
            seat = call(entry, PLAY, position, leaf.action, address(stack.rewards, 0))
            # Only positions of one depth are joined, so that the graph has no cycle.
            key = key_of(positions, node) + depth
            slot = key & (transpositions.shape[1] - 1)
            if transpositions[root, slot, 0] == key:
                leaf.transposition = transpositions[root, slot, 1]
                continue
            transpositions[root, slot, 0], transpositions[root, slot, 1] = key, node
        else:
            seat = call(entry, TURN, position, 0, 0)
        for number in range(positions.shape[1]):
            stack.positions[0, number] = positions[node, number]
        leaf.side, lead = seat == 1, lead_of(stack.floats, 0, 0) / unit
        leads[node, SO_FAR, 0], leads[node, SO_FAR, 1] = lead, -lead
        if seat == OVER:
            leaf.low, leaf.high, leaf.work = lead, lead, 0
            continue
        budget = budgets[root, depth] + SOLVER_MOVES_PER_LEAF
        limit = min(budget, SOLVER_LIMIT) if depth and budget >= SOLVER_MOVES_PER_PROOF else 0
        score, winner, work = solve(entry, stack, seat, tables[root], histories[root], limit)
        if limit and winner == NONE:
            budget += (0 if np.isnan(score) else SOLVER_MOVES_PER_PROOF) - work
        budgets[root, depth], leaf.work = budget, 0 if winner != NONE else work
        score = (-score if seat else score) / unit
        leaf.low, leaf.high = score if score >= 0 else -np.inf, score if score <= 0 else np.inf
        if np.isnan(score) or not depth:
            call(entry, OBSERVE, position, seat, address(observations, rows))
            call(entry, LEGAL, position, 0, address(masks, rows))
            leaf.row, leaf.winner, seats[rows] = rows, winner, seat
            rows += 1
    return rows
