import inspect
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import gymleague
from gymleague.arena.game_log import GameRecipe
from gymleague.cli.options import game_keywords
from gymleague.errors import InputError
from gymleague.games.options import GameKeywords, GameOptions, GameSettings, absolute_reference

CALLS = {
    "find_game": lambda **options: gymleague.find_game("tictactoe", **options),
    "tournament": lambda **options: gymleague.tournament("tictactoe", ["random"] * 2, **options),
    "match": lambda **options: gymleague.match("tictactoe", "random", **options),
    "levels": lambda **options: gymleague.levels("tictactoe", "run", "out", **options),
    "make": lambda **options: gym.make("gymleague:gymleague/TicTacToe-v0", **options),
}


def test_the_keywords_are_the_fields():
    assert set(GameKeywords.__annotations__) == set(GameOptions.model_fields)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_step": 5}, "unknown keyword 'max_step'; did you mean 'max_steps'"),
        ({"max_steps": 0}, "game.max_steps cannot be 0: it should be 1 or more"),
        ({"action_bins": 2.5}, "game.action_bins cannot be 2.5: it should be a whole number"),
        ({"game_args": [3]}, r"^game_args cannot be \[3\]"),
    ],
)
def test_every_function_refuses_a_wrong_option_alike(call, options, message):
    with pytest.raises(InputError, match=message):
        CALLS[call](**options)


def test_a_typo_is_matched_to_the_functions_own_keywords_too():
    with pytest.raises(InputError, match="did you mean 'seed'"):
        CALLS["tournament"](sed=1)


def test_given_options_are_told_from_defaults_and_outrank_those_filled_in():
    given = GameOptions(max_steps=np.int64(10_000), teams=None)
    assert given.model_fields_set == {"max_steps"}
    filled = given.with_settings(GameSettings(max_steps=5, action_bins=3))
    assert (filled.max_steps, filled.action_bins) == (10_000, 3)
    assert game_keywords(None) == {}
    flags = game_keywords(["size=4"], ["game.max_steps=10000"], no_compiled=True)
    assert flags == {"game_args": {"size": 4}, "compiled": False, "max_steps": 10_000}


def test_a_recipe_is_stored_under_the_released_keys():
    options = GameOptions(game_args={"size": 3}, max_steps=7)
    recipe = GameRecipe.of("hex", options, options.find("hex"))
    stored = json.loads(json.dumps(recipe.to_json()))
    assert GameRecipe.from_json(stored) == recipe
    del stored["agents"], stored["title"]
    assert stored == {
        "sources": ["hex", "hex"],
        "args": {"size": 3},
        "compiled": True,
        "max_steps": 7,
        "action_bins": None,
        "sensor": None,
    }


def test_python_objects_are_not_stored():
    options = GameOptions(game_args={"shape": (2, 3)}, sensor=dict)
    assert options.to_json("game_args", "sensor") == {"game_args": {}, "sensor": None}


def test_files_and_runs_get_absolute_paths_and_a_local_package_keeps_its_name(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("mine").mkdir()
    Path("game.py").touch()
    assert absolute_reference("game.py:env") == str(Path.cwd() / "game.py:env")
    assert absolute_reference("mine@main-0001") == str(Path.cwd() / "mine@main-0001")
    assert absolute_reference("mine:env") == "mine:env"


def test_help_shows_and_explains_each_argument_of_train():
    names = list(inspect.signature(gymleague.train).parameters)
    assert names[:3] == ["game", "out", "time"]
    assert all(f"{name}: " in gymleague.train.__doc__ for name in names)
    assert list(inspect.signature(gymleague.resume).parameters)[:3] == ["run", "time", "moves"]
