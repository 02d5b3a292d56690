"""A Connect Four player made of rules of thumb. Any object with `act` is a player.

gymleague tournament connect_four_v3 agents/connect_four_heuristic.py:player alphabeta:2
"""

import numpy as np

ROWS, COLUMNS = 6, 7
CENTRE_FIRST = (3, 2, 4, 1, 5, 0, 6)
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


class Heuristic:
    """Wins if it can, else blocks, else takes the most central column that gives nothing away."""

    def act(self, observation: dict[str, np.ndarray], info: dict | None = None) -> int:
        own, other = np.moveaxis(observation["observation"], 2, 0)
        landing = ROWS - 1 - (own + other).sum(axis=0)

        def priority(column: int) -> tuple[bool, bool, bool]:
            row = landing[column]
            wins, blocks = makes_four(own, row, column), makes_four(other, row, column)
            return wins, blocks, not (row > 0 and makes_four(other, row - 1, column))

        legal = [column for column in CENTRE_FIRST if observation["action_mask"][column]]
        return max(legal, key=priority)


def makes_four(discs: np.ndarray, row: int, column: int) -> bool:
    """Whether one more disc in this cell would complete a line."""

    def run(down: int, right: int) -> int:
        length, y, x = 0, row + down, column + right
        while 0 <= y < ROWS and 0 <= x < COLUMNS and discs[y, x]:
            length, y, x = length + 1, y + down, x + right
        return length

    return any(run(down, right) + run(-down, -right) >= 3 for down, right in DIRECTIONS)


def player() -> Heuristic:
    return Heuristic()
