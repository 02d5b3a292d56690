"""The board that the pages draw, compared with each game's own account of its position."""

import re
from functools import partial

import numpy as np
import pytest

from gymleague.games.inspection.survey import random_actions
from gymleague.games.lookup import find_game
from gymleague.web.scene import Scene
from gymleague.web.venue import Venue
from tests.support.board_games import Pawns
from tests.support.tab import Tab, client_of


def positions(game, steps, person=None, **args):
    """Yield the live game, its drawn board and its legal moves, through seeded random play."""
    venue, rng = Venue(find_game(game, args), ["random"]), np.random.default_rng(1)
    with venue.game.open(1) as games:
        games.reset(np.array([0]), np.array([0]))
        scene = Scene(venue, games, person)
        for _ in range(steps):
            board, seat = scene.shown(True)["board"], int(games.acting[0].argmax())
            legal = np.flatnonzero(games.masks[0][0, seat] & games.acting[0, seat])
            yield games.live(0), board, {action: scene.move(seat, action) for action in legal}
            if not len(legal):
                return
            actions = random_actions(games, rng.random(games.acting.shape))
            scene.playing(seat, actions[0, seat])
            games.step(actions)


def names(board):
    return [column + row for row in board["rows"] for column in board["columns"]]


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("form", ["codes", "planes first", "planes last"])
def test_each_seat_has_its_own_pawns_at_the_bottom_however_it_observes_them(form, turned):
    for person, upright in enumerate([np.flipud, np.fliplr]):
        for env, board, moves in positions(partial(Pawns, form, turned), 30, person):
            assert board["owners"] == np.array([-1, 0, 1])[upright(env.board)].tolist()
            for action, move in moves.items():
                squares = [f"{'abcd'[column]}{row + 1}" for row, column in env.moves[action]]
                assert [names(board)[place] for place in move["path"]] == squares
                assert move["label"] == "-".join(squares)


@pytest.mark.parametrize(
    ("game", "marks"),
    [
        ("breakthrough", {"b": (0, ""), "w": (1, "")}),
        ("checkers", {"o": (0, ""), "8": (0, "♛"), "+": (1, ""), "*": (1, "♛")}),
        ("go(board_size=5)", {"X": (0, ""), "O": (1, "")}),
        ("connect_four", {"x": (0, ""), "o": (1, "")}),
    ],
)
def test_an_openspiel_board_is_the_one_that_the_game_prints(game, marks):
    seen = set()
    for state, board, moves in positions(f"openspiel:{game}", 150):
        rows, columns = np.shape(board["owners"])
        lines = [line for line in str(state).splitlines() if line and not re.search("[Aa]", line)]
        printed = [marks.get(mark) for line in lines[-rows:] for mark in line[-columns:]]
        owners = enumerate(np.ravel(board["owners"]).tolist())
        assert [(o, board["labels"].get(at, "")) if o >= 0 else None for at, o in owners] == printed
        seen.update(printed)
        for move in moves.values():
            if game == "connect_four":
                assert move["label"][1] == board["columns"][move["path"][0] % columns]
            else:
                squares = re.findall(r"[a-h]\d", move["label"])
                assert [names(board)[place] for place in move["path"]] == squares
    assert len(seen) >= min(len(marks), 3) + 1


@pytest.mark.parametrize("game", ["openspiel:chess", "classic/chess-v6"])
def test_chess_is_set_up_as_usual_and_a_move_ends_on_the_square_that_it_names(game):
    if game.startswith("classic"):
        pytest.importorskip("chess")
    for step, (_, board, moves) in enumerate(positions(game, 120)):
        if not step:
            assert names(board)[56:] == [f"{file}1" for file in "abcdefgh"]
            assert "".join(board["labels"][at] for at in range(48, 64)) == "♟" * 8 + "♜♞♝♛♚♝♞♜"
        for move in moves.values():
            if squares := re.findall(r"[a-h]\d", move["label"]):
                assert names(board)[move["path"][1]] == squares[-1], move


def test_a_go_stone_is_where_its_name_says_on_the_board_and_in_the_games_own_picture():
    client = client_of("classic/go-v6", "random", board_size=5)
    tab = Tab(client, "random")
    (action,) = [move["action"] for move in tab.view["moves"] if move["label"] == "B1"]
    board = tab.send(action).json()["board"]
    assert np.argwhere(np.array(board["owners"]) == 0).tolist() == [[4, 1]]
    assert [names(board)[place] for place in board["last"]] == ["B1"]
    with find_game("classic/go-v6", {"board_size": 5}, render=True).open(1) as games:
        games.reset(np.array([0]), np.array([0]))
        empty = games.render(0).copy()
        games.step(np.array([[action, 0]], np.int32))
        middle = np.argwhere((games.render(0) != empty).any(axis=2)).mean(axis=0)
    assert (5 * middle // empty.shape[:2]).tolist() == [4, 1]


def test_a_go_board_follows_captures_and_not_its_planes_of_earlier_positions():
    for env, board, _ in positions("classic/go-v6", 60, board_size=5):
        assert board["owners"] == np.array([-1, 0, 1])[env.unwrapped._go.board.T].tolist()


def test_a_seat_sees_no_piece_and_no_move_that_its_observation_hides():
    class Fog(Pawns):
        def show(self, seat):
            return np.int8(self.board == 1 - 2 * seat)

    game = partial(Fog, perfect_information=False, board={"size": (5, 4)})
    tab = Tab(client_of(game, "random"), "random")
    view = tab.play(tab.view["moves"][0]["action"])
    assert np.count_nonzero(np.array(view["board"]["owners"]) != -1) == 4
    assert view["board"]["last"] == [] and len(view["log"]) == 1


def test_hex_has_hexagons_and_a_guess_that_does_not_fit_the_moves_is_not_drawn():
    _, board, moves = next(positions("openspiel:hex(board_size=5)", 1))
    assert board["cell"] == "hex"
    assert [(move["label"], move["path"]) for move in moves.values()][6] == ("b2", [6])
    assert Venue(find_game("openspiel:dots_and_boxes"), ["random"]).diagram is None


def test_a_board_whose_moves_name_no_cell_is_drawn_above_its_die_and_buttons():
    view = Tab(client_of("benchmarks/board_games/einstein.py:env", "random"), "random").view
    assert sorted(view["board"]["labels"].values()) == sorted("123456" * 2)
    assert np.bincount(np.ravel(view["board"]["owners"]) + 1).tolist() == [13, 6, 6]
    assert re.search(r"die: [1-6]$", view["text"])
    assert view["moves"] and not any(move["path"] for move in view["moves"])


def test_declared_names_of_pieces_are_shown():
    game = partial(Pawns, piece_names={1: "W", -1: "B"})
    _, board, _ = next(positions(game, 1))
    assert board["labels"] == dict.fromkeys(range(4), "B") | dict.fromkeys(range(16, 20), "W")
