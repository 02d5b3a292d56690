"""Tiny games with a known answer, trained with the default settings."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Dict, Discrete, Tuple

import gymleague
from envs import nim
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.algorithms.dqn.replay import augment_with_symmetries
from gymleague.games.compiled.catalog import compiled_rules
from gymleague.training.run_folder import RunFolder
from tests.support.tiny_games import Quiz, Recall, Together, Treadmill, picture


@pytest.fixture
def trained(tmp_path):
    def train(game, moves=3000, **options):
        result = gymleague.train(game, tmp_path, moves=moves, seed=0, workers=0, **options)
        return gymleague.load(result.run, network=options.get("network"))

    return train


QUIZZES = {
    "offset spaces": {},
    "large rewards": {"stake": 1000.0},
    "small rewards": {"stake": 0.001},
    "large observations": {
        "space": Box(0, 9e3, (1,)),
        "show": lambda q: np.float32([5e3 + 1e3 * q]),
    },
    "nested": {
        "space": Dict(noise=Discrete(2), hint=Tuple([Discrete(3)])),
        "show": lambda q: {"hint": (q,), "noise": 0},
    },
    "image": {"space": Box(0, 255, (24, 24, 3), np.uint8), "show": picture},
}


@pytest.mark.parametrize("name", QUIZZES)
def test_a_quiz_in_any_form(trained, name):
    player = trained(lambda: Quiz(**QUIZZES[name]), moves=1500)
    assert [player.act(Quiz(**QUIZZES[name]).show(q), {}) for q in range(3)] == [-1, 0, 1]


def test_nim(trained):
    player = trained(nim.env, moves=30_000)
    for stones in (1, 2, 3, 5, 6, 7, 9, 10):
        seen = {"observation": stones, "action_mask": np.int8(np.arange(1, 4) <= stones)}
        agent = "player_1" if stones == 9 else "player_0"
        assert player.act(seen, {}, agent=agent) + 1 == stones % 4


@pytest.mark.parametrize("league", ["pfsp", "self-play", "uniform", "alphastar", "psro"])
def test_seats_that_see_the_same_and_want_opposite_things(trained, league):
    player = trained(lambda: Together(lambda a, b: (a + b - 1, 1 - a - b)), league=league)
    assert [player.act(0, {}, agent=agent) for agent in ("p0", "p1")] == [1, 0]


def test_seats_with_unequal_spaces_have_a_network_each(trained):
    player = trained(lambda: Together(lambda a, b: (a, b), actions=(2, 5), observations=(1, 3)))
    assert len(player.policies) == 2
    assert [player.act(0, {}, agent=agent) for agent in ("p0", "p1")] == [1, 4]


def test_teams_are_sides(trained, tmp_path):
    def pay(a, b, c, d):
        return [a - c - b + d, c - a + b - d] * 2

    player = trained(lambda: Together(pay, (2, 2, 2, 2)), moves=6000)
    assert RunFolder(tmp_path).record().sides == [[0, 2], [1, 3]]
    assert [player.act(0, {}, agent=f"p{seat}") for seat in range(4)] == [1, 1, 0, 0]


def test_a_cooperative_game_is_scored_by_return(tmp_path):
    game = Together(lambda a, b: [float(a == 1) + float(b == 0)] * 2)
    result = gymleague.train(lambda: Together(game.pay), tmp_path, moves=3000, seed=0)
    assert (result.status.metric_name, round(result.status.metric)) == ("mean return", 2)


def test_three_rivals(trained):
    player = trained(lambda: Together(lambda *a: 3 * np.array(a) - sum(a), (2, 2, 2)), moves=4500)
    assert [player.act(0, {}, agent=f"p{seat}") for seat in range(3)] == [1, 1, 1]


@pytest.mark.parametrize("trace", [0.7, None])
def test_a_truncated_game_is_valued_as_if_it_went_on(trained, trace):
    player = trained(Treadmill, 12_000, settings={"learner.gamma": 0.9, "learner.trace": trace})
    assert player.q_values(player.turn_for(0, {}, None)).item() == pytest.approx(10, abs=0.2)


def test_stacked_frames_remember(trained):
    player = trained(Recall, settings={"learner.frames": 2})
    for question in range(3):
        player.reset()
        player.act(question, {})
        assert player.act(3, {}) == question - 1


def test_a_network_of_your_own_must_be_named_to_load(trained, tmp_path, root):
    player = trained(Quiz, network=f"{root}/agents/residual_network.py:ResidualNetwork")
    assert [player.act(question + 2, {}) for question in range(3)] == [-1, 0, 1]
    with pytest.raises(gymleague.InputError, match="never runs code"):
        gymleague.load(tmp_path)


@pytest.mark.parametrize("league", ["pfsp", "psro"])
def test_a_circular_game_gives_its_mixed_equilibrium(trained, league):
    stakes = np.array([[0, -1, 2], [1, 0, -1], [-2, 1, 0]])
    player = trained(
        lambda: Together(lambda a, b: (stakes[a, b], -stakes[a, b]), (3, 3)), 40_000, league=league
    )
    for agent in ("p0", "p1"):
        shares = np.zeros(3)
        for weight, member in player.members:
            shares[member.act(0, {}, agent=agent)] += weight
        assert shares == pytest.approx([0.25, 0.5, 0.25], abs=1e-6)


def test_symmetries_turn_states_and_actions_alike_in_training_and_in_play():
    spec, turn = gymleague.find_game("tictactoe_v3").spec, np.rot90
    rules = replace(
        compiled_rules("tictactoe"), symmetries=[(turn, lambda m: turn(m.reshape(3, 3)))]
    )
    network = QPolicy(spec, 0, [], symmetries=rules.symmetry_orders())
    # Each state marks the cell of its action, and the network values a cell by its mark.
    states = np.zeros((9, 9, 2), np.int8)
    states[range(9), range(9), 0] = 1
    batch = {"state": states.reshape(9, 18).copy(), "action": np.arange(9)}
    augment_with_symmetries(batch, network)
    assert batch["action"].tolist() == (batch["state"].argmax(axis=1) // 2).tolist() != [*range(9)]
    network.body[-1].weight.data = torch.cat([torch.zeros(1, 18), torch.eye(18)[::2]])
    network.averaging = True
    assert torch.equal(network(torch.tensor(states).flatten(1), torch.zeros(9)), torch.eye(9))


def test_connect_four_players_value_mirrored_boards_alike(trained):
    player, board = trained("connect_four_v3", 500), np.zeros((6, 7, 2), np.int8)
    board[5, 0, 0] = board[5, 2, 1] = 1
    left, right = (
        player.q_values(player.turn_for(b, {}, None))[0] for b in (board, board[:, ::-1])
    )
    assert left == pytest.approx(right[::-1], abs=1e-6)
    assert left != pytest.approx(right, abs=1e-6)
