"""Levels of a trained player, measured again by other means."""

import json

import numpy as np
import onnxruntime
import pytest

import gymleague
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.arena.levels.folder import read_levels
from gymleague.arena.levels.spacing import corrected, wanted_shares
from gymleague.players.saved import save_player

pytestmark = pytest.mark.xdist_group("levels")


@pytest.fixture(scope="module")
def champion(root):
    return str(root / "agents/connect_four_champion.safetensors")


@pytest.fixture(scope="module")
def made(champion, tmp_path_factory):
    out = tmp_path_factory.mktemp("levels")
    return gymleague.levels("connect_four_v3", champion, out, 4, seed=0, games=60)


def test_levels_rise_from_near_random_to_the_player_itself(made, champion):
    files = [level.file for level in made.levels]
    again = gymleague.tournament(
        "connect_four_v3", ["random", *files], 150, seed=5, anchor=("random", 0)
    )
    elos = np.array([again[file].elo for file in files])
    gaps = np.diff(elos)
    assert 0 < gaps.max() < 2 * gaps.min()
    assert elos[0] < 0.2 * elos[-1]
    assert (
        gymleague.load(files[-1]).weights_checksum() == gymleague.load(champion).weights_checksum()
    )


def test_a_level_errs_towards_better_moves_and_exports_the_same_chances(made, tmp_path):
    level, board = gymleague.load(made.levels[1].file, seed=0), np.zeros((6, 7, 2), np.int8)
    board[3:, 0, 0] = board[5, [3, 5, 6], 1] = 1  # The first column wins.
    seen = {"observation": board, "action_mask": np.ones(7, np.int8)}
    chances = level.probabilities(seen)
    assert 1 > chances[0] == chances.max() > 1.5 / 7
    drawn = np.bincount([level.act(seen) for _ in range(1000)], minlength=7) / 1000
    assert drawn == pytest.approx(chances, abs=0.05)
    gymleague.export_onnx(level, tmp_path / "level.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "level.onnx")
    observation, mask = (given.name for given in session.get_inputs())
    inputs = {observation: np.int8([board] * 4000), mask: np.ones((4000, 7), np.int8)}
    [actions] = session.run(["action"], inputs)
    assert np.bincount(actions, minlength=7) / 4000 == pytest.approx(chances, abs=0.04)


def test_correcting_evens_out_a_known_curve():
    places = wanted_shares(5)
    for _ in range(4):
        places = corrected(places, np.array([0, *places**2]))
    assert places**2 == pytest.approx(wanted_shares(5), abs=0.04)


def test_the_command_prints_its_levels(cli, champion, tmp_path):
    command = ["levels", "connect_four_v3", champion, "--out", tmp_path, "--count", 2]
    status, output, _ = cli(*command, "--games", 40, "--seed", 0, "--json")
    weak, full = json.loads(output)["levels"]
    assert status == 0
    assert weak["low"] < weak["elo"] < full["elo"] < full["high"]
    assert "is not empty" in cli(*command)[2]


def test_a_player_no_better_than_chance_is_refused(tmp_path):
    game = "tests.support.tournament_toys:throws"
    spec = gymleague.find_game(game).spec
    save_player(file := tmp_path / "p.safetensors", spec, "dqn", {"only": [QPolicy(spec, 0, [8])]})
    with pytest.raises(gymleague.InputError, match="nothing to space"):
        gymleague.levels(game, file, tmp_path / "levels", 3, seed=0, games=40)
    with pytest.raises(gymleague.InputError, match="random has no network"):
        gymleague.levels(game, "random", tmp_path / "levels")
    assert not (tmp_path / "levels").exists()


def test_the_last_level_can_search(champion, tmp_path):
    out = tmp_path / "levels"
    made = gymleague.levels("connect_four_v3", f"search:100:{champion}", out, 2, seed=0, games=30)
    plain, searching = made.levels
    assert plain.temperature == 0 and searching.elo > plain.elo
    assert searching.high - searching.low > plain.high - plain.low
    moved = read_levels(out.rename(tmp_path / "moved")).levels[1].file
    assert moved == f"search:100:{tmp_path / 'moved' / 'level-2.safetensors'}"
    assert gymleague.load(moved, "connect_four_v3").budget.simulations == 100


@pytest.mark.parametrize(
    ("player", "expected"),
    [
        ("mcts:64", ["mcts:4", "mcts:16", "mcts:64"]),
        ("alphabeta:2", ["alphabeta:1", "alphabeta:2"]),
    ],
)
def test_a_searchs_levels_are_its_smaller_budgets(cli, tmp_path, player, expected):
    status, output, _ = cli(
        "levels", "tictactoe_v3", player, "--out", tmp_path, "--count", 3, "--seed", 0
    )
    made = read_levels(tmp_path).levels
    assert status == 0 and [level.file for level in made] == expected
    assert 0 < made[0].elo < made[-1].elo
    assert ("no more levels" in output) == (len(expected) < 3)
