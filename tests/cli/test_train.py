import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from gymleague.training.run_folder import RunFolder
from gymleague.training.setup.budget import Budget
from tests.support.systems import posix_only

GAME_FILE = """
import gymnasium

class Loud(gymnasium.Wrapper):
    def step(self, action):
        print("chatter")
        return super().step(action)

class Broken(gymnasium.Wrapper):
    def step(self, action):
        return {}["their own fault"]

def loud():
    return Loud(gymnasium.make("CartPole-v1"))

def broken():
    return Broken(gymnasium.make("CartPole-v1"))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "game.py").write_text(GAME_FILE)


def program(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "gymleague", *arguments], text=True, **options)


def test_train_tells_how_it_goes_and_what_to_try_next(cli):
    status, out, _ = cli("train", "tictactoe_v3", "--moves", 2000)
    assert status == 0
    assert "100%" in out
    assert "\x1b" not in out
    suggested = next(line for line in out.splitlines() if "gymleague tournament" in line)
    assert str(Path("runs/tictactoe_v3")) in suggested
    assert cli(*suggested.split()[1:])[0] == 0


def test_json_is_alone_on_standard_output():
    process = program(
        "train", "game.py:loud", "--moves=300", "--out=run", "--json", stdout=-1, stderr=-1
    )
    out, err = process.communicate()
    result = json.loads(out)
    assert {"run", "game", "games", "snapshots", "seconds", "moves_per_second"} <= result.keys()
    assert (process.returncode, result["run"], result["moves"] >= 300) == (0, "run", True)
    assert "chatter" in err


def test_resume_counts_the_whole_run(cli):
    first = json.loads(cli("train", "tictactoe_v3", "--moves=500", "--out=run", "--json")[1])
    second = json.loads(cli("resume", "run", "--moves=500", "--json")[1])
    assert second["moves"] >= first["moves"] + 500
    assert second["moves_per_second"] * second["seconds"] == pytest.approx(
        second["moves"] - first["moves"]
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("conect_four_v3", "connect_four"),
        ("tictactoe_v3 --set learner.bach_size=2", "'learner.batch_size'"),
        ("tictactoe_v3 --set gamma=0.5", "'learner.gamma'"),
        ("tictactoe_v3 --set learner.gamma=2", "learner.gamma cannot be 2"),
        ("tictactoe_v3 --set learner.gamma=nan", "learner.gamma cannot be nan"),
        ("tictactoe_v3 --set learner.hidden=[0]", "learner.hidden cannot be 0"),
        ("tictactoe_v3 --set learner.gamma", "key=value"),
        ("tictactoe_v3 --set league.weighting=square", "'squared'"),
        ("tictactoe_v3 --set league.players=['randon']", "'random'"),
        ("tictactoe_v3 --set league.roles=[{nam='a'}]", "'name'"),
        ("tictactoe_v3 --set replay.capacity=1000000000000", "GB"),
        ("tictactoe_v3 --league alfastar", "'alphastar'"),
        ("tictactoe_v3 --time soon", "90s"),
        ("tictactoe_v3 --time 0", "90s"),
        ("tictactoe_v3 --moves 0", "at least 1"),
        ("tictactoe_v3 --device gpu", "unknown device"),
        ("tictactoe_v3 --tme 2m", "--time"),
        ("tictactoe_v3 --config game.py", "not valid TOML"),
        ("tictactoe_v3 --config absent.toml", "absent.toml"),
        ("tictactoe_v3 --out .", "gymleague resume"),
        ("tictactoe_v3 --out game.py/run", "cannot write"),
        ("Pendulum-v1 --algorithm dqn", "game.action_bins"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(cli, tmp_path, arguments, message):
    status, out, err = cli("train", *arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert [file.name for file in tmp_path.iterdir()] == ["game.py"]


def test_an_error_in_the_game_shows_their_traceback_alone(cli):
    status, _, err = cli("train", "game.py:broken")
    assert status == 1
    assert 'return {}["their own fault"]' in err
    assert err.count("File ") == 1


def test_set_overrides_a_file_as_windows_saves_it(cli, tmp_path):
    text = "[Learner]\r\ngamma = 0.5\r\nhidden = [8]\r\n"
    (tmp_path / "my.toml").write_bytes(text.encode("utf-8-sig"))
    cli(
        "train",
        "tictactoe_v3",
        "--moves=50",
        "--out=run",
        "--config=my.toml",
        "--set=learner.hidden=[4,4]",
    )
    learner = RunFolder("run").record().config.learner
    assert (learner["gamma"], learner["hidden"]) == (0.5, [4, 4])


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("1.5 M", 90), ("1h30m", 5400), ("45", 45), (2, 2)]
)
def test_lengths_of_time(text, seconds):
    assert Budget.parse(text, None).seconds == seconds


@pytest.mark.parametrize(
    ("sent", "status", "seconds_between_saves"),
    [(signal.SIGINT, 130, 600), (signal.SIGTERM, 143, 600), (9, -9, 0)],
)
@posix_only
def test_a_signal_leaves_a_run_that_resumes_and_no_process(
    cli, sent, status, seconds_between_saves
):
    process = program(
        *("train", "CartPole-v1", "--moves=99000000", "--out=run", "--workers=1"),
        *(
            "--set=training.epoch_moves=500",
            f"--set=training.checkpoint_seconds={seconds_between_saves}",
        ),
        start_new_session=True,
    )
    while len(logged := RunFolder("run").metrics()) < 3:
        assert process.poll() is None
        time.sleep(0.02)
    workers = psutil.Process(process.pid).children(recursive=True)
    (os.kill if sent == signal.SIGKILL else os.killpg)(process.pid, sent)
    assert process.wait() == status
    assert workers
    assert all(w.status() == psutil.STATUS_ZOMBIE for w in psutil.wait_procs(workers, 3)[1])
    assert json.loads(cli("resume", "run", "--moves=1", "--json")[1])["moves"] > logged[-1]["moves"]


def test_a_script_with_no_main_guard_trains_a_lambda_in_a_worker(tmp_path):
    (tmp_path / "script.py").write_text(
        "import gymleague, gymnasium\n"
        "print('begun')\n"
        "gymleague.train(lambda: gymnasium.make('CartPole-v1'), 'run', moves=200, workers=1)\n"
    )
    assert (
        subprocess.check_output([sys.executable, "script.py"], stderr=subprocess.STDOUT, text=True)
        == "begun\n"
    )


def test_a_very_cheap_game_gets_no_workers(cli):
    assert "0 workers" in cli("train", "tictactoe_v3", "--moves=10")[1]


def test_exploit_exactly_and_by_a_best_response(cli):
    exact, trained = (
        json.loads(cli("exploit", "openspiel:kuhn_poker", "random", "--json", *budget)[1])
        for budget in ([], ["--moves=60000"])
    )
    assert exact["exploitability"] == pytest.approx(0.458333, abs=1e-6)
    assert 0.3 < trained["low"] < exact["exploitability"]


def test_help_and_import_need_neither_torch_nor_numba():
    code = "import sys, gymleague.cli.app; print({'torch', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
