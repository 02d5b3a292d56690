"""Alpha-beta and UCT over compiled rules, for many positions in one call.

Both fill `actions` from row `first` on and return the next row to search. They return every few
million moves, so that Ctrl-C works. Each simulation of UCT samples chance anew.
"""

import numpy as np

from gymleague.games import kit
from gymleague.games.kit import OVER
from gymleague.games.kit.native import LEGAL, OUTCOME, PLAY, RESEED, TURN, address, call
from gymleague.jit import njit

TOO_DEEP = -1
"""The value given in place of an action when alpha-beta reaches its limit of moves."""

_MOVES_PER_CALL = 2_000_000
_MAX_ROLLOUT = 10_000

_roll = njit(cache=True)(kit.roll)


@njit(cache=True, nogil=True)
def alpha_beta(
    entry: int,
    positions: np.ndarray,
    seeds: np.ndarray,
    seats: int,
    action_count: int,
    actions: np.ndarray,
    first: int,
    depth: int,
    max_moves: int,
) -> int:
    """Fill `actions` with uniformly random best moves by alpha-beta, and return the next row."""
    stack = np.empty((depth + 1, positions.shape[1]), np.int64)
    masks = np.empty((depth, action_count), np.bool_)
    rewards = np.empty((1, seats), np.float32)
    tried, alpha, beta = np.empty((3, depth), np.int64)
    ours = np.empty(depth, np.bool_)
    order = np.empty(action_count, np.int64)
    rng_state = np.empty(1, np.uint64)
    work = 0
    for row in range(first, len(positions)):
        if work > _MOVES_PER_CALL:
            return row
        rng_state[0] = seeds[row]
        for index in range(action_count):
            other = _roll(rng_state, index + 1)
            order[index] = order[other]
            order[other] = index
        _copy(positions, row, stack, 0)
        seat = call(entry, TURN, address(stack, 0), 0, 0)
        call(entry, LEGAL, address(stack, 0), 0, address(masks, 0))
        ply = moves = 0
        tried[0], alpha[0], beta[0], ours[0] = 0, -depth - 1, depth, True
        while True:
            if alpha[ply] >= beta[ply] or tried[ply] == action_count:
                if ply == 0:
                    break
                value = alpha[ply] if ours[ply] else beta[ply]
                ply -= 1
            else:
                action = tried[ply] if ply else order[tried[0]]
                tried[ply] += 1
                if not masks[ply, action]:
                    continue
                moves += 1
                if moves > max_moves:
                    actions[row] = TOO_DEEP
                    return row + 1
                _copy(stack, ply, stack, ply + 1)
                child = address(stack, ply + 1)
                mover = call(entry, PLAY, child, action, address(rewards, 0))
                if mover != OVER and ply + 1 < depth:
                    ply += 1
                    call(entry, LEGAL, child, 0, address(masks, ply))
                    tried[ply], ours[ply] = 0, mover == seat
                    alpha[ply], beta[ply] = alpha[ply - 1], beta[ply - 1]
                    continue
                value = (depth - ply) * call(entry, OUTCOME, child, seat, 0) if mover == OVER else 0
            if not ours[ply]:
                beta[ply] = min(beta[ply], value)
            elif value > alpha[ply]:
                alpha[ply] = value
                if ply == 0:
                    actions[row] = order[tried[0] - 1]
        work += moves
    return len(positions)


@njit(cache=True, nogil=True)
def uct(
    entry: int,
    positions: np.ndarray,
    seeds: np.ndarray,
    seats: int,
    action_count: int,
    actions: np.ndarray,
    first: int,
    simulations: int,
    exploration: float,
) -> int:
    """Fill `actions` with the most visited moves of open-loop UCT, and return the next row."""
    parent, child, sibling, move, owner, visits, score = np.empty((7, simulations + 1), np.int32)
    scratch = np.empty((1, positions.shape[1]), np.int64)
    masks = np.empty((1, action_count), np.bool_)
    rewards = np.empty((1, seats), np.float32)
    rng_state = np.empty(1, np.uint64)
    work = 0
    for row in range(first, len(positions)):
        if work > _MOVES_PER_CALL:
            return row
        rng_state[0] = seeds[row]
        child[0] = visits[0] = 0  # The root is nobody's child, so 0 also means "no node".
        nodes = 1
        for _ in range(simulations):
            _copy(positions, row, scratch, 0)
            position = address(scratch, 0)
            call(entry, RESEED, position, _roll(rng_state, 2**62), 0)
            mover = call(entry, TURN, position, 0, 0)
            node, in_tree = 0, True
            for _ in range(_MAX_ROLLOUT):
                untried = call(entry, LEGAL, position, 0, address(masks, 0))
                best = 0
                if in_tree:
                    bonus_scale = exploration * np.sqrt(np.log(visits[node] + 1))
                    highest, option = -np.inf, child[node]
                    while option:
                        if owner[option] == mover and masks[0, move[option]]:
                            masks[0, move[option]] = False
                            untried -= 1
                            count = visits[option]
                            bound = score[option] / count + bonus_scale / np.sqrt(count)
                            if bound > highest:
                                highest, best = bound, option
                        option = sibling[option]
                if untried:
                    action = _nth_marked(masks, _roll(rng_state, untried))
                    if in_tree:
                        parent[nodes], sibling[nodes] = node, child[node]
                        move[nodes], owner[nodes] = action, mover
                        child[nodes] = visits[nodes] = score[nodes] = 0
                        child[node] = nodes
                        node, in_tree = nodes, False
                        nodes += 1
                else:
                    node, action = best, move[best]
                mover = call(entry, PLAY, position, action, address(rewards, 0))
                work += 1
                if mover == OVER:
                    break
            visits[0] += 1
            while node:
                visits[node] += 1
                score[node] += call(entry, OUTCOME, position, owner[node], 0)
                node = parent[node]
        best = option = child[0]
        while option:
            if (visits[option], score[option]) > (visits[best], score[best]):
                best = option
            option = sibling[option]
        actions[row] = move[best]
    return len(positions)


@njit(cache=True, inline="always")
def _copy(source: np.ndarray, row: int, target: np.ndarray, target_row: int) -> None:
    for index in range(source.shape[1]):
        target[target_row, index] = source[row, index]


@njit(cache=True, inline="always")
def _nth_marked(masks: np.ndarray, skip: int) -> int:
    action = 0
    for index in range(masks.shape[1]):
        skip -= masks[0, index]
        action += skip >= 0
    return action
