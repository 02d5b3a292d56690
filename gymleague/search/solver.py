"""Alpha-beta to the very end of a compiled game of two seats, within a limit of moves.

It asks only who wins, so a score is the final lead of the seat to move, or a bound on it that has
the same sign. S counts the numbers of a position, and A actions.
"""

from typing import NamedTuple

import numpy as np

from gymleague.games.kit import OVER
from gymleague.games.kit.native import LEGAL, PLAY, address, call
from gymleague.jit import njit

DEEPEST = 64
"""The deepest line, in plies, that the solver tries. It also stops games that can cycle."""

ENTRY = np.dtype([("key", np.int64), ("low", np.float32), ("high", np.float32)])
_PLY = np.dtype(
    [
        ("key", np.int64),
        *((name, np.int32) for name in ("seat", "alpha", "beta", "count", "tried", "began")),
        ("best", np.float64),
    ]
)


class Stack(NamedTuple):
    """The solver's stack, with a row for each ply. The caller puts its position in row 0."""

    positions: np.ndarray  # [DEEPEST + 1, S] int64
    floats: np.ndarray  # the same memory as float64, in which the returns can be read
    plies: np.ndarray  # [DEEPEST] _PLY
    orders: np.ndarray  # [DEEPEST, A] int32, the legal actions, the most promising first
    mask: np.ndarray  # [1, A] bool
    rewards: np.ndarray  # [1, 2] float32


def new_stack(size: int, actions: int) -> Stack:
    """Return an empty solver stack for positions of `size` numbers."""
    positions = np.empty((DEEPEST + 1, size), np.int64)
    return Stack(
        positions,
        positions.view(np.float64),
        np.empty(DEEPEST, _PLY),
        np.empty((DEEPEST, actions), np.int32),
        np.empty((1, actions), np.bool_),
        np.empty((1, 2), np.float32),
    )


@njit(cache=True, nogil=True)
def solve(
    entry: int,
    stack: Stack,
    seat: int,
    table: np.ndarray,  # [a power of two] ENTRY, the transposition table
    history: np.ndarray,  # [2, A] int64, the history heuristic of each seat's actions
    limit: int,
) -> tuple[float, int, int]:
    """Return `seat`'s score or NaN, an action that wins at once or -1, and the moves tried.

    NaN means unproved. It looks for an immediate win even with a `limit` of 0.
    """
    positions, floats, plies, orders, mask, rewards = stack
    ply = moves = last_winner = 0
    plies[0].seat, plies[0].alpha, plies[0].beta = seat, -1, 1
    arriving = True
    while True:
        here, score = plies[ply], np.nan
        if arriving:
            call(entry, LEGAL, address(positions, ply), 0, address(mask, 0))
            action = last_winner  # A threat that one move ignored is likely to answer the next.
            for _ in range(mask.shape[1]):
                if mask[0, action]:
                    moves += 1
                    if _play(entry, positions, ply, action, rewards) == OVER:
                        lead = lead_of(floats, ply + 1, here.seat)
                        if lead > 0:
                            score, last_winner = lead, action
                            break
                action = action + 1 if action + 1 < mask.shape[1] else 0
            if score > 0 and not ply:
                return score, last_winner, moves
            if np.isnan(score):
                if moves > limit or ply + 1 == DEEPEST:
                    return np.nan, -1, moves
                here.key = key_of(positions, ply)
                known = table[here.key & (len(table) - 1)]
                if known.key == here.key:
                    if np.sign(known.low) >= here.beta or known.low == known.high:
                        score = known.low
                    elif np.sign(known.high) <= here.alpha:
                        score = known.high
            if np.isnan(score):
                here.count = _sort(mask, history, here.seat, orders, ply)
                here.tried, here.began, here.best = 0, moves, -np.inf
            arriving = False
        elif here.tried == here.count or np.sign(here.best) >= here.beta:
            score, known = here.best, table[here.key & (len(table) - 1)]
            if known.key != here.key:
                known.key, known.low, known.high = here.key, -np.inf, np.inf
            if np.sign(score) > here.alpha:
                known.low = score
                history[here.seat, orders[ply, here.tried - 1]] += moves - here.began
            if np.sign(score) < here.beta:
                known.high = score
        else:
            mover = _play(entry, positions, ply, orders[ply, here.tried], rewards)
            here.tried += 1
            moves += 1
            if mover == OVER:
                here.best = max(here.best, lead_of(floats, ply + 1, here.seat))
            else:
                alpha, below = 0 if here.best == 0 else here.alpha, plies[ply + 1]
                below.alpha, below.beta = (
                    (alpha, here.beta) if mover == here.seat else (-here.beta, -alpha)
                )
                below.seat, ply, arriving = mover, ply + 1, True
        if not np.isnan(score):
            if not ply:
                return score, -1, moves
            ply -= 1
            above = plies[ply]
            above.best = max(above.best, score if above.seat == here.seat else -score)


@njit(cache=True, inline="always")
def lead_of(floats: np.ndarray, row: int, seat: int) -> float:
    """Return half of `seat`'s return minus the other's, which are a position's last two numbers."""
    return (floats[row, seat - 2] - floats[row, -1 - seat]) / 2


@njit(cache=True, inline="always")
def key_of(positions: np.ndarray, row: int) -> int:
    """Return a 64-bit hash of a position, in which each bit depends on the whole position."""
    key = np.uint64(0x9E3779B97F4A7C15)
    for index in range(positions.shape[1]):
        key = (key ^ np.uint64(positions[row, index])) * np.uint64(0xBF58476D1CE4E5B9)
        key = (key ^ key >> np.uint64(32)) * np.uint64(0x94D049BB133111EB)
        key ^= key >> np.uint64(29)
    return np.int64(key)  # type: ignore[return-value]


@njit(cache=True, inline="always")
def _play(entry: int, positions: np.ndarray, ply: int, action: int, rewards: np.ndarray) -> int:
    for index in range(positions.shape[1]):
        positions[ply + 1, index] = positions[ply, index]
    return call(entry, PLAY, address(positions, ply + 1), action, address(rewards, 0))


@njit(cache=True, inline="always")
def _sort(mask: np.ndarray, history: np.ndarray, seat: int, orders: np.ndarray, ply: int) -> int:
    count = 0
    for action in range(mask.shape[1]):
        if mask[0, action]:
            place = count
            while place and history[seat, orders[ply, place - 1]] < history[seat, action]:
                orders[ply, place] = orders[ply, place - 1]
                place -= 1
            orders[ply, place] = action
            count += 1
    return count
