"""Small games as plain rules."""

CELLS = [(row, column) for row in range(3) for column in range(3)]
LINES = [CELLS[0:3], CELLS[3:6], CELLS[6:9], CELLS[0::3], CELLS[1::3], CELLS[2::3]]
LINES += [CELLS[0::4], CELLS[2:7:2]]


class TicTacToe:
    players = ("X", "O")

    def start(self):
        return {}

    def turn(self, state):
        return len(state) % 2

    def moves(self, state):
        return [cell for cell in CELLS if cell not in state]

    def play(self, state, move):
        return state | {move: self.players[self.turn(state)]}

    def result(self, state):
        for line in LINES:
            if len(marks := set(map(state.get, line))) == 1 and None not in marks:
                return [1, -1] if "X" in marks else [-1, 1]
        return [0, 0] if len(state) == 9 else None

    def board(self, state):
        return [[state.get((row, column)) for column in range(3)] for row in range(3)]


class Marks(TicTacToe):
    """Its pieces and moves hold sets of text, whose order differs in each process."""

    all_moves = list({"pass", "resign", "shrug", "wait"})  # noqa: RUF012

    def moves(self, state):
        return {*super().moves(state), *self.all_moves}

    def play(self, state, move):
        return super().play(state, move if move in CELLS else super().moves(state)[0])

    def board(self, state):
        rows = super().board(state)
        return [[mark and frozenset({mark, "big", "round"}) for mark in row] for row in rows]

    def values(self, state):
        return [len(state)]
