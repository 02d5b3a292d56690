"""Pig, a dice game for any number of players, as plain rules without a board.

    gymleague train envs/pig.py:Pig --game-arg seats=3 --time 1m

Roll a die as often as you dare, and hold to bank the turn's points. A 1 loses them, and ends the
turn. The first to bank the goal wins.
"""


class Pig:
    """A state is the banked scores, the player to move, and the points of this turn."""

    all_moves = ("hold", "roll")

    def __init__(self, seats=2, goal=30):
        self.players, self.goal = [f"player_{seat}" for seat in range(seats)], goal

    def start(self):
        return (0,) * len(self.players), 0, 0

    def turn(self, state):
        return state[1]

    def moves(self, state):
        return self.all_moves if state[2] else ["roll"]

    def play(self, state, move, rng):
        scores, seat, points = state
        if move == "hold":
            scores = tuple(score + points * (at == seat) for at, score in enumerate(scores))
        elif (die := rng.randint(1, 6)) > 1:
            return scores, seat, points + die
        return scores, (seat + 1) % len(scores), 0

    def result(self, state):
        won = [score >= self.goal for score in state[0]]
        return won if any(won) else None

    def values(self, state):
        return dict(zip(self.players, state[0], strict=True)) | {"points": state[2]}
