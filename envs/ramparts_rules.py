"""Ramparts as plain rules. `ramparts.py` describes the game, and is its PettingZoo form."""

CELLS = [(row, column) for row in range(6) for column in range(6)]
AROUND = [(up, right) for up in (-1, 0, 1) for right in (-1, 0, 1) if up or right]
STEPS = {"S": AROUND[5:], "s": AROUND[:3], "C": AROUND, "c": AROUND}
STEPS["G"] = STEPS["g"] = [(-1, 0), (0, -1), (0, 1), (1, 0)]
OWN = "SGC", "sgc"  # White's and black's soldiers, guards and captain.


class Ramparts:
    """A state is the pieces by their cells, the number of moves made, and whether the last won."""

    players = ("white", "black")

    def start(self):
        letters = ".GC.G." + "S" * 6 + "." * 12 + "s" * 6 + ".gc.g."
        pieces = {at: piece for at, piece in zip(CELLS, letters, strict=True) if piece != "."}
        return pieces, 0, False

    def turn(self, state):
        return state[1] % 2

    def moves(self, state):
        pieces, own = state[0], OWN[state[1] % 2]
        for origin, piece in pieces.items():
            for up, right in STEPS[piece] if piece in own else ():
                row, column = target = origin[0] + up, origin[1] + right
                if not (0 <= row < 6 and 0 <= column < 6):
                    continue
                if target in pieces:
                    if pieces[target] not in own and (right or piece not in "Ss"):
                        yield origin, target
                    continue
                yield origin, target
                if piece in "Gg" and 0 <= row + up < 6 and 0 <= column + right < 6:
                    further = row + up, column + right
                    if pieces.get(further, ".") not in own:
                        yield origin, further

    def play(self, state, move):
        (origin, target), pieces = move, dict(state[0])
        taken, pieces[target] = pieces.get(target, "."), pieces.pop(origin)
        won = taken in "Cc" or (pieces[target] in "Ss" and target[0] in (0, 5))
        return pieces, state[1] + 1, won

    def result(self, state):
        if state[2] or not any(self.moves(state)):
            return (1, -1) if state[1] % 2 else (-1, 1)
        return (0, 0) if state[1] == 100 else None

    def board(self, state):
        cells = list(map(state[0].get, CELLS))
        return [cells[first : first + 6] for first in range(0, 36, 6)]
