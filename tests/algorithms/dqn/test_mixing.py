"""A learner that mixes: its targets, its snapshots, and the average that a run delivers."""

import numpy as np
import onnxruntime
import pytest
import torch

import gymleague
from gymleague.algorithms.contract import Inputs
from gymleague.algorithms.dqn.exploration import softmax_or_random
from gymleague.algorithms.dqn.perturbation import Perturbation
from gymleague.algorithms.dqn.targets import double_q_targets
from gymleague.arena.exploitability.exact import exact_exploitability
from gymleague.arena.exploitability.game_tree import tree_of
from gymleague.league.manager import LeagueManager
from gymleague.league.roles import preset_roles
from gymleague.league.selection import time_average
from gymleague.players.export.api import export_onnx
from gymleague.training.run_folder import RunFolder
from gymleague.web.report.league_sections import mixture_table
from gymleague.web.report.saved_run import SavedRun

LEDUC = "openspiel:leduc_poker"
Q, MASK = [9, 0, np.log(3)], [False, True, True]  # At a temperature of 1, a quarter and the rest.


@pytest.mark.parametrize("at_random", [False, True])
def test_a_state_is_worth_the_mean_of_its_softmax_whatever_is_played(at_random):
    arrays = np.float32([Q]), np.array([MASK]), np.array([0.1]), np.array([at_random])
    _, best, mean = softmax_or_random(*arrays, 1.0)
    assert [*best, *mean] == pytest.approx([np.log(3), 0.75 * np.log(3)])


def test_a_target_weighs_the_target_network_by_the_online_softmax():
    online, target = torch.tensor([Q], dtype=torch.float32), torch.tensor([[100.0, 8, 4]])
    found = double_q_targets(
        torch.ones(1), torch.tensor([0.5]), online, target, torch.tensor([MASK]), 1
    )
    assert found.tolist() == pytest.approx([1 + 0.5 * (2 + 3)])


def test_snapshots_add_up_to_the_softmax_more_closely_than_random_draws_would():
    rng, count = np.random.default_rng(0), 256
    q, masks = torch.tensor([[9, 0.0, 0.1, 0.3]] * 500), torch.tensor([[False, *[True] * 3]] * 500)
    inputs = Inputs(torch.tensor(rng.random((500, 30)) < 0.3), masks, torch.zeros(500).long(), None)
    snapshots = (Perturbation(30, 2, number, 0.2) for number in range(1, count + 1))
    picks = [snapshot(q, inputs)[:, 1:].argmax(1) for snapshot in snapshots]
    shares = torch.nn.functional.one_hot(torch.stack(picks)).float().mean(0)
    wanted = (q[0, 1:] / 0.2).softmax(0)
    assert shares.mean(0).tolist() == pytest.approx(wanted.tolist(), abs=0.005)
    at_random = (wanted * (1 - wanted) / count).sqrt().mean() * (2 / np.pi) ** 0.5
    assert (shares - wanted).abs().mean() < 0.7 * at_random


def test_the_average_leaves_out_the_warm_up_and_counts_later_moves_for_more():
    league = LeagueManager(preset_roles("pfsp"), sides=2)
    ids = [league.snapshot(0, moves) for moves in (10, 20, 40, 80, 100)]
    weights, members = zip(*time_average(league, ids), strict=True)
    assert members == tuple([id, id] for id in ids[2:])
    assert weights == pytest.approx(np.array([20 * 40, 40 * 80, 20 * 100]) / 6000)
    assert time_average(league, []) == []


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    settings = {"learner.hidden": [64, 64], "league.phase_moves": 12_500}
    folder = tmp_path_factory.mktemp("leduc")
    return gymleague.train(LEDUC, folder, moves=600_000, seed=0, settings=settings).run


@pytest.mark.xdist_group("leduc")
def test_the_average_of_greedy_snapshots_is_far_less_exploitable_than_one(run):
    player = gymleague.load(run)
    assert all(member.deterministic for _, member in player.members)
    whole, last = (exact_exploitability(LEDUC, one) for one in (player, player.members[-1][1]))
    assert whole < 0.7 < last  # Uniform play has 2.37.


@pytest.mark.xdist_group("leduc")
def test_each_member_of_an_exported_average_plays_as_it_does(run, tmp_path):
    player, tree = gymleague.load(run), tree_of(gymleague.find_game(LEDUC))
    export_onnx(player, tmp_path / "player.onnx")
    members = np.arange(len(tree.seats)) % len(player.members)
    inputs = {"observation": tree.tensors, "action_mask": tree.masks.astype(np.int8)}
    inputs |= {"seat": tree.seats.astype(np.int64), "member": members}
    actions, q = onnxruntime.InferenceSession(tmp_path / "player.onnx").run(None, inputs)
    assert (np.where(tree.masks, q, -np.inf).argmax(axis=1) == actions).all()
    for row, (action, member) in enumerate(zip(actions, members, strict=True)):
        seen = {"observation": tree.tensors[row], "action_mask": tree.masks[row]}
        assert player.members[member][1].act(seen, {}, f"player_{tree.seats[row]}") == action


@pytest.mark.xdist_group("leduc")
def test_the_report_sums_up_an_average_in_four_rows(run):
    rows = mixture_table(SavedRun.read(RunFolder(run)), []).rows
    assert len(rows) == 4
    assert sum(float(weight.rstrip("%")) for *_, weight in rows) == pytest.approx(100, abs=2)
    assert rows[-1][0].endswith(max((run / "snapshots").iterdir()).stem)


def test_a_stop_changes_no_weight(tmp_path):
    options = {"moves": 20_000, "seed": 0, "settings": {"learner.hidden": [16]}}
    gymleague.train(LEDUC, tmp_path / "whole", **options)
    for status in gymleague.Training(LEDUC, tmp_path / "stopped", **options):
        if status.moves > 9_000:
            break
    gymleague.resume(tmp_path / "stopped")
    whole, stopped = (gymleague.load(tmp_path / name) for name in ("whole", "stopped"))
    assert len(whole.members) > 1
    assert whole.weights_checksum() == stopped.weights_checksum()
