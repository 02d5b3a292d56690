import json
import os
import runpy
import subprocess
import sys
import venv
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from gymleague import export_python, find_game, load, tournament, train
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.errors import InputError
from gymleague.games.references import import_object
from gymleague.players.export.pasting import Pasted, as_function
from gymleague.players.export.rules import NamedRules, rules_source, try_rules
from gymleague.players.saved import save_player
from tests.players.test_export_python import decisions
from tests.support.systems import posix_only

ROOT = Path(__file__).parents[2]
CHAMPION = ROOT / "agents/connect_four_champion.safetensors"
DICE_FOR_THREE = '''
from __future__ import annotations

import enum
from dataclasses import dataclass

import helper
from helper import *

TEXT = """..
.."""
CELLS = []
for row in range(3):
    CELLS.extend((row, column) for column in range(4))
calls = 0


class Stone(enum.Enum):
    A, B, C = range(3)


@dataclass(frozen=True)
class Position:
    stones: tuple[Stone | None, ...]
    mover: Stone


class Game:
    players = "a", "b", "c"

    def __init__(self, slip=0):
        assert TEXT == "..\\n.."
        self.slip = slip

    def start(self):
        return Position((None,) * 12, Stone.A)

    def turn(self, state):
        global calls
        calls += 1
        return list(Stone).index(state.mover)

    def moves(self, state):
        return [cell for cell, stone in zip(CELLS, state.stones) if stone is None]

    def play(self, state, move, rng):
        move = rng.choice(self.moves(state)) if rng.random() < self.slip else move
        stones = helper.placed(state.stones, CELLS.index(move), state.mover)
        return Position(stones, list(Stone)[(self.turn(state) + 1) % 3])

    def result(self, state):
        if winner := paired(state.stones):
            return [2 if stone is winner else -1 for stone in Stone]
        return None if None in state.stones else [0, 0, 0]

    def board(self, state):
        return [state.stones[first : first + 4] for first in (0, 4, 8)]


def unused():
    import gymnasium


if __name__ == "__main__":
    raise SystemExit(CELLS)
'''
HELPER = """
import gymnasium

def placed(stones, at, stone):
    return (*stones[:at], stone, *stones[at + 1 :])

def paired(stones):
    return next((a for a, b in zip(stones, stones[4:]) if a and a is b), None)

def space():
    return gymnasium.spaces.Discrete(2)
"""


@pytest.fixture(scope="module")
def bot(tmp_path_factory):
    """The file of a timed search with the Connect Four champion."""
    file = tmp_path_factory.mktemp("export") / "bot.py"
    export_python(f"search:0.05s:{CHAMPION}", file, "connect_four_v3")
    return file


def board(columns):
    """Connect Four after these moves, with Kaggle's marks."""
    cells = np.zeros((6, 7), int)
    for move, column in enumerate(columns):
        cells[np.flatnonzero(cells[:, column] == 0)[-1], column] = 1 + move % 2
    return {"board": cells.ravel().tolist(), "mark": 1 + len(columns) % 2}


def submission_of(bot, folder):
    command = [sys.executable, ROOT / "agents/connectx.py", bot, file := folder / "submission.py"]
    subprocess.run(command, check=True)
    return file


@posix_only
def test_a_search_plays_in_a_venv_that_has_only_numpy(bot, tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    packages = next((tmp_path / "venv").rglob("site-packages"))
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / folder.name).symlink_to(folder)
    # A win in one, a forced block, and the two moves that make an open three.
    boards = [board(moves) for moves in ([0, 1, 0, 1, 0, 2], [6, 0, 6, 1, 6], [2, 2, 3, 3])]
    script = f"""
import importlib.util, submission
assert not any(map(importlib.util.find_spec, ["torch", "gymnasium", "gymleague", "numba"]))
print([submission.agent(board, None) for board in {boards}])"""
    submission_of(bot, tmp_path)
    python = tmp_path / "venv/bin/python"
    printed = subprocess.check_output([python, "-E", "-c", script], cwd=tmp_path)
    assert json.loads(printed) in ([0, 6, 1], [0, 6, 4])
    assert bot.stat().st_size < 1_000_000


def test_the_search_stops_by_its_clock(bot):
    names, ticks = runpy.run_path(str(bot)), count()
    inner = names["act"].__globals__
    inner["grow"] = partial(inner["grow"], clock=lambda: next(ticks) / 200)
    names["act"](*next(decisions(find_game("connect_four"), 1)))
    assert 0.04 <= (next(ticks) - 1) / 200 < 0.05


def test_the_file_is_a_player(bot):
    standings = tournament("connect_four", [str(bot), "random"], 2, seed=0).to_json()
    assert {row["name"]: row["score"] for row in standings["players"]} == {"bot": 1, "random": 0}


@pytest.mark.skipif(not os.environ.get("KAGGLE_PYTHON"), reason="KAGGLE_PYTHON is not set")
def test_kaggle_runs_the_submission(bot, tmp_path):
    script = """
import json, sys, kaggle_environments
for agents in [sys.argv[1], "random"], ["random", sys.argv[1]]:
    last = kaggle_environments.make("connectx", debug=True).run(agents)[-1]
    print(json.dumps([[seat.status, seat.reward] for seat in last]))"""
    command = [os.environ["KAGGLE_PYTHON"], "-I", "-c", script, submission_of(bot, tmp_path)]
    results = map(json.loads, subprocess.check_output(command).splitlines()[-2:])
    assert [*results] == [[["DONE", 1], ["DONE", -1]], [["DONE", -1], ["DONE", 1]]]


def pasted_rules(name):
    game, runtime = find_game(name), Pasted()
    source = rules_source(NamedRules(game, name, {}), runtime, None)
    return game, "\n".join([*runtime.imports, runtime.text(), source])


@pytest.mark.parametrize("name", ["othello", "hex", f"{ROOT}/envs/kalah_compiled.py:env"])
def test_compiled_rules_play_alike_as_python(name):
    game, source = pasted_rules(name)
    try_rules(game, source)
    assert "gymnasium" not in source and "scipy" not in source
    with pytest.raises(InputError, match="play differently"):
        try_rules(game, source + "\nRULES.rules.play = lambda *_: None")


def test_closures_lambdas_and_jitted_helpers_are_pasted(tmp_path):
    (tmp_path / "made.py").write_text("""
import numba, numpy as np

@numba.njit
def double(number):
    return 2 * number

def make(table):
    def last(state):
        return double(table[state]) + (np.inf if state > 5 else 0)
    return (lambda state: state + 1, lambda state: last(state), last)

functions = make(np.int8([3, 4]))
""")
    pasted = Pasted()
    made = pasted.value(import_object(f"{tmp_path}/made.py:functions"))
    source = as_function("made", "\n".join([*pasted.imports, pasted.text(), f"return {made}"]))
    exec(source, names := {})
    assert "numba" not in source and [function(1) for function in names["made"]()] == [2, 8, 8]


def test_plain_rules_search_and_choose_as_the_original_does(tmp_path, cli, monkeypatch):
    monkeypatch.delitem(sys.modules, "helper", raising=False)
    (tmp_path / "helper.py").write_text(HELPER)
    (tmp_path / "game.py").write_text(DICE_FOR_THREE)
    name, given = f"{tmp_path}/game.py:Game", {"game_args": {"slip": 0.2}}
    settings = {"learner.zero_sum_targets": True}
    run = train(name, tmp_path / "run", moves=300, seed=0, settings=settings, **given).run
    game = find_game(name, **given)
    for player in f"search:30:{run}", str(run):
        status, printed, errors = cli("export", player, "--out", tmp_path / "bot.py", "--json")
        assert status == 0, errors
        assert "choose" in json.loads(printed)["functions"]
        bot, original = runpy.run_path(str(tmp_path / "bot.py")), load(player, game)
        assert bot["RULES"].rules.slip == 0.2
        for seen, info, agent in decisions(game, 25):
            assert bot["act"](seen, info, agent) == (action := original.act(seen, info, agent))
            assert bot["choose"](info["state"]) == info["moves"][action]
    with pytest.raises(InputError, match="the rules use gymnasium"):
        Pasted().value(sys.modules["helper"].space)
    del sys.modules["helper"]


def test_what_cannot_be_exported_is_refused(tmp_path, cli):
    spec = find_game(name := f"{ROOT}/envs/nim.py:env").spec
    save_player(nim := tmp_path / "nim", spec, "dqn", {"x": [QPolicy(spec, 0, [4])]}, ())
    (own := tmp_path / "own.py").write_text("# My bot, to compare with gymleague's.")
    out = "--out", tmp_path / "bot.py"
    for arguments, reason in [
        ((f"search:9:{CHAMPION}", *out), "name them with --game"),
        ((f"search:9:{nim}", "--game", name, *out), "export the trained player alone"),
        ((CHAMPION, "--game", "othello", *out), "was made for"),
        (("mcts:9", *out), "has no network"),
        ((CHAMPION, "--agent", "player_0", *out), "takes no --agent"),
        ((CHAMPION, "--out", own), "is not gymleague's"),
    ]:
        status, _, errors = cli("export", *arguments)
        assert status == 2 and reason in " ".join(errors.split())
    assert sorted(tmp_path.iterdir()) == [nim, own]
