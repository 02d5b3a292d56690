"""Boards are found as their authors meant them, in whichever form they come."""

import re
from functools import partial

import numpy as np
import pyspiel
import pytest

import gymleague
from gymleague.games.board.api import find_layout
from gymleague.games.board.geometry import Grid
from gymleague.games.inspection.profile import profile_game
from tests.support.board_games import COLUMNS, ROWS, Pawns

SQUARE = Grid(3, 3).closure(["left-right", "transpose"])


def layout_of(game, **options):
    found = gymleague.find_game(game, **options)
    return find_layout(found, profile_game(found))


def cells_of(sites, columns=COLUMNS):
    return tuple(divmod(int(site), columns) for site in sites)


@pytest.mark.parametrize(
    "form",
    [
        {"form": "codes"},
        {"form": "planes first"},
        {"form": "planes last", "turned": True},
        {"form": "flat", "board": {"size": (ROWS, COLUMNS)}},
    ],
    ids=lambda form: form["form"],
)
def test_every_action_gets_its_cells_from_the_formula_even_if_it_is_never_legal(form):
    layout, game = layout_of(partial(Pawns, **form)), Pawns(**form)
    assert layout.grid == (ROWS, COLUMNS)
    assert list(map(cells_of, layout.action_sites[0])) == game.moves
    seen = [tuple((ROWS - 1 - r if game.turned else r, c) for r, c in move) for move in game.moves]
    assert list(map(cells_of, layout.action_sites[1])) == seen
    assert layout.symmetries == ["left-right"]
    assert layout.beside.tolist() == [ROWS * COLUMNS] * (form["form"] == "flat")


def test_actions_in_no_order_get_their_cells_from_what_they_changed():
    layout, game = layout_of(partial(Pawns, listed=True)), Pawns(listed=True)
    assert list(map(cells_of, layout.action_sites[0])) == game.moves
    assert layout.symmetries == ["left-right"]


@pytest.mark.parametrize("turned", [False, True])
def test_both_seats_view_the_first_position_alike(turned):
    layout, game = layout_of(partial(Pawns, turned=turned)), Pawns(turned=turned)
    game.reset()
    views = []
    for seat in (0, 1):
        planes = game.show(seat).ravel()[layout.places[:, :, layout.sources]] == layout.codes
        views.append(planes.reshape(-1, 3)[layout.view_cells[seat]][:, layout.view_planes[seat]])
    assert np.array_equal(*views)


def test_the_cells_of_breakthrough_are_those_that_openspiel_names():
    layout = layout_of("openspiel:breakthrough(rows=6,columns=5)")
    state = pyspiel.load_game("breakthrough(rows=6,columns=5)").new_initial_state()
    rng = np.random.default_rng(1)
    while not state.is_terminal():
        for action in state.legal_actions():
            squares = re.findall(r"([a-e])(\d)", state.action_to_string(action))
            named = tuple((6 - int(rank), "abcde".index(file)) for file, rank in squares)
            assert cells_of(layout.action_sites[state.current_player(), action], 5) == named
        state.apply_action(rng.choice(state.legal_actions()))


@pytest.mark.parametrize(
    ("game", "size", "symmetries"),
    [
        ("connect_four", (6, 7), ["left-right"]),
        ("openspiel:go(board_size=5)", (5, 5), SQUARE),
        ("openspiel:gomoku(size=6,connect=4)", (6, 6), SQUARE),  # Its planes come flat.
        # The first position of Othello survives only three of the square's seven.
        ("othello", (8, 8), ["transpose", "half turn", "antitranspose"]),
        # Any mirror image of a game of Hex is legal too, but has another winner.
        ("hex", (11, 11), ["half turn"]),
    ],
)
def test_only_true_symmetries_are_found(game, size, symmetries):
    layout = layout_of(game)
    assert (layout.grid, layout.symmetries) == (size, symmetries)


def test_an_action_of_connect_four_reads_its_column():
    layout = layout_of("connect_four")
    members = layout.grid.members()[layout.action_sites[0, :, 0]].reshape(7, 6, 7)
    assert (members == np.eye(7)[:, None]).all()


@pytest.mark.parametrize("game", ["openspiel:backgammon", "openspiel:mancala", "leduc_poker"])
def test_a_list_of_numbers_is_not_taken_for_a_board(game):
    assert layout_of(game) is None


def test_a_board_whose_actions_name_pieces_gets_its_planes_and_no_cells():
    layout = layout_of("benchmarks.board_games.einstein:env")
    assert (layout.grid, layout.codes.tolist()) == ((5, 5), list(range(-6, 7)))
    assert (layout.action_sites == layout.grid.nowhere).all()
    assert (len(layout.beside), layout.symmetries) == (6, [])  # The die, as one of six.


def test_a_symmetry_that_play_cannot_show_can_be_declared():
    assert layout_of(partial(Pawns, lopsided=True)).symmetries == []
    layout = layout_of(partial(Pawns, lopsided=True, board={"symmetries": ["left-right"]}))
    moves = Pawns().moves
    mirrored = [tuple((row, COLUMNS - 1 - column) for row, column in move) for move in moves]
    assert [moves[source] for source in layout.action_orders[0]] == mirrored


def test_declared_cells_replace_those_that_play_shows():
    moves = Pawns().moves
    layout = layout_of(partial(Pawns, board={"action_cells": lambda action: moves[action][1]}))
    assert list(map(cells_of, layout.action_sites[1])) == [(end, end) for _, end in moves]


class Slanted(Pawns):
    """A win on the first column counts double."""

    def move(self, action):
        returns = super().move(action)
        return returns and [paid * (1 + (self.moves[action][1][1] == 0)) for paid in returns]


@pytest.mark.parametrize(
    ("board", "fault"),
    [
        ({"symmetries": ["left-right"]}, "go another way"),
        ({"symmetries": ["left right"]}, "did you mean 'left-right'"),
        ({"symmetries": ["transpose"]}, "unknown symmetry"),
        ({"size": (7, 7)}, "no part of its observation"),
        ({"size": 5}, "rows and columns"),
        ({"sise": (5, 4)}, "did you mean 'size'"),
        ({"action_cells": lambda action: (9, 0)}, r"gives \(9, 0\) for action 0"),
        ([5, 4], "must be a dict"),
    ],
)
def test_a_wrong_declaration_is_refused(board, fault):
    with pytest.raises(gymleague.InputError, match=fault):
        layout_of(partial(Slanted, board=board))


def test_check_prints_the_board_as_a_guess(cli):
    status, text, _ = cli("check", "tests.support.board_games:Pawns")
    text = " ".join(text.split())
    assert status == 0
    assert "5 rows by 4 columns" in text
    assert "symmetries: left-right (a guess" in text
