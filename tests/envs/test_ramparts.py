import numpy as np
import pytest
from pettingzoo.test import api_test

import gymleague
from agents import ramparts_two_plies
from envs import ramparts
from envs.ramparts_rules import Ramparts


def square(name):
    return 6 * (int(name[1]) - 1) + "abcdef".index(name[0])


def action(move):
    return 36 * square(move[:2]) + square(move[2:])


def position(pieces):
    """White is to move. Capitals are white's, as in "Ca1 sb2"."""
    env = ramparts.env()
    env.reset()
    env.board = [0] * 36
    for piece in pieces.split():
        env.board[square(piece[1:])] = "cgs.SGC".index(piece[0]) - 3
    env.legal = ramparts.legal_moves(env.board, 1)
    return env


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_passes_pettingzoos_test():
    api_test(ramparts.env(), num_cycles=50)


@pytest.mark.parametrize(
    ("pieces", "moves"),
    [
        ("Sb2 sb3 sc3", "b2a3 b2c3"),
        ("Sf2", "f2e3 f2f3"),
        ("Gc3 sc4 Sb3 sa4 sb4", "c3c4 c3d3 c3e3 c3c2 c3c1 b3a4 b3c4"),
        ("Ca1 sa2", "a1a2 a1b1 a1b2"),
    ],
)
def test_the_pieces_move_by_the_rules(pieces, moves):
    mask = position(pieces).observe("white")["action_mask"]
    assert set(np.flatnonzero(mask)) == set(map(action, moves.split()))


@pytest.mark.parametrize(
    ("pieces", "move", "reward"),
    [
        ("Sa5 cf6", "a5a6", 1),
        ("Gf4 cf6 sa5", "f4f6", 1),
        ("Ga4 sa5", "a4a5", 1),
        ("Ga5 cf6", "a5a6", 0),
    ],
)
def test_the_three_ways_to_win(pieces, move, reward):
    env = position(pieces)
    env.step(action(move))
    assert env.rewards == {"white": reward, "black": -reward}
    assert env.terminations["black"] == bool(reward)


def test_the_hundredth_move_draws():
    env = ramparts.env()
    env.reset()
    for move in ["b1a1", "b6a6", "a1b1", "a6b6"] * 25:
        assert not any(env.terminations.values())
        env.step(action(move))
    assert all(env.terminations.values()) and not any(env.rewards.values())


@pytest.mark.parametrize(
    ("pieces", "best"),
    [
        ("Sa5 Gf1 gf2 cf6", "a5a6 a5b6"),  # A win, and not a guard.
        ("Ga2 Gf4 sb2 gf5 cc6", "a2b2"),  # The soldier that would win, and not a guard.
        ("Gc3 sc4 sd5 se3 ca6", "c3e3"),  # The soldier that nothing defends.
    ],
)
def test_two_plies_finds_the_best_move(pieces, best):
    observation = position(pieces).observe("white")
    chosen = {ramparts_two_plies.act(observation, {}, "white") for _ in range(10)}
    assert chosen <= set(map(action, best.split()))


def test_the_plain_rules_are_short_and_play_the_same_game(root):
    assert len((root / "envs/ramparts_rules.py").read_text().splitlines()) < 60
    plain, env, rng = gymleague.rules_env(Ramparts), ramparts.env(), np.random.default_rng(0)
    codes = [3, 2, 1, -3, -2, -1]  # Of the planes C, G, S, c, g and s.
    shuffle = [action(move) for move in ["b1a1", "b6a6", "a1b1", "a6b6"] * 25]
    for game in range(60):
        plain.reset(), env.reset()
        for step in range(101):
            ours, theirs = plain.last(), env.last()
            assert np.array_equal(ours[0]["observation"] @ codes, theirs[0]["observation"])
            assert ours[1:4] == theirs[1:4] and plain.agent_selection == env.agent_selection
            if theirs[2]:
                break
            assert np.array_equal(ours[0]["action_mask"], theirs[0]["action_mask"])
            chosen = rng.choice(np.flatnonzero(ours[0]["action_mask"])) if game else shuffle[step]
            plain.step(chosen), env.step(chosen)
    blocked = (["C"] + [None] * 35, 1, False)
    assert Ramparts().result(blocked) == (1, -1)
