"""Stored games, played again by us and by the game's own library."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from pettingzoo.classic import connect_four_v3
from PIL import Image

import gymleague
from tests.support.tournament_toys import broken, rows_in

GAME = """
from tests.support.tournament_toys import OneThrow
def env():
    return OneThrow(lambda thrown: [{0} * (thrown[0] + 1), -{0} * (thrown[0] + 1)])
"""


def game_in(cli, folder, number):
    status, output, errors = cli("replay", folder, "--game", number, "--json")
    assert status == 0, errors
    return json.loads(output)


def test_pettingzoo_agrees_with_every_row_and_a_game_takes_few_bytes(cli, tmp_path):
    gymleague.tournament("connect_four_v3", ["alphabeta:4", "mcts:99"], 12, seed=0, out=tmp_path)
    assert max(map(len, (tmp_path / "games.jsonl").read_bytes().splitlines())) < 130
    for number, row in enumerate(rows_in(tmp_path), start=1):
        game, env = game_in(cli, tmp_path, number), connect_four_v3.env()
        env.reset(seed=game["seed"])
        for move in game["moves"]:
            assert move["agent"] == env.agent_selection
            env.step(move["action"])
        assert all(env.terminations.values())
        assert env.rewards == game["returns"]
        seat_of_a = "player_0" if row["a_first"] == "1" else "player_1"
        assert game["players"][seat_of_a] == row["player_a"]
        assert game["returns"][seat_of_a] == float(row["return_a"])
        assert [move["opening"] for move in game["moves"][2:4]] == [True, False]
    listed = json.loads(cli("replay", tmp_path, "--json")[1])["games"]
    assert [game["game"] for game in listed] == list(range(1, 13))


def test_continuous_actions_come_back_exactly(cli, tmp_path):
    gymleague.match("Pendulum-v1", "random", 2, out=tmp_path)
    game, env = game_in(cli, tmp_path, 2), gymnasium.make("Pendulum-v1")
    env.reset(seed=game["seed"])
    total = sum(env.step(np.float32(move["action"]))[1] for move in game["moves"])
    assert [total] == pytest.approx(list(game["returns"].values()), rel=1e-5)


def test_a_forfeit_is_kept_with_its_reason(cli, tmp_path):
    with pytest.warns(UserWarning, match="out of ideas"):
        gymleague.tournament("kuhn_poker", ["random", broken], 2, out=tmp_path)
    game = game_in(cli, tmp_path, 1)
    assert (len(game["moves"]), game["forfeit"]["player"]) == (1, "broken")
    assert game["forfeit"]["reason"] == "error"
    assert "RuntimeError: out of ideas" in cli("replay", tmp_path, "--game", 2)[1]


def test_a_changed_game_is_told_and_its_old_file_serves(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("game.py").write_text(GAME.format(1))
    gymleague.match("game.py:env", "random", 2, out="m")
    Path("game.py").rename("old.py")
    Path("game.py").write_text(GAME.format(10))
    status, _, errors = cli("replay", "m", "--game", 1, "--out", "game.html")
    assert (status, errors.count("\n"), Path("game.html").exists()) == (2, 1, False)
    assert "has changed since game 1 was played" in errors
    assert cli("replay", "m", "--game", 1, "--source", "old.py:env")[0] == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("[1,[0,0],[1,-1],[0,0,1]]", "step 2 is not legal"),
        ("[1,[0,0],[1,-1],[-1]]", "step 1 is not legal"),
        ('[1,[0,0],[1,-1],["x"]]', "step 1 is not legal"),
        ("[1,[0,0],[1,-1],[0,3]]", "ends at another step"),
        ("[1,[0,0],[1,-1],[0,3,1,4,2,5]]", "ends or changes hands"),
        ("[1,[0,0],[-1,1],[0,3,1,4,2]]", "returns are 1, -1 and were -1, 1"),
        ("[1,[0,7],[1,-1],[]]", "damaged in line 1"),
        ("{", "damaged in line 1"),
    ],
)
def test_a_record_that_does_not_fit_is_refused(line, cause, cli, tmp_path):
    gymleague.match("tictactoe_v3", "random", 1, out=tmp_path)
    (tmp_path / "games.jsonl").write_text(line + "\n")
    status, _, errors = cli("replay", tmp_path, "--game", 1)
    assert (status, cause in errors) == (2, True), errors


@pytest.mark.parametrize("game", ["tictactoe_v3", "kuhn_poker", "openspiel:tic_tac_toe"])
def test_a_gif_has_a_picture_for_each_step(game, cli, tmp_path):
    gymleague.match(game, "random", 1, out=tmp_path / "m")
    assert cli("replay", tmp_path / "m", "--game", 1, "--out", tmp_path / "game.gif")[0] == 0
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == 1 + len(game_in(cli, tmp_path / "m", 1)["moves"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--game", 3], "holds games 1 to 2"),
        (["--game", 0], "there is no game 0"),
        (["--out", "game.gif"], "say which"),
        (["--game", 1, "--out", "game.mp4"], "neither a page nor a GIF"),
    ],
)
def test_bad_calls(arguments, cause, cli, tmp_path):
    assert "holds no games" in cli("replay", tmp_path)[2]
    gymleague.match("tictactoe_v3", "random", 2, out=tmp_path)
    status, _, errors = cli("replay", tmp_path, *arguments)
    assert (status, cause in errors) == (2, True)


@pytest.mark.parametrize("name", ["game.html", "game.gif"])
def test_only_a_file_of_ours_is_replaced(name, cli, tmp_path):
    gymleague.match("tictactoe_v3", "random", 2, out=tmp_path / "m")
    command = ["replay", tmp_path / "m", "--game", 1, "--out", file := tmp_path / name]
    assert [cli(*command)[0], cli(*command)[0]] == [0, 0]
    file.write_text("mine")
    assert (cli(*command)[0], file.read_text()) == (2, "mine")
