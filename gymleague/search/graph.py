"""The positions that a guided search has met, and how it picks the next ones.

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
"""Flatter than the player's own choice, since a search is there to doubt it."""
WIDEST_GAP = 1.0
"""No move starts further below the best, or an actor's certainty would hide it for good."""
VIRTUAL_LOSS = 0.3
"""What a move seems to lose by each visit that still waits for the network."""
DISCOUNT = 0.995
"""For each move, so that a quicker win is better."""
CAUTION = 2.0
"""The move to play has the best value, less this over the square root of its visits."""
DEEPEST = 255
NONE = -1

_BOUNDS = [("low", np.float32), ("high", np.float32)]
NODE = np.dtype(
    [
        ("sign", np.int32),  # 1 if seat 0 moves, -1 if seat 1 does, 0 until the node is entered
        ("first", np.int32),  # Its edges run from here,
        ("last", np.int32),  # up to here.
        ("work", np.int32),  # The moves that the solver tried on it.
        ("lead", np.float32),
        ("value", np.float32),
        *_BOUNDS,
    ]
)
EDGE = np.dtype(
    [
        *((name, np.int32) for name in ("parent", "action", "child", "visits", "waiting")),
        *((name, np.float32) for name in ("prior", "guess", "value")),
        *_BOUNDS,
    ]
)
LEAF = np.dtype(
    [
        # Where it grows. A root has no edge and no parent.
        *((name, np.int32) for name in ("root", "edge", "parent", "action", "depth")),
        # What `Positions.expand` finds there.
        ("twin", np.int32),  # The node that this position already has, or NONE.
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
    """Whether these bounds leave only one of a win, a draw and a loss."""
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
    trails: np.ndarray,  # [G * W, DEEPEST + 1] int32, each a length and then so many edges
) -> tuple[int, int]:
    """Start some simulations from each root; gives how many `leaves` and `trails` they filled.

    A root is done once it is proved, or with `every_move` once each of its moves is.
    """
    found = started = 0
    for root in range(len(left)):
        for _ in range(min(left[root], width(simulations - left[root]))):
            node, depth, trail = root, 0, trails[started]
            while depth < DEEPEST:
                edge = _pick(nodes, edges, node, depth, every_move)
                if edge == NONE:
                    break
                depth += 1
                trail[depth] = edge
                edges[edge].waiting += 1
                node = edges[edge].child
                if node == NONE or node >= first_new:
                    break
            if not depth:
                left[root] = 0
                break
            trail[0] = depth
            started += 1
            if node >= first_new:  # Another one is there already, so this one will not count.
                trail[0] = -depth
                continue
            left[root] -= 1
            if node == NONE:
                leaf, step = leaves[found], edges[trail[depth]]
                leaf.root, leaf.edge, leaf.depth = root, trail[depth], depth
                leaf.parent, leaf.action, step.child = step.parent, step.action, first_new + found
                found += 1
    return found, started


@njit(cache=True)
def width(done: int) -> int:
    """The simulations of a root that share a forward pass. A small graph has room for few."""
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
    trails: np.ndarray,
) -> int:
    """Make nodes of the `leaves`, and pass what they show up the `trails`; gives the free edge."""
    for index in range(len(leaves)):
        leaf, node = leaves[index], nodes[first_new + index]
        if leaf.twin != NONE:
            edges[leaf.edge].child = leaf.twin
            continue
        node.sign, node.lead, node.work = leaf.sign, leaf.lead, leaf.work
        node.first = node.last = free_edge
        node.low, node.high = leaf.low, leaf.high
        node.value = leaf.low if leaf.low > 0 else leaf.high
        if leaf.row != NONE:
            _add_edges(nodes, edges, first_new + index, leaf, masks[leaf.row], scores[leaf.row])
            _revalue(nodes, edges, first_new + index)
            free_edge = node.last
    for trail in trails:
        for depth in range(abs(trail[0]), 0, -1):
            edge = edges[trail[depth]]
            edge.waiting -= 1
            if trail[0] > 0:
                edge.visits += 1
                _revalue(nodes, edges, edge.parent)
    return free_edge


@njit(cache=True, nogil=True)
def conclude(nodes: np.ndarray, edges: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each root's move and visits, [G] each. Each legal move's gain goes in `values`, [G, A]."""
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
                rank = 1, float(edge.guess)
            else:
                rank = 2, edge.value - CAUTION / np.sqrt(1 + edge.visits)
            if rank > highest:
                highest, actions[root] = rank, edge.action
        if highest[0] == 2 and values[root, actions[root]] + node.sign * node.lead <= 0:
            highest = 2, -np.inf
            for edge in edges[node.first : node.last]:  # A sure draw is better than that.
                if edge.low == 0 and (2, float(edge.guess)) > highest:
                    highest, actions[root] = (2, float(edge.guess)), edge.action
    return actions, visits


@njit(cache=True)
def _pick(nodes: np.ndarray, edges: np.ndarray, index: int, depth: int, every_move: bool) -> int:
    """The edge with the best upper bound, or NONE if there is nothing to learn below this node."""
    node, all_count = nodes[index], every_move and not depth
    if not all_count and (
        proved(node.low, node.high) or (not depth and node.last - node.first < 2)
    ):
        return NONE
    floor = -np.inf if all_count else node.low if node.sign > 0 else -node.high
    visits = 1
    for number in range(node.first, node.last):
        visits += edges[number].visits + edges[number].waiting
    spread, best, highest = EXPLORATION * np.sqrt(visits), NONE, -np.inf
    for number in range(node.first, node.last):
        edge = edges[number]
        # Below the root a proved draw is visited too, so that it has its share in the value.
        if _matters(edge, floor) and (depth or not proved(edge.low, edge.high)):
            bonus = spread * edge.prior - VIRTUAL_LOSS * edge.waiting
            bound = edge.value + bonus / (1 + edge.visits + edge.waiting)
            if bound > highest:
                best, highest = number, bound
    return best


@njit(cache=True, inline="always")
def _matters(edge: np.record, floor: float) -> bool:
    """Whether a move may be the best one, when the best is known to reach `floor`."""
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
            edge.guess = scores[action] if np.isfinite(scores[action]) else 0
            best = max(best, edge.guess)
            if action == leaf.winner:
                edge.low = edge.high = leaf.low if leaf.sign > 0 else -leaf.high
    for number in range(node.first, node.last):
        edge = edges[number]
        edge.prior = np.exp(max(edge.guess - best, -2 * WIDEST_GAP) / TEMPERATURE)
        edge.guess = node.sign * node.lead + max(edge.guess, best - WIDEST_GAP)
        edge.value = edge.low if edge.low > 0 else edge.guess
        total += edge.prior
    for number in range(node.first, node.last):
        edges[number].prior /= total


@njit(cache=True, inline="always")
def _revalue(nodes: np.ndarray, edges: np.ndarray, index: int) -> None:
    """Take a node's bounds from its best edges, and its value from all, by their visits."""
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
        guess, total, visits = -np.inf, 0.0, 1
        for number in range(node.first, node.last):
            edge = edges[number]
            if _matters(edge, low):
                guess = max(guess, edge.guess)
                total += edge.visits * edge.value
                visits += edge.visits
        value = min(max((guess + total) / visits, low), high)
    node.value = sign * value
    node.low, node.high = (low, high) if sign > 0 else (-high, -low)
