"""The games with a known answer that every built-in algorithm must learn."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, Tuple

from envs import nim
from tests.support.action_values import action_values
from tests.support.tiny_games import Quiz, Recall, Together, Treadmill, picture


class KnownAnswer(NamedTuple):
    """After training on `game` for `moves`, `ask(player)` must equal `answer`."""

    game: Callable
    ask: Callable
    answer: Any
    moves: int = 1500
    settings: dict = {}  # noqa: RUF012


def quiz(**form):
    game = partial(Quiz, **form)
    seen = [game().show(question) for question in range(3)]
    return KnownAnswer(game, lambda p: [p.act(one, {}) for one in seen], [-1, 0, 1], 1000)


def one_move(pay, answer, moves=1500, **spaces):
    """A simultaneous move, whose `answer` is the equilibrium action of each seat."""
    game = partial(Together, pay, **{"actions": (2,) * len(answer)} | spaces)
    seats = game().possible_agents
    return KnownAnswer(game, lambda p: [likeliest(p, 0, seat) for seat in seats], answer, moves)


def likeliest(player, observation, agent):
    """The action that every member of the player favours; None if they differ."""
    actions = {m.probabilities(observation, {}, agent).argmax() for _, m in player.members}
    return actions.pop() if len(actions) == 1 else None


WINNING_PILES = 1, 2, 3, 5, 6, 7, 9, 10


def stones_taken(player):
    taken = []
    for stones in WINNING_PILES:
        seen = {"observation": stones, "action_mask": np.int8(np.arange(1, 4) <= stones)}
        taken.append(player.act(seen, {}, "player_1" if stones == 9 else "player_0") + 1)
    return taken


def recalled(player):
    answers = []
    for question in range(3):
        player.reset()
        player.act(question, {})
        answers.append(player.act(3, {}))
    return answers


KNOWN_ANSWERS = {
    "offset spaces": quiz(),
    "large rewards": quiz(stake=1000.0),
    "small rewards": quiz(stake=0.001),
    "large observations": quiz(space=Box(0, 9e3, (1,)), show=lambda q: np.float32([5e3 + 1e3 * q])),
    "nested": quiz(
        space=Dict(noise=Discrete(2), hint=Tuple([Discrete(3)])),
        show=lambda q: {"hint": (q,), "noise": 0},
    ),
    "image": quiz(space=Box(0, 255, (24, 24, 3), np.uint8), show=picture),
    "stacked frames": KnownAnswer(Recall, recalled, [-1, 0, 1], settings={"learner.frames": 2}),
    # A truncated game is valued as if it went on: 1 + 0.9 + 0.81 + ... = 10.
    "truncation": KnownAnswer(
        Treadmill,
        lambda player: action_values(player, 0).item(),
        pytest.approx(10, abs=0.2),
        8000,
        {"learner.gamma": 0.9},
    ),
    # The winner leaves a multiple of four.
    "nim": KnownAnswer(nim.env, stones_taken, [stones % 4 for stones in WINNING_PILES], 20_000),
    "same view, opposite aims": one_move(lambda a, b: (a + b - 1, 1 - a - b), [1, 0]),
    "unequal spaces": one_move(lambda a, b: (a, b), [1, 4], actions=(2, 5), observations=(1, 3)),
    "two teams": one_move(
        lambda a, b, c, d: [a - c - b + d, c - a + b - d] * 2, [1, 1, 0, 0], 3000
    ),
    "three rivals": one_move(lambda *a: 3 * np.array(a) - sum(a), [1, 1, 1], 2000),
}
