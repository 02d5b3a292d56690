"""The game's part of a guided search, which holds the position at each node of the graph.

G games are searched together, and K leaves grow at once. A position has S numbers, an observation
D, and a mask A.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from gymleague.games.adapters.openspiel import observer_of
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
from gymleague.search.graph import DEEPEST, NONE
from gymleague.search.solver import ENTRY, Stack, key_of, lead_of, new_stack, solve

# The solver's moves are rationed at each depth, so that it works only where it finishes.
SOLVER_LIMIT = 8_000
"""The most moves that the solver may try on one position."""
SOLVER_MOVES_PER_LEAF = 20
"""The moves added to a depth's solver budget for each new leaf."""
SOLVER_MOVES_PER_PROOF = 1_500
"""The moves added to a depth's solver budget for each leaf that the solver proves."""

_LARGEST_TABLE = 2**17
_MAX_NUMBERS = 2**25


class Seen(NamedTuple):
    """The network's inputs for the leaves that need a value."""

    observations: np.ndarray  # [K, D], the sensor's dtype
    masks: np.ndarray  # [K, A] bool
    seats: np.ndarray  # [K] int64


class Positions(Protocol):
    """Holds the position at each node. The first G nodes are the roots."""

    most_nodes: int
    """The most nodes whose positions fit in memory."""

    def expand(self, first: int, leaves: np.ndarray, seen: Seen) -> int:
        """Compute the positions of the nodes from `first` on, and complete `leaves` ([K] LEAF).

        Write the inputs of unproved leaves into `seen`, and return how many there are.
        """


def with_rows(table: np.ndarray, rows: int) -> np.ndarray:
    """Return the table, or a larger copy of it if it has fewer than `rows` rows."""
    if rows <= len(table):
        return table
    larger = np.empty((2 * rows, *table.shape[1:]), table.dtype)
    larger[: len(table)].view(np.uint8)[:] = table.view(np.uint8)  # Far faster than by field.
    return larger


class _Memory(NamedTuple):
    """Search tables, kept for each game so that its move does not depend on the other games."""

    transpositions: np.ndarray  # [G, T, 2] int64, the key of a position at a depth, and its node
    tables: np.ndarray  # [G, T] ENTRY
    histories: np.ndarray  # [G, 2, A] int64
    budgets: np.ndarray  # [G, DEEPEST + 1] int64


class CompiledPositions:
    """Holds a compiled game's positions, merges transpositions, and solves endgames."""

    def __init__(self, rules: Rules, roots: np.ndarray, simulations: int, unit: float) -> None:
        games, size = roots.shape
        self.most_nodes = _MAX_NUMBERS // size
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

    def expand(self, first: int, leaves: np.ndarray, seen: Seen) -> int:
        self._positions = with_rows(self._positions, first + len(leaves))
        # As bytes, so that one compiled function serves every dtype.
        inputs = seen.observations.view(np.uint8), seen.masks, seen.seats
        tables = self._positions, self._stack, self._memory
        with reporting(self._rules):
            return _expand(self._entry, *tables, self._unit, first, leaves, *inputs)


class OpenSpielPositions:
    """Holds copies of OpenSpiel's states, for games whose only rewards come at the end."""

    most_nodes = 100_000

    def __init__(self, roots: list[Any], unit: float) -> None:
        self._states, self._observer = list(roots), observer_of(roots[0].get_game())
        self._unit = unit

    def expand(self, first: int, leaves: np.ndarray, seen: Seen) -> int:
        states, observer, rows, found = self._states, self._observer, 0, []
        if first:
            steps = zip(leaves["parent"].tolist(), leaves["action"].tolist(), strict=True)
            states += [states[parent].child(action) for parent, action in steps]
        seen.masks[: len(leaves)] = False
        for state in states[first:]:
            if state.is_terminal():
                lead = self._lead(state)
                found.append((NONE, NONE, 1, lead, lead))
                continue
            seat, legal = state.current_player(), state.legal_actions()
            sign, winner, low, high = 1 - 2 * seat, NONE, -np.inf, np.inf
            for action in () if first else legal:
                if (after := state.child(action)).is_terminal() and sign * self._lead(after) > 0:
                    winner, low, high = action, self._lead(after), self._lead(after)
            found.append((rows, winner, sign, low, high))
            observer.set_from(state, seat)
            seen.observations[rows], seen.seats[rows] = observer.tensor, seat
            seen.masks[rows, legal] = True
            rows += 1
        leaves["transposition"], leaves["lead"], leaves["work"] = NONE, 0, 0
        leaves[["row", "winner", "sign", "low", "high"]] = found
        return rows

    def _lead(self, state: Any) -> float:
        first, second = state.returns()
        return (first - second) / 2 / self._unit


@njit(cache=True, nogil=True)
def _expand(
    entry: int,
    positions: np.ndarray,
    stack: Stack,
    memory: _Memory,
    unit: float,
    first: int,
    leaves: np.ndarray,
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
        leaf.sign, leaf.lead = -1 if seat == 1 else 1, lead_of(stack.floats, 0, 0) / unit
        if seat == OVER:
            leaf.low, leaf.high, leaf.work = leaf.lead, leaf.lead, 0
            continue
        budget = budgets[root, depth] + SOLVER_MOVES_PER_LEAF
        limit = min(budget, SOLVER_LIMIT) if depth and budget >= SOLVER_MOVES_PER_PROOF else 0
        score, winner, work = solve(entry, stack, seat, tables[root], histories[root], limit)
        if limit and winner == NONE:
            budget += (0 if np.isnan(score) else SOLVER_MOVES_PER_PROOF) - work
        budgets[root, depth], leaf.work = budget, 0 if winner != NONE else work
        score = leaf.sign * score / unit
        leaf.low, leaf.high = score if score >= 0 else -np.inf, score if score <= 0 else np.inf
        if np.isnan(score) or not depth:
            call(entry, OBSERVE, position, seat, address(observations, rows))
            call(entry, LEGAL, position, 0, address(masks, rows))
            leaf.row, leaf.winner, seats[rows] = rows, winner, seat
            rows += 1
    return rows
