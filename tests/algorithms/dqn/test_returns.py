import numpy as np
import pytest

from gymleague.algorithms.dqn.exploration import softmax_or_random
from gymleague.algorithms.dqn.returns import lambda_returns, n_step_rewards

# Two runs: three decisions to the end of a game, and one that is cut off before its next state.
REWARD = np.float32([1, 2, 4, 8, 0])
VALUE = np.float32([0, 10, 20, 0, 40])
DONE = np.array([0, 0, 1, 0, 0], bool)
OPEN_END = np.array([0, 0, 0, 0, 1], bool)
GREEDY = np.ones(5, bool)
STRAYED = np.array([1, 1, 0, 1, 1], bool)


@pytest.mark.parametrize(
    ("trace", "greedy", "expected"),
    [
        (0.0, GREEDY, [6, 12, 4, 28]),
        (1.0, GREEDY, [3, 4, 4, 28]),
        (0.5, GREEDY, [5.5, 8, 4, 28]),
        (1.0, STRAYED, [7, 12, 4, 28]),
    ],
)
def test_lambda_returns_by_hand(trace, greedy, expected):
    returns = lambda_returns(REWARD, VALUE, VALUE, greedy, DONE, OPEN_END, 0.5, trace)
    assert returns[:4].tolist() == expected


def test_a_slightly_worse_action_that_goes_as_expected_costs_the_move_before_nothing():
    value, chosen, done = np.float32([0, 1]), np.float32([0, 0.75]), np.array([False, True])
    returns = lambda_returns(chosen, value, chosen, GREEDY[:2], done, OPEN_END[:2], 1.0, 1.0)
    assert returns[0] == 1


@pytest.mark.parametrize(
    ("greedy", "rewards", "discounts", "ahead"),
    [
        (GREEDY, [2, 4, 4, 8], [0.25, 0, 0, 0.5], [2, 0, 0, 1]),
        (STRAYED, [2, 2, 4, 8], [0.25, 0.5, 0, 0.5], [2, 1, 0, 1]),
    ],
)
def test_two_step_rewards_by_hand(greedy, rewards, discounts, ahead):
    found = n_step_rewards(REWARD, greedy, DONE, OPEN_END, 0.5, 2)
    assert [column[:4].tolist() for column in found] == [rewards, discounts, ahead]


@pytest.mark.parametrize(
    ("q", "at_random", "temperature", "shares"),
    [
        ([0, -2, -1], False, 0.0, [0, 0, 1]),
        ([0, -2, -1], True, 0.0, [0, 0.5, 0.5]),
        ([0, -1 - np.log(3), -1], False, 1.0, [0, 0.25, 0.75]),
        ([np.nan] * 3, False, 1.0, [0, 0.5, 0.5]),
    ],
)
def test_exploring_never_takes_an_illegal_action(q, at_random, temperature, shares):
    masks, draws = np.tile([False, True, True], (400, 1)), (np.arange(400) + 0.5) / 400
    values = np.tile(np.float32(q), (400, 1))
    actions, *_ = softmax_or_random(values, masks, draws, np.full(400, at_random), temperature)
    assert (np.bincount(actions, minlength=3) / 400).tolist() == shares
