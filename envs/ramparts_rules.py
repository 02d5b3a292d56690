"""Ramparts as plain rules. `ramparts.py` describes the game, and is its PettingZoo form."""

from functools import cache

CELLS = [(row, column) for row in range(6) for column in range(6)]
AROUND = [(up, right) for up in (-1, 0, 1) for right in (-1, 0, 1) if up or right]
STRAIGHT = [(-1, 0), (0, -1), (0, 1), (1, 0)]
STEPS = {"S": AROUND[5:], "G": STRAIGHT, "C": AROUND, "s": AROUND[:3], "g": STRAIGHT, "c": AROUND}
OWN = set("SGC"), set("sgc")  # White's and black's soldiers, guards and captain.


@cache
def reach(piece, origin):
    """Return each move on an empty board, with its target, any square on the way, and its prey."""
    found, (row, column), prey = [], CELLS[origin], OWN[piece.isupper()]
    for up, right in STEPS[piece]:
        for steps in (1, 2) if piece in "Gg" else (1,):
            if (cell := (row + steps * up, column + steps * right)) in CELLS:
                passed = origin + 6 * up + right if steps == 2 else None
                takes = {None, *(prey if right or piece not in "Ss" else ())}
                found.append(((CELLS[origin], cell), CELLS.index(cell), passed, takes))
    return found


class Ramparts:
    """A state is the 36 squares, the number of moves made, and whether the last one won."""

    players = ("white", "black")

    def start(self):
        letters = ".GC.G." + "S" * 6 + "." * 12 + "s" * 6 + ".gc.g."
        return [None if letter == "." else letter for letter in letters], 0, False

    def turn(self, state):
        return state[1] % 2

    def moves(self, state):
        squares, own = state[0], OWN[state[1] % 2]
        for origin, piece in enumerate(squares):
            if piece in own:
                for move, target, passed, takes in reach(piece, origin):
                    if squares[target] in takes and (passed is None or not squares[passed]):
                        yield move

    def play(self, state, move):
        squares, ((row, column), (last_row, last_column)) = list(state[0]), move
        origin, target = 6 * row + column, 6 * last_row + last_column
        won = squares[target] in ("C", "c") or (squares[origin] in "Ss" and last_row in (0, 5))
        squares[origin], squares[target] = None, squares[origin]
        return squares, state[1] + 1, won

    def result(self, state):
        if state[2] or not any(self.moves(state)):
            return (1, -1) if state[1] % 2 else (-1, 1)
        return (0, 0) if state[1] == 100 else None

    def board(self, state):
        return [state[0][first : first + 6] for first in range(0, 36, 6)]
