"""One game of stones, observed in the ways that people write boards."""

import runpy
from functools import partial

import numpy as np
import pytest
from gymnasium.spaces import Box

import gymleague
from gymleague.games.board.api import find_layout
from gymleague.games.board.stones import find_stones
from gymleague.games.inspection.profile import profile_game
from tests.support.board_games import Turns

SIDE = 5
FORMS = {
    "signs": lambda board: board,
    "colours": lambda board: board % 3,
    "planes first": lambda board: np.array([board == 1, board == 0, board == -1]),
    "a third kind": lambda board: np.where(np.eye(SIDE), 2 * abs(board), board),
}


class ThreeAcross(Turns):
    """Stones are placed on free cells, and three side by side in a row win."""

    def __init__(self, form):
        self.form = FORMS[form]
        shown = [self.form(np.full((SIDE, SIDE), code)) for code in (-1, 0, 1)]
        super().__init__(2, Box(int(np.min(shown)), int(np.max(shown)), shown[0].shape), SIDE**2)

    def begin(self):
        self.board = np.zeros((SIDE, SIDE), int)

    def show(self, seat):
        return np.float32(self.form(self.board))

    def legal(self):
        return np.flatnonzero(self.board == 0)

    def move(self, action):
        self.board.flat[action] = side = 1 - 2 * self.seat
        own, self.seat = self.board == side, 1 - self.seat
        if (own[:, 2:] & own[:, 1:-1] & own[:, :-2]).any():
            return side, -side
        return None if len(self.legal()) else (0, 0)


def stones_of(form):
    game = gymleague.find_game(partial(ThreeAcross, form))
    profile = profile_game(game)
    return find_stones(find_layout(game, profile), profile.observations[0])


@pytest.mark.parametrize("form", ["signs", "colours", "planes first"])
def test_each_seat_reads_its_own_stones_as_one_kind_and_its_rivals_as_the_other(form):
    stones, board = stones_of(form), np.random.default_rng(0).integers(-1, 2, (SIDE, SIDE))
    row = FORMS[form](board).ravel()
    first, second = (row[stones["places"][seat]] == stones["codes"][seat] for seat in (0, 1))
    signs = first[..., 0] * 1 - first[..., 1]
    assert (signs == board).all() or (signs == -board).all()
    assert (second == first[..., ::-1]).all()


def test_three_kinds_are_no_stones():
    assert stones_of("a third kind") is None


def test_a_board_of_codes_gets_patterns_that_learn_and_export(tmp_path):
    game, settings = partial(ThreeAcross, "colours"), {"league.baseline": "random"}
    gymleague.train(game, tmp_path / "run", moves=6000, seed=0, settings=settings)
    player = gymleague.load(tmp_path / "run")
    gymleague.export_python(player, tmp_path / "bot.py")
    assert player.members[0][1].policies[0].patterns
    env = game()
    env.reset()
    env.board[1, :2], env.board[3, :2] = 1, -1
    for act in (player.act, runpy.run_path(str(tmp_path / "bot.py"))["act"]):
        assert act(env.observe("p0"), {}, "p0") == SIDE + 2
