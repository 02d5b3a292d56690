"""The rounds of a guided search, and its positions in any game that has a `Simulator`.

Each round starts several simulations from every root, and all the positions that they reach go
through the network together. This file needs only NumPy: `graph` is `search.graph`, or its compiled
form. G counts roots, K leaves, S sides and A actions.
"""

import math
import time
import zlib
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple, Protocol

import numpy as np

MAX_EDGES = 2**23
"""The most edges in all the graphs that grow at once. Reaching it ends a search."""
_NONE, _SO_FAR = -1, 0  # As in the graph.


class Seen(NamedTuple):
    """The network's inputs for the R leaves that need a value."""

    observations: Any  # R rows, each [D] in its seat's width and dtype
    masks: np.ndarray  # [R, A] bool
    seats: np.ndarray  # [R] int64


class Findings(NamedTuple):
    """The results of searching G positions."""

    actions: np.ndarray  # [G] int32
    values: np.ndarray  # [G, A] float32, as Q-values; an illegal action has the network's own
    simulations: np.ndarray  # [G] int64, fewer than the budget if the result was proved


class Positions(Protocol):
    """Holds the position at each node. The first `roots` nodes are the roots."""

    roots: int
    sides: int
    chance: bool
    most_nodes: int
    """The most nodes whose positions fit in memory."""

    def expand(self, first: int, leaves: np.ndarray, leads: np.ndarray) -> Seen:
        """Compute the positions of the nodes from `first` on, and return those that need a value.

        It completes `leaves` ([K] LEAF), and sets the nodes' `leads` so far ([N, 3, S]).
        """


def grow(
    graph: Any,
    positions: Positions,
    evaluate: Callable[[Seen], tuple[np.ndarray, np.ndarray]],
    simulations: int,
    seconds: float | None = None,
    every_move: bool = False,
    clock: Callable[[], float] = time.perf_counter,
) -> Findings:
    """Search until the simulations or the seconds run out, or the best move is proved.

    `evaluate` returns the scores ([R, A]) and offsets ([R, S]) of `graph.enter`, as float32. With
    `every_move`, the search goes on until each move is proved.
    """
    before = clock()
    deadline, games = before + (seconds or math.inf), positions.roots
    room = games * graph.width(simulations)
    leaves, paths = np.zeros(room, graph.LEAF), np.empty((room, graph.PATH), np.int32)
    nodes: Any = np.empty(0, graph.NODE) if graph.COMPILED else []
    edges: Any = np.empty(0, graph.EDGE) if graph.COMPILED else []
    leads, left = np.empty((0, 3, positions.sides), np.float32), np.full(games, simulations)
    leaves["root"][:games] = np.arange(games)
    found, started, free_node, free_edge = games, 0, 0, 0
    while found or started:
        nodes, leads = with_rows(nodes, free_node + found), with_rows(leads, free_node + found)
        seen = positions.expand(free_node, leaves[:found], leads)
        scores, offsets = evaluate(seen) if len(seen.seats) else np.zeros((2, 0, 0), np.float32)
        if not free_node:
            values = scores.copy()
        edges = with_rows(edges, free_edge + int(np.count_nonzero(seen.masks)))
        expansion = leaves[:found], seen.masks, scores, offsets, paths[:started]
        free_edge = graph.enter(nodes, edges, leads, left, free_node, free_edge, *expansion)
        free_node += found
        now = clock()  # The next round will take about as long as this one did.
        full = free_edge > MAX_EDGES or free_node > positions.most_nodes
        if full or now + (now - before) > deadline:
            break
        before = now
        found, started = graph.descend(
            nodes, edges, left, simulations, every_move, positions.chance, free_node, leaves, paths
        )
    actions, visits = graph.conclude(nodes, edges, leads, values)
    return Findings(actions, values, visits)


def with_rows(table: Any, rows: int) -> Any:
    """Return an array or a list of objects, enlarged if it has fewer than `rows` rows."""
    if rows <= len(table):
        return table
    if isinstance(table, list):
        table += [SimpleNamespace() for _ in range(rows - len(table))]
        return table
    larger = np.empty((2 * rows, *table.shape[1:]), table.dtype)
    larger[: len(table)].view(np.uint8)[:] = table.view(np.uint8)  # Far faster than by field.
    return larger


def lead_weights(sides: Sequence[Sequence[int]]) -> np.ndarray:
    """Return the matrix ([P, S]) that turns the seats' returns into the sides' leads."""
    weights = np.zeros((sum(map(len, sides)), len(sides)))
    for side, seats in enumerate(sides):
        weights[list(seats), side] = 1 / len(seats)
    return weights - weights.mean(axis=1, keepdims=True) if len(sides) > 1 else weights


class SimulatedPositions:
    """Holds a simulator's states. `sides` lists each side's seats, and `unit` is the network's.

    If the simulator has `key(state)`, which is equal for equal states, transpositions are merged.
    """

    def __init__(
        self,
        simulator: Any,
        roots: list[Any],
        sides: Sequence[Sequence[int]],
        actions: int,
        unit: float,
    ) -> None:
        self.roots, self.sides = len(roots), len(sides)
        self.chance, self.most_nodes = simulator.chance, simulator.most_states
        self._simulator, self._states, self._actions = simulator, list(roots), actions
        self._weights = lead_weights(sides) / unit
        self._level = np.zeros(self.sides)
        self._side_of = {seat: side for side, seats in enumerate(sides) for seat in seats}
        # A node's dice follow from the way to it, so a move does not depend on the other roots.
        self._keys = [zlib.crc32(simulator.observe(root).tobytes()) for root in roots]
        self._key: Any = getattr(simulator, "key", None)
        self._outcomes: dict[tuple[Any, ...], int] = {}

    def expand(self, first: int, leaves: np.ndarray, leads: np.ndarray) -> Seen:
        simulator, observations, found = self._simulator, [], []
        seats: list[int] = []
        masks = np.zeros((len(leaves), self._actions), np.bool_)
        ways = leaves[["root", "depth", "parent", "action", "draw"]].tolist()
        for node, (root, depth, *way) in enumerate(ways, first):
            state = self._child(*way) if first else self._states[node]
            seat, returns = simulator.seat(state), simulator.returns(state)
            row, winner, side, low, high = _NONE, _NONE, self._side_of.get(seat, 0), -np.inf, np.inf
            same = node
            if self._key and not self.chance:  # Only within a depth, so that there is no cycle.
                same = self._outcomes.setdefault((root, depth, self._key(state)), node)
            wanted = seat >= 0 and same == node
            observation = simulator.observe(state) if wanted else np.zeros(0)
            legal = simulator.legal(state) if wanted else []
            leads[node, _SO_FAR] = lead = self._leads(returns)
            if self.chance and first:
                outcome = way[0], way[1], seat, hash(observation.tobytes()), *returns, *legal
                same = self._outcomes.setdefault(outcome, node)
            if seat < 0 and self.sides == 2 and not self.chance:
                low = high = lead[0]
            elif seat >= 0 and same == node:
                if not first and (win := self._win(state, legal, side)):
                    winner, low, high = win[0], *[-win[1] if side else win[1]] * 2
                masks[row := len(seats), legal] = True
                observations.append(observation)
                seats.append(seat)
            found.append((_NONE if same == node else same, row, winner, side, 0, low, high))
        leaves[["transposition", "row", "winner", "side", "work", "low", "high"]] = found or 0
        return Seen(observations, masks[: len(seats)], np.array(seats, np.int64))

    def _child(self, parent: int, action: int, draw: int) -> Any:
        if self.chance:  # The moves of a node meet the same dice, so that luck does not rank them.
            self._simulator.reseed(hash((self._keys[parent], draw)) % 2**32)
            self._keys.append(hash((self._keys[parent], action, draw)))
        self._states.append(self._simulator.child(self._states[parent], action))
        return self._states[-1]

    def _leads(self, returns: Sequence[float]) -> np.ndarray:
        if not any(returns):
            return self._level
        # Less the first seat's, so that equal returns give exactly 0.
        return np.subtract(returns, returns[0] if self.sides > 1 else 0) @ self._weights

    def _win(self, state: Any, legal: list[int], side: int) -> tuple[int, float] | None:
        """Return an action that surely ends the game with `side` alone ahead, and its lead."""
        for action in () if self.chance or self.sides == 1 else legal:
            if self._simulator.seat(after := self._simulator.child(state, action)) < 0:
                leads = self._leads(self._simulator.returns(after))
                if (leads >= leads[side]).sum() == 1:
                    return action, leads[side]
        return None
