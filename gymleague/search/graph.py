"""The graph of a guided search, with its selection and backup steps.

It is PUCT (Silver et al. 2017) on a graph: two orders of the same moves share a node. Bounds on the
result pass towards the root along with the values, which proves wins, draws and losses.

A *lead* is half of what one seat's return exceeds the other's by, in the network's units. Values
and bounds are of the lead at the end of the game: for seat 0 in a node or a leaf, and for the seat
that moves in an edge. The first G nodes are the roots. A counts actions.
"""

import numpy as np

from gymleague.jit import njit
from gymleague.search.prior import PRIOR_TEMPERATURE

EXPLORATION = 0.8
TEMPERATURE = 2 * PRIOR_TEMPERATURE
"""The softmax temperature of the priors: above the player's own, so that the search explores."""
MAX_VALUE_GAP = 1.0
"""The most that a move's first value lies below the best, so a confident policy cannot hide it."""
VIRTUAL_LOSS = 0.3
"""The penalty on a move for each simulation through it that still waits for the network."""
DISCOUNT = 0.995
"""The discount on values for each move, so that a quicker win is better."""
CAUTION = 2.0
"""A penalty on few visits: the move played maximises `value - CAUTION / sqrt(1 + visits)`."""
DEEPEST = 255
NONE = -1

_BOUNDS = [("low", np.float32), ("high", np.float32)]
NODE = np.dtype(
    [
        ("sign", np.int32),  # 1 if seat 0 moves, -1 if seat 1 does, 0 until the node is entered
        ("first", np.int32),  # The index of its first edge.
        ("last", np.int32),  # One past the index of its last edge.
        ("work", np.int32),  # The moves that the solver tried on it.
        ("lead", np.float32),
        ("value", np.float32),
        *_BOUNDS,
    ]
)
EDGE = np.dtype(
    [
        *((name, np.int32) for name in ("parent", "action", "child", "visits", "waiting")),
        *((name, np.float32) for name in ("prior", "first_value", "value")),
        *_BOUNDS,
    ]
)
LEAF = np.dtype(
    [
        # Where the leaf joins the graph. A root has no edge and no parent.
        *((name, np.int32) for name in ("root", "edge", "parent", "action", "depth")),
        # What `Positions.expand` finds there.
        ("transposition", np.int32),  # The node that this position already has, or NONE.
        ("row", np.int32),  # Its row among the network's inputs, or NONE if it needs none.
        ("winner", np.int32),  # At a root, an action that wins at once by `low` or `high`.
        ("sign", np.int32),
        ("work", np.int32),
        ("lead", np.float32),
        *_BOUNDS,
    ]
)


@njit(cache=True, inline="always")
def proved(low: float, high: float) -> bool:
    """Return whether these bounds prove a win, a draw or a loss."""
    return low > 0 or high < 0 or low == high


@njit(cache=True, nogil=True)
def descend(
    nodes: np.ndarray,  # [N] NODE
    edges: np.ndarray,  # [E] EDGE
    left: np.ndarray,  # [G] int64, the simulations that each root has left
    simulations: int,
    every_move: bool,
    first_new: int,
    leaves: np.ndarray,  # [G * W] LEAF
    paths: np.ndarray,  # [G * W, DEEPEST + 1] int32, each a length and then that many edges
) -> tuple[int, int]:
    """Start simulations from each root, and return the numbers of `leaves` and `paths` filled.

    A root is done once it is proved, or with `every_move` once each of its moves is.
    """
    found = started = 0
    for root in range(len(left)):
        for _ in range(min(left[root], width(simulations - left[root]))):
            node, depth, path = root, 0, paths[started]
            while depth < DEEPEST:
                edge = _pick(nodes, edges, node, depth, every_move)
                if edge == NONE:
                    break
                depth += 1
                path[depth] = edge
                edges[edge].waiting += 1
                node = edges[edge].child
                if node == NONE or node >= first_new:
                    break
            if not depth:
                left[root] = 0
                break
            path[0] = depth
            started += 1
            if node >= first_new:  # Another simulation has this leaf, so this one is not counted.
                path[0] = -depth
                continue
            left[root] -= 1
            if node == NONE:
                leaf, step = leaves[found], edges[path[depth]]
                leaf.root, leaf.edge, leaf.depth = root, path[depth], depth
                leaf.parent, leaf.action, step.child = step.parent, step.action, first_new + found
                found += 1
    return found, started


@njit(cache=True)
def width(done: int) -> int:
    """Return how many of a root's simulations share a forward pass, after `done` of them."""
    return min(1 + done // 4, 16 + done // 64, 96)


@njit(cache=True, nogil=True)
def enter(
    nodes: np.ndarray,  # [N] NODE
    edges: np.ndarray,  # [E] EDGE
    first_new: int,
    free_edge: int,
    leaves: np.ndarray,  # [K] LEAF
    masks: np.ndarray,  # [rows, A] bool
    scores: np.ndarray,  # [rows, A] float32
    paths: np.ndarray,
) -> int:
    """Add the `leaves` as nodes, back up their values along `paths`, and return the free edge."""
    for index in range(len(leaves)):
        leaf, node = leaves[index], nodes[first_new + index]
        if leaf.transposition != NONE:
            edges[leaf.edge].child = leaf.transposition
            continue
        node.sign, node.lead, node.work = leaf.sign, leaf.lead, leaf.work
        node.first = node.last = free_edge
        node.low, node.high = leaf.low, leaf.high
        node.value = leaf.low if leaf.low > 0 else leaf.high
        if leaf.row != NONE:
            _add_edges(nodes, edges, first_new + index, leaf, masks[leaf.row], scores[leaf.row])
            _revalue(nodes, edges, first_new + index)
            free_edge = node.last
    for path in paths:
        for depth in range(abs(path[0]), 0, -1):
            edge = edges[path[depth]]
            edge.waiting -= 1
            if path[0] > 0:
                edge.visits += 1
                _revalue(nodes, edges, edge.parent)
    return free_edge


@njit(cache=True, nogil=True)
def conclude(nodes: np.ndarray, edges: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each root's move and visits ([G]), and put legal moves' Q-values in `values`."""
    actions, visits = np.zeros(len(values), np.int32), np.zeros(len(values), np.int64)
    for root in range(len(values)):
        node, highest = nodes[root], (-1, -np.inf)
        for edge in edges[node.first : node.last]:
            values[root, edge.action] = edge.value - node.sign * node.lead
            visits[root] += edge.visits
            if edge.low > 0:
                rank = 4, float(edge.low)
            elif edge.high < 0:  # The loss that was hardest to prove is the easiest to miss.
                work = nodes[edge.child].work
                rank = 0, edge.visits + work / (work + 1)
            elif edge.low == edge.high:
                rank = 1, float(edge.first_value)
            else:
                rank = 2, edge.value - CAUTION / np.sqrt(1 + edge.visits)
            if rank > highest:
                highest, actions[root] = rank, edge.action
        if highest[0] == 2 and values[root, actions[root]] + node.sign * node.lead <= 0:
            highest = 2, -np.inf
            for edge in edges[node.first : node.last]:  # A proved draw beats a value of 0 or less.
                if edge.low == 0 and (2, float(edge.first_value)) > highest:
                    highest, actions[root] = (2, float(edge.first_value)), edge.action
    return actions, visits


@njit(cache=True)
def _pick(nodes: np.ndarray, edges: np.ndarray, index: int, depth: int, every_move: bool) -> int:
    """Return the edge with the best PUCT score, or NONE if the node needs no more search."""
    node, all_count = nodes[index], every_move and not depth
    if not all_count and (
        proved(node.low, node.high) or (not depth and node.last - node.first < 2)
    ):
        return NONE
    floor = -np.inf if all_count else node.low if node.sign > 0 else -node.high
    visits = 1
    for number in range(node.first, node.last):
        visits += edges[number].visits + edges[number].waiting
    bonus_scale, best, highest = EXPLORATION * np.sqrt(visits), NONE, -np.inf
    for number in range(node.first, node.last):
        edge = edges[number]
        # Below the root a proved draw is visited too, so that it has its share in the value.
        if _matters(edge, floor) and (depth or not proved(edge.low, edge.high)):
            bonus = bonus_scale * edge.prior - VIRTUAL_LOSS * edge.waiting
            bound = edge.value + bonus / (1 + edge.visits + edge.waiting)
            if bound > highest:
                best, highest = number, bound
    return best


@njit(cache=True, inline="always")
def _matters(edge: np.record, floor: float) -> bool:
    """Return whether a move may be the best, given that the best is worth at least `floor`."""
    return edge.high > 0 or (edge.high == 0 and (floor < 0 or edge.low == 0))


@njit(cache=True, inline="always")
def _add_edges(
    nodes: np.ndarray,
    edges: np.ndarray,
    index: int,
    leaf: np.record,
    mask: np.ndarray,
    scores: np.ndarray,
) -> None:
    node, best, total = nodes[index], -np.inf, 0.0
    for action in range(len(mask)):
        if mask[action]:
            edge = edges[node.last]
            node.last += 1
            edge.parent, edge.action, edge.child = index, action, NONE
            edge.visits = edge.waiting = 0
            edge.low, edge.high = -np.inf, np.inf
            edge.first_value = scores[action] if np.isfinite(scores[action]) else 0
            best = max(best, edge.first_value)
            if action == leaf.winner:
                edge.low = edge.high = leaf.low if leaf.sign > 0 else -leaf.high
    for number in range(node.first, node.last):
        edge = edges[number]
        edge.prior = np.exp(max(edge.first_value - best, -2 * MAX_VALUE_GAP) / TEMPERATURE)
        edge.first_value = node.sign * node.lead + max(edge.first_value, best - MAX_VALUE_GAP)
        edge.value = edge.low if edge.low > 0 else edge.first_value
        total += edge.prior
    for number in range(node.first, node.last):
        edges[number].prior /= total


@njit(cache=True, inline="always")
def _revalue(nodes: np.ndarray, edges: np.ndarray, index: int) -> None:
    """Update a node's bounds from its best edges, and its value as their visit-weighted mean."""
    node, low, high = nodes[index], -np.inf, -np.inf
    sign, lead = node.sign, node.sign * node.lead
    for number in range(node.first, node.last):
        edge = edges[number]
        if edge.child != NONE:
            child = nodes[edge.child]
            edge.low, edge.high = (child.low, child.high) if sign > 0 else (-child.high, -child.low)
            edge.value = sign * child.value
            if not proved(edge.low, edge.high):
                value = lead + DISCOUNT * (edge.value - lead)
                edge.value = min(max(value, edge.low), edge.high)
        low, high = max(low, edge.low), max(high, edge.high)
    if proved(low, high):
        value = low if low > 0 else high
    else:
        first_value, total, visits = -np.inf, 0.0, 1
        for number in range(node.first, node.last):
            edge = edges[number]
            if _matters(edge, low):
                first_value = max(first_value, edge.first_value)
                total += edge.visits * edge.value
                visits += edge.visits
        value = min(max((first_value + total) / visits, low), high)
    node.value = sign * value
    node.low, node.high = (low, high) if sign > 0 else (-high, -low)
