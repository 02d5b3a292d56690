"""The residual network for boards, alone and in a run."""

from dataclasses import asdict
from functools import cache, partial

import numpy as np
import pytest
import torch

import gymleague
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.games.board.api import find_layout
from gymleague.games.inspection.profile import profile_game
from gymleague.training.setup import preparation
from tests.support.board_games import COLUMNS, ROWS, Pawns
from tests.support.runs import stop_after, weights

SMALL = {"learner.channels": 16, "learner.layers": 1, "league.baseline": "random"}


@cache
def untrained():
    game = gymleague.find_game(Pawns)
    layout = find_layout(game, profile_game(game))
    tower = {"layout": asdict(layout), "channels": 8, "layers": 3}
    symmetries = layout.symmetry_orders(ROWS * COLUMNS)
    return QPolicy(game.spec, 0, [8], symmetries=symmetries, tower=tower)


@pytest.mark.parametrize("averaging", [False, True])
def test_the_values_of_the_legal_actions_alone_equal_those_of_all(averaging):
    policy, rng = untrained(), np.random.default_rng(0)
    policy.averaging = averaging
    boards = torch.tensor(rng.integers(-1, 2, (20, ROWS * COLUMNS), np.int8))
    seats, masks = torch.arange(20) % 2, torch.tensor(rng.random((20, policy.actions)) < 0.1)
    every = policy(boards, seats).detach()
    assert every.std() > 1e-3
    assert torch.allclose(policy.infer(boards, seats, masks, False)[masks], every[masks], atol=1e-6)
    assert torch.allclose(policy.infer(boards, seats, masks, True)[masks], every[masks], atol=0.02)


def test_averaged_values_follow_a_mirror_image():
    policy, moves = untrained(), Pawns().number
    policy.averaging = True
    board = np.random.default_rng(0).integers(-1, 2, (ROWS, COLUMNS), np.int8)
    q = policy(torch.tensor(np.array([board, board[:, ::-1]])).flatten(1), torch.ones(2).long())
    images = [moves[tuple((row, COLUMNS - 1 - column) for row, column in move)] for move in moves]
    assert torch.allclose(q[0], q[1, images], atol=1e-6)


def test_it_is_the_default_on_a_board_and_learns_to_stop_a_pawn(tmp_path):
    gymleague.train(Pawns, tmp_path, moves=12_000, seed=0, settings={"league.baseline": "random"})
    player, game = gymleague.load(tmp_path), Pawns()
    assert player.members[0][1].policies[0].architecture["tower"]
    game.reset()
    for seat, side in enumerate((1, -1)):
        for column in (1, 2):
            board = np.zeros((ROWS, COLUMNS), np.int8)
            board[0, [0, 3]], board[2, 0], board[1, column], board[4, 2:] = 1, 1, -1, -1
            game.board, game.seat = side * board[::side], seat
            _, end = game.moves[player.act(game.observe(f"p{seat}"), {}, agent=f"p{seat}")]
            assert game.board[end] == -side


def test_a_stopped_run_ends_with_the_same_weights_whatever_board_is_found_by_then(
    tmp_path, monkeypatch
):
    start = partial(gymleague.Training, Pawns, moves=1500, seed=0, settings=SMALL)
    start(tmp_path / "whole").finish()
    stop_after(start(tmp_path / "stopped"), 40)
    monkeypatch.setattr(preparation, "find_layout", lambda *_: None)
    gymleague.resume(tmp_path / "stopped", game=Pawns)
    assert np.array_equal(weights(tmp_path / "whole"), weights(tmp_path / "stopped"))


def test_it_is_refused_without_a_board(tmp_path):
    with pytest.raises(gymleague.InputError, match=r"learner\.channels needs a board"):
        gymleague.train("kuhn_poker", tmp_path, settings={"learner.channels": 8})
