"""Ways to drive a batch of games by hand."""

import numpy as np

from gymleague import find_game


def start(game, size=1, **options):
    games = find_game(game, **options).open(size)
    games.reset(np.arange(size), np.arange(size))
    return games


def step(games, action=0):
    """Step, and tell game 0's rewards and who is acting, terminated and truncated."""
    games.step(np.full(games.acting.shape, action, np.int32))
    flags = games.acting, games.terminated, games.truncated
    names = np.array(games.spec.agents)
    return games.reward[0].tolist(), *("".join(names[table[0]]) for table in flags)
