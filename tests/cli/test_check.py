import json
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from gymleague.cli.check import check
from gymleague.errors import InputError

TUG_OF_WAR = f"{Path(__file__).parents[2]}/envs/tug_of_war.py:env"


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


def test_json_with_arguments_and_settings():
    result = run(TUG_OF_WAR, "--game-arg", "team_size=1", "--set", "game.max_steps=99", "--json")
    report = json.loads(result.stdout)
    assert report["teams"] == [["red_0"], ["blue_0"]]
    assert (report["mask"], report["zero_sum"], report["faults"]) == ("info", True, [])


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
