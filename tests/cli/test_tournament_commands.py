import json

import pytest
import typer
from typer.testing import CliRunner

from gymleague.cli.rate import rate
from gymleague.cli.tournament import tournament
from gymleague.errors import InputError
from gymleague.players.random import RandomPlayer
from tests.support.tournament_toys import interrupting

TOYS = "tests.support.tournament_toys"
app = typer.Typer()
app.command()(tournament)
app.command()(rate)


def run(*arguments):
    command = [str(argument) for argument in arguments]
    return CliRunner().invoke(app, command, env={"COLUMNS": "80"}, catch_exceptions=False)


def results_file(folder, rows):
    (path := folder / "games.csv").write_text("\n".join(["player_a,player_b,score_a", *rows]))
    return path


def test_rate_gives_back_what_the_tournament_printed(tmp_path):
    options = ["--json", "--anchor", "luck=1000"]
    players = ["alphabeta:3", "luck=random", "--games", 30, "--set", "game.max_steps=50"]
    played = json.loads(
        run("tournament", "tictactoe_v3", *players, "--out", tmp_path, *options).stdout
    )
    assert [player["name"] for player in played["players"]] == ["alphabeta:3", "luck"]
    assert {"elo", "low", "high", "games", "score"} <= set(played["players"][0])
    assert played["players"][1]["elo"] == 1000
    assert set(played["pairs"][0]) == {"a", "b", "wins", "draws", "losses"}
    rated = json.loads(run("rate", tmp_path / "results.csv", *options).stdout)
    untimed = [player | {"seconds_per_move": None} for player in played["players"]]
    assert (rated["players"], rated["pairs"]) == (untimed, played["pairs"])
    assert json.loads(run("rate", tmp_path, *options).stdout) == played


def test_a_forfeit_prints_everything_and_exits_1():
    command = ["tournament", f"{TOYS}:throws", f"bad={TOYS}:broken", "random", "--games", 4]
    with pytest.warns(UserWarning, match="out of ideas"):
        table, as_json = run(*command), run(*command, "--json")
    assert (table.exit_code, as_json.exit_code) == (1, 1)
    assert "Forfeits" in table.stdout
    assert json.loads(as_json.stdout)["players"][1]["forfeits"] == 4
    assert "bad forfeited 4 of its 4 games" in as_json.stderr


def test_ctrl_c_exits_130_and_says_how_to_go_on(tmp_path, monkeypatch):
    monkeypatch.setattr(RandomPlayer, "choose", interrupting)  # A bot can stop only itself.
    result = run("tournament", f"{TOYS}:throws", "a=random", "b=random", "--out", tmp_path)
    assert result.exit_code == 130
    assert "same command" in result.stderr


def test_an_sprt_match_states_its_verdict():
    result = run(
        "tournament", "tictactoe_v3", "alphabeta:4", "random", "--sprt", "0,50", "--seed", 0
    )
    assert "SPRT accepts H1" in result.stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set", "game.max_step=5"], "did you mean 'game.max_steps'"),
        (["--set", "game.max_steps=many"], "whole number"),
        (["--sprt", "low,high"], "two Elo bounds"),
        (["--anchor", "random"], "NAME=ELO"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        run("tournament", "tictactoe_v3", "random", "random", *options)


def test_a_match_is_summed_up_as_engine_testers_do(tmp_path):
    rows = ["New,Old,1"] * 136 + ["New,Old,0"] * 96 + ["New,Old,0.5"] * 111
    shown = run("rate", results_file(tmp_path, rows)).stdout
    assert "56% (136-111-96)" in shown
    assert "New leads Old by 40.70 +/- 30.43 Elo; likelihood of superiority 99.60%" in shown


def test_names_stay_text(tmp_path):
    rows = ["[bold]x,=1+1,1", ":smile:,[/red],1", "\x1b[2J,NA,1"]
    shown = run("rate", results_file(tmp_path, rows)).stdout
    for name in ["[bold]x", "=1+1", ":smile:", "[/red]", "NA", r"\x1b[2J"]:
        assert shown.count(name) >= 3
    assert "\x1b" not in shown


def test_many_players_with_long_names_fit_80_columns(tmp_path):
    names = [f"runs/a-long-folder-name/c4@main-{number:04}" for number in range(40)]
    rows = [f"{a},{b},{s}" for i, a in enumerate(names) for b in names[:i] for s in (1, 1, 0)]
    shown = run("rate", results_file(tmp_path, rows)).stdout
    assert max(map(len, shown.splitlines())) <= 80
    assert "of 40" in shown
    assert "…" not in shown


def test_a_file_without_games_is_refused(tmp_path):
    with pytest.raises(InputError, match="no games"):
        run("rate", results_file(tmp_path, []))
    with pytest.raises(InputError, match="cannot read"):
        run("rate", tmp_path / "missing.csv")
