"""The graph of a guided search, with its selection and backup steps.

It is PUCT (Silver et al. 2017) on a graph, in which each side maximises its own value. A move with
dice leads to the outcomes drawn so far, and is worth their mean. Between two sides without dice,
bounds on the result pass towards the root with the values, which proves wins, draws and losses.

A side's *lead* is its return less the mean of the S sides, or its return if it is alone, in the
network's units. Values and bounds are of the lead at the end of the game. An edge's are for the
side that moves, and the bounds of a node or a leaf are for side 0. The first G nodes are the roots.
A counts actions.

This file needs only NumPy. As it stands, nodes and edges are lists of objects. `search.jitted`
compiles the same functions, for arrays of `NODE` and `EDGE`.
"""

import math

import numpy as np

COMPILED = False
EXPLORATION = 0.8
TEMPERATURE = 0.5
"""The softmax temperature of the priors: above the player's own, so that the search explores."""
MAX_VALUE_GAP = 1.0
"""The most that a move's first value lies below the best, so a confident policy cannot hide it."""
VIRTUAL_LOSS = 0.3
"""The penalty on a move for each simulation through it that still waits for the network."""
DISCOUNT = 0.995
"""The discount on values for each move, so that a quicker win is better."""
CAUTION = 2.0
"""A penalty on few visits: the move played maximises `value - CAUTION / sqrt(1 + visits)`."""
DRAWS, ROOT_DRAWS = 8, 64
"""A move with dice draws a new outcome while `draws**2 <= DRAWS * visits`. A root's moves draw
more, since luck there would choose the move."""
DEEPEST = 255
PATH = DEEPEST + 3
"""The size of a simulation's path: its length, whether it counts, its leaf or NONE, its edges."""
NONE = -1
SO_FAR, GUESS, VALUE = range(3)
"""The rows of a node's `leads`: what is paid so far, the network's value, and the search's."""

_BOUNDS = [("low", np.float32), ("high", np.float32)]
NODE = np.dtype(
    [
        ("side", np.int32),  # The side to move.
        ("first", np.int32),  # The index of its first edge.
        ("last", np.int32),  # One past the index of its last edge.
        ("work", np.int32),  # The moves that the solver tried on it.
        ("sibling", np.int32),  # The next outcome of the same move, or NONE.
        ("draws", np.int32),  # How often that move had this outcome.
        ("visits", np.int32),
        ("stale", np.int32),  # Whether a simulation has passed it since it was last valued.
        *_BOUNDS,
    ]
)
EDGE = np.dtype(
    [
        *((name, np.int32) for name in ("parent", "action", "child", "visits", "waiting")),
        ("draws", np.int32),
        *((name, np.float32) for name in ("prior", "first_value", "value")),
        *_BOUNDS,
    ]
)
_LEAF_FIELDS = [
    # Where the leaf joins the graph. A root has no edge and no parent.
    *((name, np.int32) for name in ("root", "edge", "parent", "action", "depth", "draw")),
    # What `Positions.expand` finds there.
    ("transposition", np.int32),  # The node that this position already has, or NONE.
    ("row", np.int32),  # Its row among the network's inputs, or NONE if it needs none.
    ("winner", np.int32),  # At a root, an action that wins at once by `low` or `high`.
    ("side", np.int32),
    ("work", np.int32),
    *_BOUNDS,
]
LEAF = np.dtype((np.record, _LEAF_FIELDS))


def proved(low: float, high: float) -> bool:
    """Return whether these bounds prove a win, a draw or a loss."""
    return low > 0 or high < 0 or low == high


def descend(
    nodes: np.ndarray,  # [N] NODE
    edges: np.ndarray,  # [E] EDGE
    left: np.ndarray,  # [G] int64, the simulations that each root has left
    simulations: int,
    every_move: bool,
    chance: bool,
    first_new: int,
    leaves: np.ndarray,  # [G * W] LEAF
    paths: np.ndarray,  # [G * W, PATH] int32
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
                path[depth + 2] = edge
                edges[edge].waiting += 1
                node = edges[edge].child
                if chance:
                    node = _outcome(nodes, edges, edge, depth, first_new)
                if node == NONE or node >= first_new:
                    break
            if not depth:
                left[root] = 0
                break
            path[0], path[1], path[2] = depth, node < first_new, found if node == NONE else NONE
            started += 1
            if node >= first_new:  # Another simulation has this leaf, so this one is not counted.
                continue
            left[root] -= 1
            if node == NONE:
                leaf, step = leaves[found], edges[path[depth + 2]]
                leaf.root, leaf.edge, leaf.depth = root, path[depth + 2], depth
                leaf.parent, leaf.action, leaf.draw = step.parent, step.action, step.draws
                step.draws += 1
                if step.child == NONE:
                    step.child = first_new + found
                found += 1
    return found, started


def width(done: int) -> int:
    """Return how many of a root's simulations share a forward pass, after `done` of them."""
    return min(1 + done // 4, 16 + done // 64, 96)


def enter(
    nodes: np.ndarray,  # [N] NODE
    edges: np.ndarray,  # [E] EDGE
    leads: np.ndarray,  # [N, 3, S] float32, with SO_FAR set for the leaves too
    left: np.ndarray,  # [G] int64
    first_new: int,
    free_edge: int,
    leaves: np.ndarray,  # [K] LEAF
    masks: np.ndarray,  # [rows, A] bool
    scores: np.ndarray,  # [rows, A] float32
    offsets: np.ndarray,  # [rows, S] float32, how far each other side is from an equal share
    paths: np.ndarray,
) -> int:
    """Add the `leaves` as nodes, back up their values along `paths`, and return the free edge."""
    sides, repeats = leads.shape[2], np.zeros(len(leaves), np.bool_)
    for number in range(len(leaves)):
        leaf, index = leaves[number], first_new + number
        if leaf.transposition != NONE:
            if edges[leaf.edge].child == index:
                edges[leaf.edge].child = leaf.transposition
            else:  # The dice repeated an outcome, which costs no simulation.
                nodes[leaf.transposition].draws += 1
                left[leaf.root] += 1
                repeats[number] = True
            continue
        node = nodes[index]
        node.side, node.work, node.low, node.high = leaf.side, leaf.work, leaf.low, leaf.high
        node.first = node.last = free_edge
        node.sibling, node.draws, node.visits = NONE, 1, 1
        if leaf.depth and edges[leaf.edge].child != index:
            node.sibling, edges[leaf.edge].child = edges[leaf.edge].child, index
        for side in range(sides):
            leads[index, VALUE, side] = leads[index, SO_FAR, side]
        if leaf.row != NONE:
            lead = leads[index, SO_FAR, leaf.side]
            best = _add_edges(nodes, edges, index, leaf, lead, masks[leaf.row], scores[leaf.row])
            for side in range(sides):
                guess = offsets[leaf.row, side] - best / max(sides - 1, 1)
                leads[index, GUESS, side] = leads[index, SO_FAR, side] + guess
            _revalue(nodes, edges, leads, index)
            free_edge = node.last
        elif proved(leaf.low, leaf.high):
            leads[index, VALUE, 0] = leaf.low if leaf.low > 0 else leaf.high
            leads[index, VALUE, 1] = -leads[index, VALUE, 0]
    deepest = 0
    for path in paths:
        length, counted, number = path[0], path[1], path[2]
        deepest = max(deepest, length)
        for depth in range(length + 2, 2, -1):
            edge = edges[path[depth]]
            edge.waiting -= 1
            if counted:
                edge.visits += number == NONE or not repeats[number]
                nodes[edge.parent].stale = True
    for depth in range(deepest, 0, -1):  # Each node once, after all those below it.
        for path in paths:
            if path[0] >= depth and nodes[edges[path[depth + 2]].parent].stale:
                _revalue(nodes, edges, leads, edges[path[depth + 2]].parent)
    return free_edge


def conclude(
    nodes: np.ndarray, edges: np.ndarray, leads: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Return each root's move and visits ([G]), and put legal moves' Q-values in `values`."""
    actions, visits = np.zeros(len(values), np.int32), np.zeros(len(values), np.int64)
    for root in range(len(values)):
        node, highest = nodes[root], (-1, -np.inf)
        lead = leads[root, SO_FAR, node.side]
        for edge in edges[node.first : node.last]:
            values[root, edge.action] = edge.value - lead
            visits[root] += edge.visits
            if edge.low > 0:
                rank = 4, float(edge.low)
            elif edge.high < 0:  # The loss that was hardest to prove is the easiest to miss.
                work = nodes[edge.child].work
                rank = 0, edge.visits + work / (work + 1)
            elif edge.low == edge.high:
                rank = 1, float(edge.first_value)
            else:
                rank = 2, edge.value - CAUTION / math.sqrt(1 + edge.visits)
            if rank > highest:
                highest, actions[root] = rank, edge.action
        if highest[0] == 2 and values[root, actions[root]] + lead <= 0:
            highest = 2, -np.inf
            for edge in edges[node.first : node.last]:  # A proved draw beats a value of 0 or less.
                if edge.low == 0 and (2, float(edge.first_value)) > highest:
                    highest, actions[root] = (2, float(edge.first_value)), edge.action
    return actions, visits


def _pick(nodes: np.ndarray, edges: np.ndarray, index: int, depth: int, every_move: bool) -> int:
    """Return the edge with the best PUCT score, or NONE if the node needs no more search."""
    node, all_count = nodes[index], every_move and not depth
    if not all_count and (
        proved(node.low, node.high) or (not depth and node.last - node.first < 2)
    ):
        return NONE
    floor = -np.inf if all_count else -node.high if node.side else node.low
    visits = 1
    for number in range(node.first, node.last):
        visits += edges[number].visits + edges[number].waiting
    bonus_scale, best, highest = EXPLORATION * math.sqrt(visits), NONE, -np.inf
    for number in range(node.first, node.last):
        edge = edges[number]
        # Below the root a proved draw is visited too, so that it has its share in the value.
        if _matters(edge, floor) and (depth or not proved(edge.low, edge.high)):
            bonus = bonus_scale * edge.prior - VIRTUAL_LOSS * edge.waiting
            bound = edge.value + bonus / (1 + edge.visits + edge.waiting)
            if bound > highest:
                best, highest = number, bound
    return best


def _outcome(nodes: np.ndarray, edges: np.ndarray, index: int, depth: int, first_new: int) -> int:
    """Return the outcome of a move that has had the least of its share, or NONE to draw one."""
    edge = edges[index]
    if edge.draws**2 <= (DRAWS if depth > 1 else ROOT_DRAWS) * edge.visits:
        return NONE
    best = option = edge.child
    if best >= first_new:
        return best
    while option != NONE:
        if nodes[option].visits * nodes[best].draws < nodes[best].visits * nodes[option].draws:
            best = option
        option = nodes[option].sibling
    nodes[best].visits += 1
    return best


def _expected(nodes: np.ndarray, leads: np.ndarray, child: int, side: int) -> float:
    """Return a side's mean value over a move's outcomes, of which `child` is the first."""
    total, draws = 0.0, 0
    while child != NONE:
        total += nodes[child].draws * leads[child, VALUE, side]
        draws += nodes[child].draws
        child = nodes[child].sibling
    return total / draws


def _matters(edge: np.record, floor: float) -> bool:
    """Return whether a move may be the best, given that the best is worth at least `floor`."""
    return edge.high > 0 or (edge.high == 0 and (floor < 0 or edge.low == 0))


def _is_blunder(nodes: np.ndarray, edge: np.record, best: float) -> bool:
    """Return whether a move without bounds ends the game for less than the `best` move's value."""
    if edge.child == NONE or edge.value >= best or proved(edge.low, edge.high):
        return False
    return nodes[edge.child].first == nodes[edge.child].last


def _add_edges(
    nodes: np.ndarray,
    edges: np.ndarray,
    index: int,
    leaf: np.record,
    lead: float,
    mask: np.ndarray,
    scores: np.ndarray,
) -> float:
    """Give a node an edge for each legal action, and return the best of their scores."""
    node, best, total = nodes[index], -np.inf, 0.0
    for action in mask.nonzero()[0]:
        edge = edges[node.last]
        node.last += 1
        edge.parent, edge.action, edge.child = index, action, NONE
        edge.visits = edge.waiting = edge.draws = 0
        edge.low, edge.high = -np.inf, np.inf
        edge.first_value = scores[action] if math.isfinite(scores[action]) else 0
        best = max(best, edge.first_value)
        if action == leaf.winner:
            edge.low = edge.high = -leaf.high if leaf.side else leaf.low
    for number in range(node.first, node.last):
        edge = edges[number]
        edge.prior = math.exp(max(edge.first_value - best, -2 * MAX_VALUE_GAP) / TEMPERATURE)
        edge.first_value = lead + max(edge.first_value, best - MAX_VALUE_GAP)
        edge.value = edge.low if edge.low > 0 else edge.first_value
        total += edge.prior
    for number in range(node.first, node.last):
        edges[number].prior /= total
    return best


def _revalue(nodes: np.ndarray, edges: np.ndarray, leads: np.ndarray, index: int) -> None:
    """Update a node's bounds from its best edges, and its values as their visit-weighted mean."""
    node, low, high, best = nodes[index], -np.inf, -np.inf, -np.inf
    side, lead, sides = node.side, leads[index, SO_FAR, node.side], leads.shape[2]
    for number in range(node.first, node.last):
        edge = edges[number]
        if edge.child != NONE:
            child = nodes[edge.child]
            edge.low, edge.high = (-child.high, -child.low) if side else (child.low, child.high)
            edge.value = _expected(nodes, leads, edge.child, side)
            if not proved(edge.low, edge.high):
                value = lead + DISCOUNT * (edge.value - lead)
                value = edge.low if edge.low > value else value
                edge.value = edge.high if edge.high < value else value
        # In Python, these are several times faster than calls of `max`.
        low = edge.low if edge.low > low else low
        high = edge.high if edge.high > high else high
        best = edge.value if edge.value > best else best
    if proved(low, high):
        value = low if low > 0 else high
    else:
        first_value, total, visits = -np.inf, 0.0, 1
        for number in range(node.first, node.last):
            edge = edges[number]
            if _matters(edge, low) and not _is_blunder(nodes, edge, best):
                first_value = edge.first_value if edge.first_value > first_value else first_value
                total += edge.visits * edge.value
                visits += edge.visits
        value = min(max((first_value + total) / visits, low), high)
    node.low, node.high = (-high, -low) if side else (low, high)
    node.stale = False
    for other in range(sides):
        if other == side or sides == 2:
            leads[index, VALUE, other] = value if other == side else -value
            continue
        lead, total, visits = leads[index, SO_FAR, other], leads[index, GUESS, other], 1
        for number in range(node.first, node.last):
            edge = edges[number]
            if edge.visits and not _is_blunder(nodes, edge, best):
                ahead = _expected(nodes, leads, edge.child, other) - lead
                total += edge.visits * (lead + DISCOUNT * ahead)
                visits += edge.visits
        leads[index, VALUE, other] = total / visits
