"""Tiny rules, and ways to drive a batch, for the tests of the kit and of the search players."""

import numpy as np
from gymnasium.spaces import Box

from gymleague.games.kit import OVER, Rules, roll


def race(**changes):
    """Three seats walk a shared counter to 7. A step of 2 earns 0.5 and another turn."""

    def start(state):
        state[1] = 0

    def turn(state):
        return OVER if state[0] >= 7 else state[1]

    def legal(state, mask):
        mask[0] = True
        mask[1] = state[0] % 3 != 2

    def play(state, action, rewards):
        seat = state[1]
        state[0] += 1 + action
        rewards[seat] = 0.5 * action + (state[0] >= 7)
        state[1] = seat if action else (seat + 1) % 3

    def observe(state, seat, observation):
        observation[0], observation[1] = state[0], seat

    fields = {
        "name": "race",
        "agents": ("ann", "bob", "cat"),
        "state_size": 2,
        "actions": 2,
        "observation_space": Box(0, 9, (2,), np.float32),
        "start": start,
        "turn": turn,
        "legal": legal,
        "play": play,
        "observe": observe,
        "perfect_information": True,
    }
    return Rules(**fields | changes)


def gamble():
    """One move: action 0 draws, action 1 wins one time in four, and otherwise loses."""

    def play(state, action, rewards, dice):
        state[0] = 7
        rewards[0] = action * (1 if roll(dice, 4) == 0 else -1)
        rewards[1] = -rewards[0]

    return race(name="gamble", agents=("ann", "bob"), play=play)


WAIT = -1
"""In place of an action, for `step`: the game does not move."""


def started(game, size, seed=0):
    games = game.open(size)
    games.reset(np.arange(size), seed + np.arange(size))
    return games


def step(games, actions):
    """Play one action in each game, whoever is to move."""
    games.step(
        np.where(games.acting, np.reshape(actions, (-1, 1)), 0),
        np.not_equal(actions, WAIT) | np.zeros(games.size, bool),
    )


def movers_rows(games, table):
    """The row of the seat to move in each game, and some other row in a game that is over."""
    return table[np.arange(games.size), games.acting.argmax(axis=1)]


def random_actions(games, rng):
    masks = movers_rows(games, games.masks[0])
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=1)


def random_games(game, size, seed=0):
    """Yield the batch at its start, and then after each random step with that step's actions."""
    games, rng = started(game, size, seed), np.random.default_rng(seed)
    yield games, None
    while games.acting.any():
        actions = np.where(games.acting.any(axis=1), random_actions(games, rng), WAIT)
        step(games, actions)
        yield games, actions
