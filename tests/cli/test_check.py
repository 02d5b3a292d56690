import json
import os
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from gymleague.cli.check import check
from gymleague.errors import InputError
from gymleague.games.inspection import worker_trial
from tests.support import team_games
from tests.support.team_games import Clock, Rope

TUG_OF_WAR = f"{Path(__file__).parents[2]}/envs/tug_of_war.py:env"
ROPE = "tests.support.team_games:Rope"


def run(*arguments):
    app = typer.Typer()
    app.command()(check)
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_it_says_what_it_found():
    result = run(TUG_OF_WAR)
    assert result.exit_code == 0
    text = " ".join(result.stdout.split())
    for finding in "red_0 + red_1 against blue_0", "in the info", "rewards zero-sum", "No faults":
        assert finding in text


@pytest.mark.usefixtures("no_worker")
def test_json_with_arguments_and_settings():
    result = run(TUG_OF_WAR, "--game-arg", "team_size=1", "--set", "game.max_steps=99", "--json")
    report = json.loads(result.stdout)
    assert report["teams"] == [["red_0"], ["blue_0"]]
    assert (report["mask"], report["zero_sum"], report["faults"]) == ("info", True, [])


@pytest.mark.usefixtures("no_worker")
def test_a_fault_exits_1_with_its_fix():
    result = run(TUG_OF_WAR, "--set", "game.max_steps=1")
    assert result.exit_code == 1
    assert "Fault: no game ended" in result.stdout and "Fix: terminate" in result.stdout


def test_a_game_that_prints_and_fails_still_gives_json_and_plain_text(tmp_path):
    path = tmp_path / "noisy.py"
    path.write_text("def env():\n    print('hello')\n    raise KeyError('[/bold]')\n")
    result = run(f"{path}:env", "--json")
    assert result.exit_code == 1
    assert "noisy.py, line 3" in json.loads(result.stdout)["faults"][0]
    assert "[/bold]" in run(f"{path}:env").stdout


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("game.max_step=5", "did you mean 'game.max_steps'"),
        ("game.max_steps=lots", "whole number"),
        ("game.max_steps=0", "1 or more"),
    ],
)
def test_bad_settings(setting, message):
    with pytest.raises(InputError, match=message):
        run(TUG_OF_WAR, "--set", setting)


@pytest.fixture
def no_worker(monkeypatch):
    monkeypatch.setattr(worker_trial, "worker_faults", lambda game: [])


@pytest.mark.usefixtures("no_worker")
def test_it_tells_a_guess_of_the_teams_from_a_declaration():
    text = " ".join(run(ROPE, "--game-arg", "steps=5", "--game-arg", "cost=0.01").stdout.split())
    assert "red_0 + red_1 against blue_0 + blue_1 a guess from the rewards" in text
    assert "to correct it, --set game.teams=" in text
    typed = "game.teams=[[red_0,blue_0],[red_1,blue_1]]"  # A shell has taken the quotes.
    report = json.loads(run(ROPE, "--game-arg", "steps=2", "--set", typed, "--json").stdout)
    assert report["teams"] == [["red_0", "blue_0"], ["red_1", "blue_1"]]
    assert report["teams_basis"] == "declared"
    with pytest.raises(InputError, match="leaves out 'red_1'"):
        run(ROPE, "--game-arg", "steps=2", "--set", "game.teams=[[red_0]]")


def test_train_and_resume_say_which_teams_they_take(cli, tmp_path):
    budget = ("--moves", 40, "--workers", 0)
    status, out, _ = cli("train", ROPE, "--game-arg", "steps=2", "--out", tmp_path / "a", *budget)
    assert status == 0 and "Teams: red_0 + red_1 against blue_0 + blue_1 (a guess" in out
    (config := tmp_path / "c.toml").write_text('[game]\nteams = "together"\n')
    run_b = tmp_path / "b"
    out = cli("train", ROPE, "--game-arg", "steps=2", "--config", config, "--out", run_b, *budget)[
        1
    ]
    assert "Teams: one team of red_0 + red_1 + blue_0 + blue_1 (as declared)" in out
    assert "--set game.teams=together" in out
    assert "blue_1 (as when the run began)" in cli("resume", run_b, *budget)[1]


@pytest.mark.usefixtures("no_worker")
def test_a_slow_game_gets_an_answer_in_time_that_says_what_was_not_seen(monkeypatch):
    clock = Clock(monkeypatch)
    monkeypatch.setattr(team_games, "slow", lambda: Rope(999, on_step=clock.tick), raising=False)
    result = run("tests.support.team_games:slow", "--json")
    assert clock.now < 21 and "s of at most" in result.stderr
    report = json.loads(result.stdout)
    unseen = ["zero_sum", "rewarded", "dense_rewards", "mean_steps", "min_steps", "chance"]
    assert [report[key] for key in unseen] == [None] * 6
    assert (report["faults"], report["teams_basis"]) == ([], "names")
    text = run("tests.support.team_games:slow").stdout
    assert "Not seen: the end of a game" in text and "No faults found" not in text


def test_it_tries_a_real_worker(tmp_path):
    path = tmp_path / "homebound.py"
    path.write_text(
        "import os, gymnasium\n"
        "def env():\n"
        f"    assert os.getpid() == {os.getpid()}, 'far from home'\n"
        "    return gymnasium.make('CartPole-v1')\n"
    )
    result = run(f"{path}:env")
    assert result.exit_code == 1
    assert "fails in a worker (AssertionError: far from home)" in result.stdout


@pytest.mark.parametrize(
    ("body", "fault"),
    [("raise SystemExit(0)", "called sys.exit(0)"), ("return 1 / 0", "the factory returns")],
)
def test_a_factory_that_fails_gets_advice_that_fits(body, fault, tmp_path):
    (path := tmp_path / "failing.py").write_text(f"def env():\n    {body}\n")
    result = run(f"{path}:env", "--json")
    assert result.exit_code == 1
    assert fault in json.loads(result.stdout)["faults"][0] and "mask" not in result.stdout.split()
