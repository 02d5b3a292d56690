"""A player of envs/ramparts.py that looks at each of its moves and at each reply.

    gymleague tournament envs/ramparts.py:env agents/ramparts_two_plies.py random

It wins at once if it can, and otherwise keeps the most material after the worst reply.
"""

import random
import runpy
from pathlib import Path

RULES = runpy.run_path(str(Path(__file__).resolve().parents[1] / "envs/ramparts.py"))
legal_moves, wins, after = RULES["legal_moves"], RULES["wins"], RULES["after"]
WORTH = {0: 0, RULES["SOLDIER"]: 1, RULES["GUARD"]: 2}
WON = 100


def gain(board, move):
    """Return the worth of what a move captures, or `WON`."""
    return WON if wins(board, *move) else WORTH[abs(board[move[1]])]


def value(board, move, sign):
    """Return what a move gains, less what the best reply gains."""
    if wins(board, *move):
        return WON
    left = after(board, *move)
    lost = max((gain(left, reply) for reply in legal_moves(left, -sign)), default=0)
    return -WON if lost == WON else gain(board, move) - lost


def act(observation, info, agent):
    board, sign = observation["observation"].ravel().tolist(), RULES["SIGNS"][agent]
    moves = legal_moves(board, sign)
    random.shuffle(moves)
    origin, target = max(moves, key=lambda move: value(board, move, sign))
    return origin * len(board) + target
