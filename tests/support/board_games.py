"""Small games in turns, in the many forms that their authors might give them."""

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from pettingzoo import AECEnv


class Turns(AECEnv):
    """PettingZoo's bookkeeping. A subclass has `begin`, `show`, `legal` and `move`, and `seat`."""

    def __init__(self, seats, space, actions, **metadata):
        self.possible_agents, self.metadata = [f"p{seat}" for seat in range(seats)], metadata
        mask = Box(0, 1, (actions,), np.int8)
        self.spaces = Dict(observation=space, action_mask=mask), Discrete(actions)

    def observation_space(self, agent):
        return self.spaces[0]

    def action_space(self, agent):
        return self.spaces[1]

    def reset(self, seed=None, options=None):
        self.agents, self.seat, self.rng = self.possible_agents[:], 0, np.random.default_rng(seed)
        self.rewards, self._cumulative_rewards = (dict.fromkeys(self.agents, 0) for _ in "ab")
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in "ab")
        self.infos = {agent: {} for agent in self.agents}
        self.begin()
        self.agent_selection = self.agents[self.seat]

    def observe(self, agent):
        mask = np.zeros(self.spaces[1].n, np.int8)
        mask[self.legal()] = 1
        return {"observation": self.show(self.possible_agents.index(agent)), "action_mask": mask}

    def step(self, action):
        if self.terminations[self.agent_selection]:
            return self._was_dead_step(action)
        if (returns := self.move(int(action))) is not None:
            self.rewards = dict(zip(self.agents, returns, strict=True))
            self.terminations = dict.fromkeys(self.agents, True)
        self.agent_selection = self.agents[self.seat]
        return self._accumulate_rewards()


ROWS, COLUMNS = 5, 4
FORMS = {
    "codes": lambda board: board,
    "planes first": lambda board: np.stack([board == 1, board == -1]),
    "planes last": lambda board: np.stack([board == 1, board == -1], axis=2),
    "flat": lambda board: np.r_[board.ravel(), (board == 1).sum() // 2],
}


class Pawns(Turns):
    """Pawns step forward, and capture diagonally. The first to reach the far row, or to leave the
    other no move, wins. `moves` lists each action's two cells, in the frame of the board itself.

    With `turned`, the second seat sees the board from its own side, and its own pawns as 1.
    """

    def __init__(self, form="codes", turned=False, listed=False, lopsided=False, **metadata):
        self.form, self.turned, self.lopsided = FORMS[form], turned, lopsided
        cells = [(row, column) for row in range(ROWS) for column in range(COLUMNS)]
        self.moves = [(start, end) for start in cells for end in cells]
        if listed:
            near = [(a, b) for a, b in self.moves if abs(a[0] - b[0]) == 1 >= abs(a[1] - b[1])]
            self.moves = [near[index] for index in np.random.default_rng(0).permutation(len(near))]
        self.number = {move: action for action, move in enumerate(self.moves)}
        shape = self.form(np.zeros((ROWS, COLUMNS))).shape
        super().__init__(
            2, Box(-1, 1 + (form == "flat"), shape, np.int8), len(self.moves), **metadata
        )

    def begin(self):
        self.board = np.zeros((ROWS, COLUMNS), np.int8)
        self.board[0], self.board[-1] = 1, -1
        self.board[[0, -1], 0] *= not self.lopsided

    def show(self, seat):
        return np.int8(self.form(-self.board[::-1] if self.turned and seat else self.board))

    def legal(self):
        side, found = 1 - 2 * self.seat, []
        for row, column in np.argwhere(self.board == side).tolist():
            for across in (-1, 0, 1):
                end = row + side, column + across
                if (action := self.number.get(((row, column), end))) is not None:
                    found += [action] * (self.board[end] in (0, -side * abs(across)))
        return found

    def move(self, action):
        (start, end), side = self.moves[action], 1 - 2 * self.seat
        self.board[start], self.board[end], self.seat = 0, side, 1 - self.seat
        return (side, -side) if end[0] in (0, ROWS - 1) or not self.legal() else None


class Countdown(Turns):
    """Seats take one or two from a heap, and `pay[k]` goes to the kth seat after the one that
    empties it. With `again`, a seat that leaves a multiple of it moves again."""

    def __init__(self, pay=(1, -1), heap=8, again=0):
        self.pay, self.start, self.again = pay, heap, again
        super().__init__(len(pay), Box(0, 1, (heap + 1,), np.int8), 2)

    def begin(self):
        self.heap = self.start

    def show(self, seat):
        return np.int8(np.arange(self.start + 1) == self.heap)

    def legal(self):
        return [0, 1][: max(self.heap, 1)]

    def move(self, action):
        self.heap -= action + 1
        if self.heap <= 0:
            return np.roll(self.pay, self.seat).tolist()
        self.seat = (self.seat + bool(not self.again or self.heap % self.again)) % len(self.pay)
        return None

    def solved(self, heap):
        """Each action's returns under perfect play, by seat from the mover: [actions, P]."""
        found = []
        for left in range(heap - 1, max(heap - 3, -1), -1):
            later = max(self.solved(left), key=lambda returns: returns[0]) if left else self.pay
            found.append(np.roll(later, int(bool(left and (not self.again or left % self.again)))))
        return np.array(found, float)
