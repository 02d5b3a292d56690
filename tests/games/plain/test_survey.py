import random

import pytest

import gymleague
from gymleague.games.plain import survey
from tests.support.plain_rules import CELLS, TicTacToe


def changed(**members):
    return type("Changed", (TicTacToe,), members)


def play(self, state, move):
    return state[move]


def in_place(self, state, move):
    state[move] = self.players[self.turn(state)]
    return state


def unseen_change(self, state, move):
    state[1].append(move)
    return state[0] + 1, state[1]


def by_global_dice(self, state, move):
    return TicTacToe.play(self, state, random.choice(self.moves(state)))


def never_drawn(self, state):
    return None if (result := TicTacToe.result(self, state)) == [0, 0] else result


def marked(piece):
    return lambda self, state: [[piece(state) for _ in range(3)]] * 3


SLIPS = {
    "`play` changed the state": changed(play=in_place),
    "`play` changed the state that it was given": changed(
        start=lambda self: (0, []),
        play=unseen_change,
        board=marked(lambda state: 1),
        result=lambda self, state: [0, 0] if state[0] > 3 else None,
    ),
    "`play` gave None": changed(play=lambda self, state, move: None),
    "`play` gave two different states": changed(play=by_global_dice),
    "`start` gave two different states": changed(start=lambda self: {random.choice(CELLS): "X"}),
    "`start` or `play` keeps `rng`": changed(start=lambda self, rng: {"dice": rng}),
    "`play` is missing or has other": changed(play=lambda self, state, move, dice: state),
    "`play` raised KeyError": changed(play=play),
    "`turn` is missing": changed(turn=None),
    "`turn` gave 'X'": changed(turn=lambda self, state: "X"),
    "`moves` gave no move and `result` gave None": changed(result=never_drawn),
    "`moves` gave None": changed(moves=lambda self, state: None),
    "`moves` gave (3, 0), a move that has no number": changed(moves=lambda self, state: [(3, 0)]),
    "`moves` gave [0, 0], which is not hashable": changed(moves=lambda self, state: [[0, 0]]),
    "`result` gave 0;": changed(result=lambda self, state: 0),
    "`result` gave ['X', 'O']": changed(result=lambda self, state: ["X", "O"] if state else None),
    "`result` gave [0.0, 0.0], before the first": changed(result=lambda self, state: [0, 0]),
    "`board` gave no rows": changed(board=lambda self, state: [None] * 9),
    "`board` gave rows of the lengths [3, 2]": changed(board=lambda self, state: ["abc", "de"]),
    "`board` gave [], which is not hashable": changed(board=marked(lambda state: [])),
    "`board` gave <object": changed(board=marked(lambda state: object())),
    "`board` gave 'O', which `pieces` lacks": changed(pieces=["X"]),
    "`values` gave {'0': 1}": changed(values=lambda self, state: [1] * len(state)),
    "`values` gave {'to move': 'X'}": changed(values=lambda self, state: {"to move": "X"}),
    "`players` is 2": changed(players=2),
}


@pytest.mark.parametrize("fault", SLIPS)
def test_check_names_the_method_with_the_slip(fault):
    (found,) = gymleague.check(SLIPS[fault]).faults
    assert found.startswith(fault)


def crowned(self, state):
    """One opening in 9 * 8 * 7 shows a crown."""
    rows = TicTacToe.board(self, state)
    if list(state)[:3] == [(2, 1), (0, 2), (1, 0)]:
        rows[2][1] = "crown"
    return rows


def test_a_piece_that_random_play_never_showed_is_a_fault_until_it_is_listed(monkeypatch):
    monkeypatch.setattr(survey, "PATIENCE", 50)
    monkeypatch.setattr(survey, "CHECK_PATIENCE", 10_000)
    codec = gymleague.find_game(changed(board=crowned)).plain
    (fault,) = survey.rare_faults(codec, 600)
    assert fault.startswith("`board` gave 'crown' in longer play")
    state = {(2, 1): "X", (0, 2): "O", (1, 0): "X"}
    with pytest.raises(gymleague.GameError, match="`board` gave 'crown', a piece that random"):
        codec.observe(codec.position(state))
    codec = gymleague.find_game(changed(board=crowned, pieces=["X", "O", "crown"])).plain
    assert codec.observe(codec.position(state)).reshape(3, 3, 3)[2, 1].tolist() == [0, 0, 1]
