"""Tiny games with a known answer, trained with the default settings."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
import torch

import gymleague
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.algorithms.dqn.replay import augment_with_symmetries
from gymleague.algorithms.registry import BUILT_IN
from gymleague.games.compiled.catalog import compiled_rules
from gymleague.league.roles import Preset
from gymleague.training.run_folder import RunFolder
from tests.support.action_values import action_values
from tests.support.known_answers import KNOWN_ANSWERS
from tests.support.tiny_games import Quiz, Together


@pytest.fixture
def trained(tmp_path):
    def train(game, moves=3000, **options):
        # Progress reports would take much of so short a run, and do not change what it learns.
        options["settings"] = {"training.epoch_moves": moves} | options.get("settings", {})
        result = gymleague.train(game, tmp_path, moves=moves, seed=0, workers=0, **options)
        assert result.stopped is None
        return gymleague.load(result.run, network=options.get("network"))

    return train


@pytest.fixture
def answer(trained):
    def learn(case, settings=(), **options):
        settings = case.settings | dict(settings)
        return case.ask(trained(case.game, case.moves, settings=settings, **options))

    return learn


@pytest.mark.parametrize("algorithm", BUILT_IN)
@pytest.mark.parametrize("name", KNOWN_ANSWERS)
def test_a_known_answer(answer, name, algorithm):
    assert answer(case := KNOWN_ANSWERS[name], algorithm=algorithm) == case.answer


def test_double_dqn_targets_alone_value_a_truncated_game(answer):
    assert answer(case := KNOWN_ANSWERS["truncation"], {"learner.trace": None}) == case.answer


def ladder(a, b):
    """Action 3 earns the most against random play, since it crushes 0, 1 and 2. But 4 narrowly
    beats them all, and is the equilibrium. Only opponents that have learned will teach it."""
    won = np.sign(max(a, 2) - max(b, 2)) * (1 if 4 in (a, b) else 3)
    return won, -won


ONLY_RANDOM = {  # The control, which shows that the choice of opponents decides.
    "league.roles": [{"name": "main", "opponents": [{"pool": "guests"}]}],
    "league.players": ["random"],
}


@pytest.mark.parametrize(
    ("settings", "action"),
    [*(({"league.preset": preset}, 4) for preset in get_args(Preset)), (ONLY_RANDOM, 3)],
    ids=[*get_args(Preset), "only random"],
)
def test_every_league_gets_past_the_best_response_to_random(trained, tmp_path, settings, action):
    # With these, the values of all five actions converge within so short a run.
    settings = settings | {"learner.learning_rate": 0.01, "learner.epsilon": 0.2}
    delivered = trained(lambda: Together(ladder, (5, 5)), settings=settings)
    # The delivered player could be an early snapshot that was right by luck, so ask the last too.
    last = max((tmp_path / "snapshots").glob("main-0*")).stem
    for player in [gymleague.load(f"{tmp_path}@{last}")] + [delivered] * (action == 4):
        assert [player.act(0, {}, agent) for agent in ("p0", "p1")] == [action] * 2


@pytest.mark.filterwarnings("ignore:the player learned nothing")
def test_teams_are_sides(trained, tmp_path):
    trained(KNOWN_ANSWERS["two teams"].game, moves=8)
    assert RunFolder(tmp_path).record().sides == [[0, 2], [1, 3]]


@pytest.mark.filterwarnings("ignore:the player learned nothing")
def test_seats_with_unequal_spaces_have_a_network_each(trained):
    assert len(trained(KNOWN_ANSWERS["unequal spaces"].game, moves=8).policies) == 2


def test_a_cooperative_game_is_scored_by_return(tmp_path):
    game = Together(lambda a, b: [float(a == 1) + float(b == 0)] * 2)
    result = gymleague.train(lambda: Together(game.pay), tmp_path, moves=3000, seed=0)
    assert (result.status.metric_name, round(result.status.metric)) == ("mean return", 2)


def test_a_network_of_your_own_must_be_named_to_load(trained, tmp_path, root):
    player = trained(Quiz, 1000, network=f"{root}/agents/residual_network.py:ResidualNetwork")
    assert [player.act(question + 2, {}) for question in range(3)] == [-1, 0, 1]
    with pytest.raises(gymleague.InputError, match="never runs code"):
        gymleague.load(tmp_path)


@pytest.mark.parametrize("league", ["pfsp", "psro"])
def test_a_circular_game_gives_its_mixed_equilibrium(trained, league):
    stakes = np.array([[0, -1, 2], [1, 0, -1], [-2, 1, 0]])
    player = trained(
        lambda: Together(lambda a, b: (stakes[a, b], -stakes[a, b]), (3, 3)), 20_000, league=league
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
    left, right = (action_values(player, seen) for seen in (board, board[:, ::-1]))
    assert left == pytest.approx(right[::-1], abs=1e-6)
    assert left != pytest.approx(right, abs=1e-6)
