import itertools

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete, Text

from gymleague.errors import InputError
from gymleague.games.actions import actions_for


@pytest.mark.parametrize(
    ("space", "expected"),
    [
        (Discrete(3, start=-1), [-1, 0, 1]),
        (MultiDiscrete([2, 3], start=[5, -1]), itertools.product([5, 6], [-1, 0, 1])),
        (MultiBinary((1, 2)), [[[0, 0]], [[0, 1]], [[1, 0]], [[1, 1]]]),
        (Box(np.float32([-1, 0]), np.float32([1, 4])), itertools.product([-1, 0, 1], [0, 2, 4])),
        (Box(-0.4, 0.4, ()), [-0.4, 0, 0.4]),
        (Box(0, 1, (1,), np.int64), [[0], [1]]),
    ],
)
def test_every_action_has_one_index(space, expected):
    actions = actions_for(space, bins=3)
    decoded = actions.decode_all(np.arange(actions.count))
    np.testing.assert_allclose(decoded, list(expected), atol=1e-6)
    assert all(space.contains(action) for action in decoded)
    assert [actions.encode(action) for action in decoded] == list(range(actions.count))


@pytest.mark.parametrize(
    ("space", "outside"),
    [
        (Discrete(3, start=-1), [2, -2, 0.5, None, "1", [0, 1], float("nan")]),
        (MultiDiscrete([2, 2]), [[0, 2], [0], [0.5, 0], None]),
        (Box(-1, 1, (1,)), [[1.5], [float("nan")], [0, 0]]),
    ],
)
def test_actions_outside_the_space_have_none(space, outside):
    for action in outside:
        with pytest.raises(ValueError, match="is not an action"):
            actions_for(space, bins=3).encode(action)


def test_a_game_may_change_the_action_that_it_was_given():
    actions = actions_for(MultiBinary(2))
    actions.decode(0)[:] = 1
    assert actions.decode(0).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("space", "mask"),
    [
        (MultiDiscrete([2, 3]), (np.int8([1, 1]), np.int8([0, 1, 0]))),
        (MultiDiscrete([2, 2]), (np.int8([0, 1]), np.int8([1, 1]))),
        (MultiBinary(3), np.int8([0, 2, 1])),
    ],
)
def test_a_joint_mask_allows_what_gymnasium_samples(space, mask):
    actions = actions_for(space)
    space.seed(0)
    sampled = {actions.encode(space.sample(mask)) for _ in range(50)}
    assert set(np.flatnonzero(actions.mask(mask))) == sampled


def test_masks_end_to_end_and_by_combination():
    actions = actions_for(MultiDiscrete([2, 3]))
    assert np.flatnonzero(actions.mask([0, 1, 1, 0, 1])).tolist() == [3, 5]
    assert np.flatnonzero(actions.mask([1, 0, 0, 0, 1, 0])).tolist() == [0, 4]


@pytest.mark.parametrize(
    ("space", "bins", "message"),
    [
        (Box(-1, 1, (2,)), None, "--set game.action_bins=N"),
        (Box(-1, 1, (2,)), 1, "at least 2"),
        (Box(-np.inf, 1, (2,)), 3, "finite bounds"),
        (Box(-1, 1, (17,)), 10**9, "65,536"),
        (MultiBinary(64), None, "65,536"),
        (Text(3), None, "not supported"),
    ],
)
def test_refusals_name_the_fix(space, bins, message):
    with pytest.raises(InputError, match=message):
        actions_for(space, bins)
