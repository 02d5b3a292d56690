"""Whatever differs between Linux, macOS and Windows. These tests run on each of them."""

import json
import mimetypes
import shlex
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import torch
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st

import gymleague
from gymleague.cli.options import parse_pairs
from gymleague.games.options import absolute_reference
from gymleague.games.watchdog import Hang, limited
from gymleague.nn.inference import bf16_helps
from gymleague.shell import quoted
from gymleague.storage import replacing
from gymleague.training.run_folder import RunFolder
from gymleague.web.play.roster import Roster
from gymleague.web.play.server import make_app
from tests.support.systems import WINDOWS

BOT = "import time\ndef act(observation, info):\n    print('thinking'); time.sleep({})\n"
BOT += "    return int(observation['action_mask'].argmax())\n"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_pattern_of_clocked_bots_gets_standings(root):
    Path("bots").mkdir()
    for name, seconds in ("ann", 0), ("bob", 0), ("slow", 60):
        Path(f"bots/{name}.py").write_text(BOT.format(seconds))
    flags = "--games 2 --move-time 0.5 --workers 1 --out cup --json"
    game = quoted(f"{root}/envs/nim.py:env")
    command = f"{quoted(sys.executable)} -m gymleague tournament {game} bots/*.py {flags}"
    done = subprocess.run(command, shell=True, stdout=subprocess.PIPE)
    players = json.loads(done.stdout)["players"]
    assert done.returncode == 1  # For the forfeits.
    assert {one["name"]: one["forfeits"] for one in players} == {"ann": 0, "bob": 0, "slow": 4}
    assert Path("cup/logs/ann.log").read_text().startswith("thinking")


def spin():
    while True:
        pass


@pytest.mark.parametrize("hang", [spin, lambda: time.sleep(60)])
def test_a_call_that_hangs_is_stopped_and_ctrl_c_still_works(hang):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(Hang, match=r"test_systems\.py"):
            limited(hang, 0.2)()
        with pytest.raises(KeyboardInterrupt):
            limited(signal.raise_signal, 60)(signal.SIGINT)
        assert limited(lambda: limited(len, 9)("abc"), 9)() == 3
        time.sleep(0.2)  # No alarm is left to ring.
    finally:
        signal.signal(signal.SIGINT, before)


def test_ctrl_c_saves_a_run_with_a_worker():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            for status in gymleague.Training("CartPole-v1", "run", time="1h", workers=1):
                if status.epoch == 1:
                    signal.raise_signal(signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, before)
    assert RunFolder("run").checkpoint()["trainer"]["moves"] == status.moves > 0


def test_a_file_is_replaced_once_its_reader_has_closed_it():
    (path := Path("player")).write_text("old")
    reader = path.open()
    threading.Timer(0.3, reader.close).start()
    with replacing(path) as scratch:
        scratch.write_text("new")
    assert path.read_text() == "new"


@given(st.lists(st.text('ab \\",;[]@=', min_size=1, max_size=6), min_size=1, max_size=8))
@settings(max_examples=10)
def test_a_quoted_word_reaches_a_program_as_it_was(words):
    line = " ".join(map(quoted, words))
    if not WINDOWS:
        assert shlex.split(line) == words
        return
    echo = f'{quoted(sys.executable)} -I -S -c "import sys, json; print(json.dumps(sys.argv[1:]))"'
    assert json.loads(subprocess.check_output(f"{echo} {line}")) == words


def test_a_guests_path_is_kept_in_this_systems_form():
    (guest := Path("runs", "guest")).mkdir(parents=True)
    assert absolute_reference(str(guest)) == str(guest.absolute())


def test_what_a_file_browser_left_does_not_fill_a_folder():
    for folder in ("run", "match", "cup"):
        Path(folder).mkdir()
        Path(folder, ".DS_Store").write_text("theirs")
    gymleague.train("FrozenLake-v1", "run", moves=50)
    gymleague.match("FrozenLake-v1", ["random"], games=2, out="match")
    gymleague.tournament("FrozenLake-v1", ["random", "run"], games=2, out="cup")
    assert [file.read_text() for file in Path().glob("*/.DS_Store")] == ["theirs"] * 3


def test_apples_bf16_flag_alone_does_not_choose_bf16(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"bf16": True})
    assert not bf16_helps(torch.device("cpu"), may_measure=False)


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them():
    mimetypes.add_type("text/plain", ".js")
    app = make_app(Roster(gymleague.find_game("FrozenLake-v1"), ["random"]))
    served = TestClient(app, "http://127.0.0.1").get("/static/play.js")
    assert served.headers["content-type"].startswith("text/javascript")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[bot/file.py]", ["bot/file.py"]),
        (r"[ann=bots\a.py, search:0.1s:runs/x,]", [r"ann=bots\a.py", "search:0.1s:runs/x"]),
        ("[f(a=1,b=2),3]", ["f(a=1,b=2)", 3]),
    ],
)
def test_a_list_may_have_lost_its_quotes_to_the_shell(text, value):
    assert parse_pairs([f"league.players={text}"]) == {"league.players": value}
