import os
import sys
import time
import warnings

import gymnasium as gym
import numpy as np
import psutil
import pytest

from gymleague.arena.loop import PlayLoop
from gymleague.errors import GameError
from gymleague.games.lookup import find_game
from gymleague.games.sharded import open_games
from gymleague.games.simulator.frozen import Frozen
from gymleague.players.random import RandomPlayer
from tests.support.systems import WINDOWS

CALM, RAISE, HANG, DIE, EXIT, NAN, SLOW = range(7)


def moody():
    class Moody(gym.Env):
        observation_space = gym.spaces.Discrete(2)
        action_space = gym.spaces.Discrete(7)

        def reset(self, seed=None, options=None):
            return 0, {"heavy": [name for name in ("torch", "numba") if name in sys.modules]}

        def step(self, action):
            if action == RAISE:
                raise LookupError("no such card")
            if action == DIE:
                os.kill(os.getpid(), 9)
            if action == EXIT:
                os._exit(3)
            time.sleep({HANG: 600, SLOW: 0.2}.get(action, 0))
            return 0, float("nan") if action == NAN else 1.0, False, False, {}

    return lambda: Moody()


def started(workers=1, timeout=60.0, **options):
    games = open_games(find_game(moody(), **options), 2, workers, timeout)
    games.reset(np.arange(2), np.arange(2))
    return games


def described(position):
    return position.data if isinstance(position, Frozen) else str(position)


def play(game, workers):
    """Everything that 40 steps of random play show, with some games made to wait."""
    rng, seen = np.random.default_rng(0), []
    with open_games(game, 5, workers) as games:
        loop = PlayLoop(games, lambda _: RandomPlayer(game.spec), rng)
        for _ in range(40):
            free = np.flatnonzero(~loop.live)[::-1]
            seating = np.zeros((len(free), len(game.spec.agents)), int)
            loop.start(free, seating, rng.integers(2**31, size=len(free)))
            seen.append(games.view(4, int(games.acting[4].argmax()))[0])
            positions = games.positions(np.array([4, 0, 3, 1]))
            seen.append(
                list(map(described, positions)) if isinstance(positions, list) else positions
            )
            loop.decide(rng.random(5) < 0.8)
            loop.advance()
            seen += [rows[games.acting] for rows in games.observations + games.masks]
            flags = games.acting, games.reward, games.terminated, games.truncated
            seen += [array.copy() for array in flags]
    return seen


@pytest.mark.parametrize("name", ["CartPole-v1", "tictactoe_v3", "openspiel:matching_pennies_3p"])
def test_workers_give_what_one_process_gives(name):
    game = find_game(name)
    np.testing.assert_equal(play(game, 2), play(game, 0))


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (RAISE, r'(?s)test_sharded.py", line \d+, in step.*LookupError: no such card'),
        (HANG, "hangs.*game.timeout=SECONDS"),
        (DIE, "died.*status 9" if WINDOWS else "died.*signal 9"),
        (EXIT, "died.*status 3"),
        (NAN, "(?i)^[^\n]*nan[^\n]*$"),
    ],
)
def test_a_failing_game_gives_a_clear_error_and_leaves_no_process(action, message):
    before = psutil.Process().children()
    games = started(timeout=1 if action == HANG else 60)
    with games, pytest.raises(GameError, match=message):
        games.step(np.array([[CALM], [action]], np.int32))
    assert set(psutil.Process().children()) <= set(before)


def test_a_warning_is_shown_once_and_workers_stay_light():
    with warnings.catch_warnings(record=True) as caught, started(2, max_steps=2) as games:
        warnings.simplefilter("always")
        assert games.view(1, 0)[1] == {"heavy": []}
        for _ in range(2):
            games.step(np.zeros((2, 1), np.int32))
        assert games.truncated.all()
    assert sum("max_steps" in str(one.message) for one in caught) == 1
