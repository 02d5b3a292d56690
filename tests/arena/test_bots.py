"""Bots that would spoil each other, or the tournament, if they could."""

import json
import os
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
from tests.support.systems import WINDOWS, posix_only
from tests.support.tournament_toys import OneThrow, always, rows_in, throws

pytestmark = pytest.mark.filterwarnings(
    "ignore:.* forfeits a game", "ignore:.* failed to start", "ignore:what the bots printed"
)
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


@pytest.mark.parametrize("options", [{}, {"workers": 1}], ids=str)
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
    assert len(log) == 12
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


@pytest.mark.parametrize("seats", [2, 3], ids=["pairs", "tables"])
def test_a_bot_that_cannot_start_is_rated_with_nobody(seats):
    def game():
        return OneThrow(list, seats)

    Path("empty.py").touch()
    broken = [bot("typo.py", "return ("), bot("lacks.py", head="import nothing_here"), "empty.py"]
    fine = {"low": always(0), "high": always(2), "middle": always(1)}
    call = {"games": 6, "seed": 0, "tables": seats > 2, "teams": "apart"}
    entered = {Path(file).stem: file for file in broken} | fine
    standings = gymleague.tournament(game, entered, out="cup", **call)
    without = gymleague.tournament(game, fine, **call)
    assert (standings.players, standings.pairs) == (without.players, without.pairs)
    causes = {"typo": "SyntaxError", "lacks": "nothing_here", "empty": "empty.py defines no player"}
    assert [name for name, error in standings.failed.items() if causes[name] in error] == [*causes]
    bot("lacks.py", "return 2")
    mended = gymleague.tournament(game, entered, out="cup", **call)
    assert (list(mended.failed), mended["lacks"].forfeits) == (["typo", "empty"], 0)


def test_a_bot_that_can_no_longer_start_loses_its_rating_only_when_renewed():
    players = [bot("ann.py", head="open('data').close()"), "a=random", "b=random"]
    Path("data").touch()
    before = gymleague.tournament(throws, players, 4, out="cup")
    Path("data").unlink()
    with pytest.raises(gymleague.InputError, match="ann has changed"):
        gymleague.tournament(throws, players, out="cup")
    after = gymleague.tournament(throws, players, out="cup", renew=True)
    assert (list(after.failed), {player.name for player in after.players}) == (["ann"], {"a", "b"})
    Path("data").touch()
    assert gymleague.tournament(throws, players, out="cup", renew=True).pairs == before.pairs


def test_the_command_lists_a_failed_bot_even_if_nobody_is_left_to_play():
    command = [
        "tournament",
        "tictactoe_v3",
        bot("gone.py", head="import os; os._exit(0)"),
        "random",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "gymleague", *command, "--json"], capture_output=True
    )
    told = json.loads(done.stdout)
    assert (done.returncode, told["players"]) == (1, [])
    assert told["failed"] == {"gone": "its process exited with status 0"}


@pytest.mark.parametrize("player", ["ann.py:atc", "no_such_module:make"])
def test_a_misnamed_bot_is_a_wrong_call(player):
    bot("ann.py")
    with pytest.raises(gymleague.InputError, match=r"did you mean 'act'|no module"):
        gymleague.tournament(throws, [player, "random"], 2)


def test_a_bot_changes_nothing_outside_its_process():
    head = "import os, random; os.chdir('bots')"
    tidy = bot("bots/tidy.py", "random.seed(42)\nreturn 0", head)
    bot("dice.py", "return random.randrange(3)", "import random")
    standings = gymleague.tournament(throws, [tidy, "dice:act"], 90, seed=0, out="cup")
    assert min(record(standings)[0][2:]) > 15  # Each outcome is expected 30 times.
    assert len(rows_in(Path("cup"))) == 90


def test_without_a_clock_a_bot_that_never_answers_is_stopped_twice_and_then_left():
    stuck = bot("stuck.py", "print('asked')\nreturn sum(range(10**13))")
    standings = gymleague.tournament(throws, [stuck, "random"], 10, timeout=0.5, out="cup")
    assert standings["stuck"].forfeits == 10
    assert Path("cup/logs/stuck.log").read_text() == "asked\n" * 2


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_log_that_cannot_be_written_costs_no_game():
    players = [bot("loud.py", "print('thinking', flush=True)\nreturn 0"), "random"]
    gymleague.tournament(throws, players, 2, out="cup")
    Path("cup/logs/loud.log").unlink()
    Path("cup/logs/loud.log").symlink_to("/dev/full")
    assert gymleague.tournament(throws, players, 6, out="cup")["loud"].forfeits == 0


@pytest.mark.parametrize("player", ["game.py:act", "beside.py", "far/off.py"])
def test_a_bot_can_compare_the_classes_that_the_game_shows_it(player):
    Path("suits.py").write_text("import enum\nSuit = enum.Enum('Suit', 'RED BLACK')\n")
    head = f"""import enum, suits, {OneThrow.__module__} as toys
class Rank(enum.Enum):
    ACE = 1
class Cards(toys.OneThrow):
    def reset(self, seed=None, options=None):
        seen, infos = super().reset()
        return seen, dict.fromkeys(infos, {{"card": CARD}})
def env():
    return Cards(list)
CARD = {"suits.Suit.RED" if player == "beside.py" else "Rank.ACE"}
"""
    bot("game.py", "return 2 * (info['card'] is Rank.ACE)", head)
    bot("beside.py", "return 2 * (info['card'] is Suit.RED)", "from suits import Suit")
    bot("far/off.py", "return 2 * (info['card'].name == 'ACE')")
    standings = gymleague.tournament("game.py:env", {"a": player, "b": always(1)}, 2, teams="apart")
    sys.modules.pop("suits")
    assert record(standings) == [("a", "b", 2, 0, 0)]


def test_in_a_match_a_bot_has_its_process_and_its_error_ends_the_match():
    apart = bot("apart.py", f"return int(os.getpid() != {os.getpid()})", "import os")
    assert gymleague.match(throws, [apart, always(0)], 4).seats[0].win_rate == 1
    with pytest.raises(gymleague.GameError, match=r"(?s)raises.py.*ZeroDivisionError"):
        gymleague.match(throws, [bot("raises.py", "return 1 / 0"), "random"], 4)


BOT_CLASS = "class Bot:\n    def __init__(self, throw=0): self.throw = throw\n"
BOT_CLASS += "    def act(self, observation, info): return self.throw\n"


@pytest.mark.parametrize(
    ("rest", "throw"),
    [
        ("def weights(): return [1]\ndef train(): Bot(1 / 0)", 0),
        ("def make(): return Bot(1)", 1),
        ("class Better(Bot):\n    def act(self, observation, info): return 2", 2),
        ("player = Bot(2)\ndef make(): return Bot(1)", 2),
        ("player = Bot(2)\ndef act(observation, info): return 1", 1),
    ],
)
def test_load_finds_the_player_of_a_file(rest, throw):
    Path("ann.py").write_text(BOT_CLASS + rest)
    assert gymleague.load("ann.py", throws).act(0, {}, "seat_0") == throw


def test_bots_that_are_loaded_here_import_their_own_modules(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    for throw in (1, 2):
        bot(f"s{throw}/bot.py", "return tools.THROW", "import tools")
        Path(f"s{throw}/tools.py").write_text(f"THROW = {throw}")
    players = [gymleague.load(f"s{throw}/bot.py", throws) for throw in (1, 2)]
    sys.modules.pop("tools")
    assert [player.act(0, {}, "seat_0") for player in players] == [1, 2]


def test_start_up_is_not_charged_to_the_first_move():
    late_riser = bot("late.py", head="import time; time.sleep(1)")
    standings = gymleague.tournament(throws, [late_riser, "random"], 2, move_time=0.5)
    assert standings["late"].forfeits == 0


def test_a_bot_sees_one_game_at_a_time():
    act = (
        "stones = int(observation['observation'].sum())\n"
        "assert stones < 2 or stones == seen[-1] + 2\n"
        f"seen.append(stones)\nreturn {FIRST_LEGAL}"
    )
    players = [bot("keeps.py", act, "seen = []"), "random"]
    call = {"games": 16, "opening": 0, "seed": 0}
    assert gymleague.tournament("tictactoe_v3", players, **call)["keeps"].forfeits == 0
    players[0] = gymleague.load("keeps.py", "tictactoe_v3")
    assert not any(
        p.forfeits for p in gymleague.tournament("tictactoe_v3", players, **call).players
    )


def test_a_seed_fixes_the_global_generators():
    players = [
        bot("plain.py", "return random.choice([0, 1, 2])", "import random"),
        bot("arrays.py", "return numpy.random.randint(3)", "import numpy"),
    ]
    for out, seed in [("a", 1), ("b", 1), ("c", 2)]:
        gymleague.tournament(throws, players, 24, seed=seed, out=out)
    plays = {out: [row["play_id"] for row in rows_in(Path(out))] for out in "abc"}
    assert plays["a"] == plays["b"] != plays["c"]
    assert len(set(plays["a"])) > 5


def test_each_bot_has_a_log_and_is_told_its_seat(capfd):
    players = [bot("loud.py", "print('I am', agent)\nreturn 0"), bot("quiet.py")]
    gymleague.tournament(throws, players, 4, out="cup")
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


@pytest.mark.parametrize(
    ("number", "workers"), [pytest.param(signal.SIGINT, 0, marks=posix_only), (9, 1)]
)
def test_no_process_is_left_behind(number, workers):
    head = "import subprocess, pathlib, sys\n"
    head += "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(100)'])"
    stuck = bot("stuck.py", "pathlib.Path('moving').touch()\nwhile True: pass", head)
    command = ["tournament", "tictactoe_v3", stuck, "random", "--move-time", "100", "--out", "cup"]
    with subprocess.Popen(
        [sys.executable, "-m", "gymleague", *command, "--workers", str(workers)],
        preexec_fn=None if WINDOWS else lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as organiser:
        while not Path("moving").exists():
            assert organiser.poll() is None
            time.sleep(0.05)
        children = _living_children(organiser.pid)
        os.kill(organiser.pid, number)
    assert len(children) == 2 + workers
    _, alive = psutil.wait_procs(children, timeout=3)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
