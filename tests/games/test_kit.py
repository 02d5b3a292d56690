import copy
import os
import subprocess
import sys
import warnings
from random import randrange

import cloudpickle
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit
from pettingzoo.test import api_test, render_test, seed_test

from gymleague.errors import GameError, InputError
from gymleague.games.compiled.catalog import COMPILED, compiled_rules
from gymleague.games.kit import OVER, roll
from gymleague.games.kit.batch import CompiledGame
from gymleague.games.kit.code_digest import code_digest
from tests.support.kit_toys import WAIT, gamble, movers_rows, race, random_games, started, step


def test_extra_turns_and_rewards_on_any_step():
    games = started(CompiledGame(race()), 1)
    for action, mover, counter, reward in [
        (1, 0, 2, [0.5, 0, 0]),
        (0, 1, 3, [0, 0, 0]),
        (0, 2, 4, [0, 0, 0]),
        (1, 2, 6, [0, 0, 0.5]),
    ]:
        step(games, action)
        assert np.flatnonzero(games.acting[0]).tolist() == [mover]
        assert games.observations[0][0, mover].tolist() == [counter, mover]
        assert games.masks[0][0, mover].tolist() == [True, counter != 2]
        assert games.reward[0].tolist() == reward
        assert not games.terminated.any()
    step(games, 1)
    assert games.reward[0].tolist() == [0, 0, 1.5]
    assert games.terminated.all() and not games.truncated.any() and not games.acting.any()
    assert games.observations[0][0].tolist() == [[8, 0], [8, 1], [8, 2]]
    assert games.view(0, 1)[0]["observation"].tolist() == [8, 1]
    games.step(np.zeros((1, 3), np.int32))
    assert not games.terminated.any() and not games.reward.any()


def test_waiting_and_unstarted_games_stay_as_they_are():
    games = CompiledGame(race()).open(3)
    games.reset(np.array([0, 1]), np.array([0, 0]))
    step(games, [1, 1, 1])
    before = games.positions(np.arange(3))
    step(games, [0, WAIT, 0])
    assert (games.positions(np.arange(3)) == before).all(axis=1).tolist() == [False, True, True]
    assert games.acting.argmax(axis=1).tolist()[:2] == [1, 0]
    assert not games.reward.any() and not games.acting[2].any()


def test_truncation_shows_every_seat_and_warns_once():
    games = CompiledGame(race(), max_steps=2).open(2)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            games.reset(np.arange(2), np.arange(2))
            step(games, 0)
            assert not games.truncated.any()
            step(games, 0)
            assert games.truncated.all() and not games.terminated.any() and not games.acting.any()
    assert len(caught) == 1 and "max_steps" in str(caught[0].message)
    assert games.observations[0][0].tolist() == [[2, 0], [2, 1], [2, 2]]
    assert games.masks[0][0].tolist() == [[True, True], [True, True], [True, False]]


def test_an_end_on_the_last_allowed_step_is_not_a_truncation():
    games = started(CompiledGame(gamble(), max_steps=1), 1)
    step(games, 0)
    assert games.terminated.all() and not games.truncated.any()


def test_chance_follows_from_each_games_own_seed():
    def payoffs(seeds):
        games = CompiledGame(gamble()).open(len(seeds))
        games.reset(np.arange(len(seeds)), seeds)
        step(games, 1)
        return games.reward[:, 0]

    seeds = np.arange(4000)
    assert (payoffs(seeds) == payoffs(seeds[::-1])[::-1]).all()
    assert payoffs(seeds).mean() == pytest.approx(-0.5, abs=0.05)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(name=st.sampled_from(list(COMPILED)), seed=st.integers(0, 2**62))
def test_a_batch_and_the_environment_agree(name, seed):
    rules = compiled_rules(name)
    env = rules.env()
    env.reset(seed=seed)
    for games, actions in random_games(CompiledGame(rules), 1, seed):
        if actions is not None:
            env.step(actions[0])
        assert list(env.rewards.values()) == games.reward[0].tolist()
        assert list(env.terminations.values()) == games.terminated[0].tolist()
        if games.acting.any():
            seen = env.observe(env.agent_selection)
            assert (seen["observation"].ravel() == movers_rows(games, games.observations[0])).all()
            assert (seen["action_mask"] == movers_rows(games, games.masks[0])).all()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", [*COMPILED, "race", "gamble"])
def test_the_environment_passes_pettingzoos_tests(name):
    rules = compiled_rules(name) if name in COMPILED else {"race": race, "gamble": gamble}[name]()
    api_test(rules.env(), num_cycles=50)
    seed_test(rules.env, num_cycles=50)
    render_test(rules.env)


def test_the_environment_refuses_illegal_moves_and_can_be_copied():
    env = race().env()
    env.reset()
    env.step(1)
    for action in (1, 2, -1, None, 0.5):
        with pytest.raises(GameError, match=r"ann played .* not legal"):
            env.step(action)
    twin = copy.deepcopy(env)
    twin.step(0)
    assert [each.observe("ann")["observation"][0] for each in (env, twin)] == [2, 3]


def test_rendering_shows_the_board():
    text, picture = (compiled_rules("tictactoe").env(mode) for mode in ("ansi", "rgb_array"))
    for env in text, picture:
        env.reset()
        env.step(1)
        env.step(8)
    assert text.render() == ". X .\n. . .\n. . O"
    centres = picture.render()[24::48, 24::48].reshape(9, 3)
    assert np.flatnonzero((centres != centres[0]).any(axis=1)).tolist() == [1, 8]
    assert (centres[1] != centres[8]).any()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"state_size": 0}, "state_size must be"),
        ({"actions": 10**9}, "actions must be"),
        ({"agents": ("a", "a")}, "different names"),
        ({"agents": 2}, "different names"),
        ({"observation_space": Discrete(3)}, "must be a Box"),
        ({"observation_space": Box(0, 1, (2,), np.float64)}, "must be a Box"),
        ({"play": lambda state, action: None}, r"play\(state, action, rewards\)"),
        ({"action_names": ["one"]}, "one name for each"),
        ({"turn": lambda state: randrange(2)}, "global random"),
        ({"turn": None}, r"turn\(state\)"),
        ({"turn": lambda state: np.random.default_rng().integers(2)}, "global random"),
    ],
)
def test_badly_declared_rules_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        CompiledGame(race(**changes)).open(1)


def faulty_play(state, action, rewards):
    state[0] = fault = action
    if fault == 1:
        rewards[0] = np.nan
    if fault == 2:
        rewards[3] = 1
    if fault == 3:
        state[1] = 3
    if fault == 4:
        raise ValueError("my own words")


def faulty_legal(state, mask):
    mask[:] = state[0] != 5


def faulty_observe(state, seat, observation):
    observation[2 if state[0] == 6 else 0] = np.inf if state[0] == 7 else 0


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (1, GameError, "race: play gave a reward that is NaN"),
        (2, GameError, r"race: an index is out of bounds.*rewards \[3\]"),
        (3, GameError, "race: turn gave a seat that does not exist"),
        (4, ValueError, "my own words"),
        (5, GameError, "race: legal marked no action"),
        (6, GameError, r"out of bounds.*observation \[2\]"),
        (7, GameError, "race: observe wrote a value that is NaN"),
        (8, GameError, "illegal action"),
        (-2, GameError, "illegal action"),
    ],
)
def test_faults_in_play_are_named(action, error, message):
    functions = {"play": faulty_play, "legal": faulty_legal, "observe": faulty_observe}
    games = started(CompiledGame(race(actions=8, turn=lambda state: state[1], **functions)), 1)
    with pytest.raises(error, match=message):
        step(games, action)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"legal": lambda state, mask: mask.tolist()}, r"(?s)cannot compile legal.*tolist"),
        ({"turn": lambda state: None}, "turn must return a seat"),
        ({"turn": lambda state: 0.5}, "turn must return a seat"),
        ({"turn": lambda state: OVER}, "over at its start"),
    ],
)
def test_rules_that_cannot_run_are_named(changes, message):
    with pytest.raises(GameError, match=message):
        started(CompiledGame(race(**changes)), 1)


def test_jitted_and_recursive_helpers_work():
    @njit("uint8(uint8)")
    def low_byte(number):
        return number

    def triangle(number):
        return number + triangle(number - 1) if number else 0

    @njit
    def observe(state, seat, observation, rows=4):
        observation[0], observation[1] = low_byte(state[0] + 258), triangle(state[0] + rows)

    games = started(CompiledGame(race(observe=observe)), 1)
    assert games.observations[0][0, 0].tolist() == [2, 10]


def test_the_fingerprint_follows_everything_that_rules_use():
    def digest(constant=1, table=(1, 2), operator="+", closed=0, default=0):
        scope = {}
        source = (
            f"import numpy as np\nfrom numpy import ones, int64\nK = {constant}\n"
            f"TABLE = np.array({table})\ndef helper(x, y={default}): return x {operator} K\n"
            "def make(c): return lambda s: [helper(i) + TABLE[c] + int64(0) for i in ones(2)]"
        )
        exec(source, scope)
        return code_digest(scope["make"](closed))

    assert digest() == digest()
    edits = [{"constant": 2}, {"constant": 1.0}, {"table": (1, 3)}, {"operator": "-"}]
    assert len({digest(**edit) for edit in [{}, *edits, {"closed": 1}, {"default": 1}]}) == 7


def test_dice_are_splitmix64():
    with np.errstate(over="ignore"):
        assert roll(np.zeros(1, np.uint64), 2**62) == (0xE220A8397B1DCDAF >> 1) % 2**62


SECOND_PROCESS = """
import pickle, sys
import numpy as np
from numba.core import event
from gymleague.games.kit.batch import CompiledGame
from tests.support.kit_toys import race, started, step
import prices

def observe(state, seat, observation):
    observation[0] = prices.price()

with event.install_recorder("numba:compile") as compilations:
    sent = started(pickle.loads(sys.stdin.buffer.read()), 1)
    step(sent, 1)
    own = started(CompiledGame(race(observe=observe)), 1)
print(sent.reward[0, 0], own.observations[0][0, 0, 0], bool(compilations.buffer))
"""


def test_other_processes_reuse_compiled_code_until_it_is_edited(tmp_path, request):
    game = CompiledGame(race())
    step(started(game, 1), 1)

    def second_process(price):
        (tmp_path / "prices.py").write_text(f"def price():\n    return {price}\n")
        return subprocess.run(
            [sys.executable, "-B", "-c", SECOND_PROCESS],
            input=cloudpickle.dumps(game),
            env=os.environ | {"PYTHONPATH": str(request.config.rootpath)},
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            check=True,
        ).stdout.split()

    assert second_process(3)[:2] == [b"0.5", b"3.0"]
    assert second_process(3) == [b"0.5", b"3.0", b"False"]
    assert second_process(4)[:2] == [b"0.5", b"4.0"]
