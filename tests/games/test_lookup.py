import subprocess
import sys
from pathlib import Path

import cloudpickle
import gymnasium
import numpy as np
import pettingzoo
import pytest

from gymleague.errors import GameError, InputError
from gymleague.games.compiled.catalog import compiled_rules
from gymleague.games.lookup import find_game
from gymleague.games.references import import_object
from tests.support.scripted_games import Solo

NIM = f"{Path(__file__).parents[2]}/envs/nim.py"
OWN_GAME = """
import gymnasium
from {sibling} import START

class Own(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(9), gymnasium.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        return START(), {{}}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("classic/connect_four-v3", "classic/connect_four-v3"),
        ("connect_four_v3", "classic/connect_four-v3"),
        ("pettingzoo.classic.connect_four_v3", "classic/connect_four-v3"),
        ("classic/rps_v2", "classic/rps-v2"),
        ("rps", "classic/rps-v2"),
        ("simple_tag_v4", "mpe/simple_tag-v4"),
        ("CartPole", "CartPole-v1"),
        ("othello", "othello"),
        ("gymnasium.envs:CartPole-v1", "gymnasium.envs:CartPole-v1"),
        ("envs.nim:env", "envs.nim:env"),
        (f"{NIM}:Nim", f"{NIM}:Nim"),
    ],
)
def test_every_spelling(text, name):
    assert find_game(text).spec.name == name


def test_an_earlier_pettingzoo_version_says_what_is_played():
    with pytest.warns(UserWarning, match="playing mpe/simple_tag-v4"):
        assert find_game("simple_tag_v3").spec.name == "mpe/simple_tag-v4"


@pytest.mark.parametrize("name", ["connect_four_v3", "tictactoe", "openspiel:kuhn_poker"])
def test_a_twin_stands_in_and_the_original_keeps_its_rules(name):
    twin, original = find_game(name), find_game(name, compiled=False)
    assert twin.compiled and not original.compiled
    assert original.rules.name == twin.rules.name
    assert original.spec.to_json() == twin.spec.to_json()


def test_rules_a_factory_of_rules_and_a_found_game():
    rules = compiled_rules("tictactoe")
    game = find_game(rules)
    assert game.compiled and find_game(lambda: rules).rules is rules and find_game(game) is game


def test_arguments_reach_the_game():
    assert find_game(f"{NIM}:env", {"stones": 4}).spec.groups[0].width == 5
    assert find_game("FrozenLake-v1", {"map_name": "8x8"}).spec.groups[0].width == 64
    assert find_game("rps_v2", {"num_actions": 5}).spec.groups[0].actions.count == 5


@pytest.mark.parametrize(
    ("game", "args", "message"),
    [
        ("conect_four_v3", {}, "did you mean 'connect_four_v3'"),
        ("connect_four_v9", {}, "did you mean 'connect_four_v3'"),
        ("cartpole-v1", {}, "did you mean 'CartPole-v1'"),
        ("", {}, "unknown game"),
        ("missing.py:env", {}, "cannot read missing.py"),
        ("no.such.module:env", {}, "no module 'no.such.module'"),
        (NIM, {}, "nim.py:env"),
        (f"{NIM}:", {}, "names no object"),
        (f"{NIM}:enw", {}, "did you mean 'env'"),
        (f"{NIM}:MOST", {}, "a function that makes"),
        (f"{NIM}:env", {"stone": 3}, "did you mean 'stones'"),
        (f"{NIM}:env", {"stones": 0}, "stones=0.*at least one stone"),
        ("rps_v2", {"num_action": 5}, "did you mean 'num_actions'"),
        ("rps_v2", {"num_actions": 4}, "num_actions=4"),
        ("FrozenLake-v1", {"is_slipery": False}, "did you mean 'is_slippery'"),
        ("connect_four_v3", {"rows": 5}, "unknown argument"),
        ("atari/pong-v3", {}, "needs a package that is not installed"),
        (lambda: 3, {}, "returned int"),
        (lambda size: 3, {}, "--game-arg size=VALUE"),
        (Solo([]), {}, "lambda"),
    ],
)
def test_bad_input_is_one_line(game, args, message):
    with pytest.raises(InputError, match=message) as caught:
        find_game(game, args)
    assert "\n" not in str(caught.value)


def test_a_users_own_exception_is_not_blamed_on_the_arguments():
    with pytest.raises(ZeroDivisionError):
        find_game(lambda size=1: size / 0, {"size": 2})


def test_a_game_in_the_old_gym_style_is_told_what_to_change():
    class Old(Solo):
        def reset(self, seed=None, options=None):
            return np.zeros(2)

    with pytest.raises(GameError, match=r"return \(observation, info\)"):
        find_game(lambda: Old([]))


def test_games_of_this_process_alone_play_in_a_fresh_one(folder, monkeypatch):
    (folder / "opening.py").write_text("def START():\n    return 7\n")
    (folder / "own.py").write_text(OWN_GAME.format(sibling="opening"))
    own = import_object("own.py:Own")
    nim = import_object(f"{NIM}:env")

    class InANotebook(own):
        pass

    monkeypatch.setitem(gymnasium.registry, "Mine-v0", None)
    gymnasium.registry["Mine-v0"] = gymnasium.envs.registration.EnvSpec("Mine-v0", "own:Own")
    spec = pettingzoo.EnvSpec("mine/nim-v0", nim, {"stones": 7})
    monkeypatch.setitem(pettingzoo.aec_registry, spec.id, spec)
    named = ["own.py:Own", "own:Own", lambda: own(), InANotebook, "Mine-v0", "nim_v0"]
    script = (
        "import pickle, sys, numpy as np\n"
        "for game in pickle.load(sys.stdin.buffer):\n"
        "    games = game.open(1)\n"
        "    games.reset(np.arange(1), np.arange(1))\n"
        "    print(games.observations[0][0, 0].argmax(), end='')\n"
    )
    sent = cloudpickle.dumps([find_game(game) for game in named])
    done = subprocess.run([sys.executable, "-Ic", script], input=sent, capture_output=True)
    assert done.stdout == b"7" * len(named), done.stderr.decode()


def test_a_file_is_run_once_until_it_is_edited(folder):
    (folder / "thing.py").write_text("value = [1]")
    assert import_object("thing.py:value") is import_object(f"{folder}/thing.py:value")
    (folder / "thing.py").write_text("value = [2]")
    assert import_object("thing.py:value") == [2]


def test_a_missing_import_inside_a_users_module_is_their_own_error(folder):
    (folder / "needy.py").write_text("import not_installed_anywhere")
    with pytest.raises(ModuleNotFoundError, match="not_installed_anywhere"):
        find_game("needy:env")


def test_render_gives_a_picture_or_text_only_when_asked_for():
    def first_frame(name, render):
        with find_game(name, render=render, compiled=False).open(1) as games:
            games.reset(np.arange(1), np.arange(1))
            return games.render(0)

    assert first_frame("CartPole-v1", True).shape == (400, 600, 3)
    assert first_frame("tictactoe_v3", True).dtype == np.uint8
    assert "10 left" in first_frame(f"{NIM}:env", True)
    assert first_frame("CartPole-v1", False) is None
