"""Four Square as plain rules: the example in docs/from-rules-to-a-bot.md."""


class FourSquare:
    """Take turns to put a stone on a 6 by 6 board. The first to fill a 2 by 2 square wins."""

    players = ("black", "white")

    def start(self):
        return {}  # The stones, by their cells.

    def turn(self, state):
        return len(state) % 2

    def moves(self, state):
        return [(r, c) for r in range(6) for c in range(6) if (r, c) not in state]

    def play(self, state, move):
        return state | {move: "BW"[self.turn(state)]}

    def result(self, state):
        for (r, c), stone in state.items():
            if stone == state.get((r + 1, c)) == state.get((r, c + 1)) == state.get((r + 1, c + 1)):
                return (1, -1) if stone == "B" else (-1, 1)
        return (0, 0) if len(state) == 36 else None

    def board(self, state):
        return [[state.get((r, c)) for c in range(6)] for r in range(6)]
