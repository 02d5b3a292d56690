"""Bots that would spoil each other, or the tournament, if they could."""

import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pytest

import gymleague
from gymleague.arena.game_log import read_log
from tests.support.tournament_toys import rows_in, throws

pytestmark = pytest.mark.filterwarnings("ignore:.* forfeits a game", "ignore:what the bots printed")
either_way = pytest.mark.parametrize("move_time", [None, 5], ids=["inside", "clocked"])
FIRST_LEGAL = "int(observation['action_mask'].argmax())"


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bot(file, act="return 0", head=""):
    Path(file).parent.mkdir(exist_ok=True)
    body = textwrap.indent(act, "    ")
    Path(file).write_text(f"{head}\ndef act(observation, info, agent=None):\n{body}\n")
    return file


def record(standings):
    return [(pair.a, pair.b, pair.wins, pair.draws, pair.losses) for pair in standings.pairs]


@pytest.mark.parametrize("options", [{}, {"workers": 1}, {"move_time": 5}], ids=str)
@pytest.mark.parametrize("late", [False, True], ids=["at the top", "within act"])
def test_each_bot_has_its_own_modules(options, late):
    for folder, throw in [("s1", 0), ("s2", 1)]:
        head, act = ("", "import utils\n") if late else ("import utils", "")
        bot(f"{folder}/bot.py", f"{act}return utils.THROW", head)
        Path(folder, "utils.py").write_text(f"THROW = {throw}")
    standings = gymleague.tournament(throws, ["s1/bot.py", "s2/bot.py"], 40, **options)
    assert record(standings) == [("s2/bot", "s1/bot", 40, 0, 0)]
    assert "utils" not in sys.modules


def test_every_kind_of_failure_forfeits_with_its_reason_and_the_rest_play_on():
    failures = {
        "raises": ("error", "ZeroDivisionError", bot("raises.py", "return 1 / 0")),
        "typo": ("error", "SyntaxError", bot("typo.py", "return (")),
        "lacks": ("error", "nothing_here", bot("lacks.py", head="import nothing_here")),
        "cheats": ("illegal", "illegal action 9", bot("cheats.py", "return 9")),
        "quits": ("exit", "sys.exit(3)", bot("quits.py", "sys.exit(3)", "import sys")),
        "dies": ("exit", "status 4", bot("dies.py", "os._exit(4)", "import os")),
        "slow": ("time", "0.3 s", bot("slow.py", "time.sleep(0.35)", "import time")),
        "spins": ("time", "was stopped", bot("spins.py", "while True: pass")),
    }
    before = set(_living_children())
    players = [bot("fine.py"), *(file for _, _, file in failures.values())]
    standings = gymleague.tournament(throws, players, 2, move_time=0.3, gauntlet=True, out="cup")
    assert (standings["fine"].score, standings["fine"].forfeits) == (1, 0)
    log = read_log("cup")
    assert len(log) == 16
    for _, game in log:
        [(seat, reason, detail)] = game.forfeits
        expected, cause, _ = failures[log.names[game.players[seat]]]
        assert reason == expected
        assert cause in detail
        assert "gymleague/" not in detail
    assert standings["slow"].seconds_per_move >= 0.3
    assert set(_living_children()) <= before


def _living_children(pid=None):
    children = psutil.Process(pid).children(recursive=True)
    return [child for child in children if child.status() != psutil.STATUS_ZOMBIE]


def test_a_failed_import_forfeits_without_a_clock_too():
    with pytest.warns(UserWarning, match=r"typo forfeits a game:\n.*typo.py.*line 3"):
        standings = gymleague.tournament(throws, [bot("typo.py", "return ("), "random"], 4)
    assert standings["typo"].forfeits == 4


def test_start_up_is_not_charged_to_the_first_move():
    late_riser = bot("late.py", head="import time; time.sleep(1)")
    standings = gymleague.tournament(throws, [late_riser, "random"], 2, move_time=0.5)
    assert standings["late"].forfeits == 0


def test_with_a_clock_a_bot_sees_one_game_at_a_time():
    act = (
        "stones = int(observation['observation'].sum())\n"
        "assert stones < 2 or stones == seen[-1] + 2\n"
        f"seen.append(stones)\nreturn {FIRST_LEGAL}"
    )
    players = [bot("keeps.py", act, "seen = []"), "random"]
    call = {"games": 16, "opening": 0, "seed": 0}
    assert gymleague.tournament("tictactoe_v3", players, move_time=5, **call)["keeps"].forfeits == 0
    assert gymleague.tournament("tictactoe_v3", players, **call)["keeps"].forfeits > 0


@either_way
def test_a_seed_fixes_the_global_generators(move_time):
    players = [
        bot("plain.py", "return random.choice([0, 1, 2])", "import random"),
        bot("arrays.py", "return numpy.random.randint(3)", "import numpy"),
    ]
    for out, seed in [("a", 1), ("b", 1), ("c", 2)]:
        gymleague.tournament(throws, players, 24, seed=seed, out=out, move_time=move_time)
    plays = {out: [row["play_id"] for row in rows_in(Path(out))] for out in "abc"}
    assert plays["a"] == plays["b"] != plays["c"]
    assert len(set(plays["a"])) > 5


@either_way
def test_each_bot_has_a_log_and_is_told_its_seat(move_time, capfd):
    players = [bot("loud.py", "print('I am', agent)\nreturn 0"), bot("quiet.py")]
    gymleague.tournament(throws, players, 4, out="cup", move_time=move_time)
    assert Path("cup/logs/loud.log").read_text().count("I am seat_1\n") == 2
    assert Path("cup/logs/quiet.log").read_text() == ""
    assert "I am" not in "".join(capfd.readouterr())


def test_a_folder_of_bots_may_hold_classes_factories_and_their_helpers():
    Path("shared.py").write_text("def paper():\n    return 1\n")
    player = "class Bot:\n    def act(self, observation, info):\n        return {}\n"
    Path("ann.py").write_text("import shared\n" + player.format("shared.paper()"))
    Path("bob.py").write_text(player.format(0) + "def make():\n    return Bot()\n")
    with pytest.warns(UserWarning, match="shared.py is left out"):
        standings = gymleague.tournament(throws, sorted(Path().glob("*.py")), 2)
    assert record(standings) == [("ann", "bob", 2, 0, 0)]


def test_a_slow_bot_is_no_hanging_game():
    slow = bot("slow.py", f"time.sleep(0.1)\nreturn {FIRST_LEGAL}", "import time")
    standings = gymleague.tournament("tictactoe_v3", [slow, "random"], 8, workers=1, timeout=0.3)
    assert (standings.games, standings["slow"].forfeits) == (8, 0)


@pytest.mark.parametrize(("number", "workers"), [(signal.SIGINT, 0), (signal.SIGKILL, 1)])
def test_no_process_is_left_behind(number, workers):
    head = "import subprocess, pathlib; subprocess.Popen(['sleep', '100'])"
    stuck = bot("stuck.py", "pathlib.Path('moving').touch()\nwhile True: pass", head)
    command = ["tournament", "tictactoe_v3", stuck, "random", "--move-time", "100", "--out", "cup"]
    with subprocess.Popen(
        [sys.executable, "-m", "gymleague", *command, "--workers", str(workers)],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as organiser:
        while not Path("moving").exists():
            assert organiser.poll() is None
            time.sleep(0.05)
        children = _living_children(organiser.pid)
        organiser.send_signal(number)
    assert len(children) == 2 + workers
    _, alive = psutil.wait_procs(children, timeout=3)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
