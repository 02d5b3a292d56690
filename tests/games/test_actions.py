import itertools

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text, Tuple
from hypothesis import given
from hypothesis import strategies as st

from gymleague.errors import InputError
from gymleague.games.actions.factored import FactoredActions
from gymleague.games.actions.lookup import actions_for
from gymleague.observation.sensors import Misfit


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
        (Box(-1, 1, (2,)), 1, "at least 2"),
        (Box(-np.inf, 1, (2,)), 3, "finite bounds"),
        (Box(-1, 1, (17,)), 10**9, "65,536"),
        (MultiBinary(5000), None, "4,096"),
        (MultiDiscrete([10**9, 2]), None, "65,536"),
        (Text(3), None, "not supported"),
    ],
)
def test_refusals_name_the_fix(space, bins, message):
    with pytest.raises(InputError, match=message):
        actions_for(space, bins)


def test_a_masks_shape_decides_and_one_that_could_be_either_is_refused():
    actions = actions_for(MultiDiscrete([2, 2]))
    assert np.flatnonzero(actions.mask(np.int8([[1, 0], [1, 1]]))).tolist() == [0, 2, 3]
    assert np.flatnonzero(actions.mask((np.int8([1, 0]), np.int8([1, 1])))).tolist() == [0, 1]
    with pytest.raises(Misfit, match=r"shape \(2, 2\).*tuple"):
        actions.mask(np.int8([1, 0, 1, 1]))


def test_nested_choices_are_numbered_and_come_back_in_the_games_form():
    space = Dict(move=Discrete(2, start=3), aim=Tuple([Discrete(3), MultiBinary(1)]))
    actions = actions_for(space)
    assert actions.count == 12
    assert all(space.contains(action) for action in actions.decode_all(np.arange(12)))
    assert [actions.encode(actions.decode(index)) for index in range(12)] == list(range(12))
    mask = {"move": np.int8([0, 1]), "aim": (np.int8([1, 0, 1]), None)}
    space.seed(0)
    sampled = {actions.encode(space.sample(mask)) for _ in range(80)}
    assert set(np.flatnonzero(actions.mask(mask))) == sampled


LEAVES = st.sampled_from(
    [
        Discrete(3, start=-1),
        MultiDiscrete([10] * 8),
        MultiBinary((2, 2)),
        Box(np.float32([-1, 0.1]), np.float32([3, 0.3])),
        Box(-0.1, 0.1, (), np.float64),
        Box(-np.inf, np.inf, (1,)),
        Box(2, np.inf, (1,)),
        Box(0, 9, (2,), np.int64),
    ]
)
NESTED = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, min_size=1, max_size=3).map(Tuple)
        | st.dictionaries(st.sampled_from("abc"), inner, min_size=1).map(Dict)
    ),
    max_leaves=4,
)


@given(NESTED, st.floats(0, 1, exclude_max=True))
def test_any_space_samples_decodes_and_encodes_alike(space, draw):
    actions = actions_for(space)
    masks = np.ones((1, actions.mask_width), bool)
    sampled = actions.sample(masks, np.array([draw]))
    assert actions.legal(masks, sampled).all()
    assert space.contains(decoded := actions.decode(sampled[0]))
    assert str(actions.decode(actions.encode(decoded))) == str(decoded)
    assert repr(actions.decode_all(sampled.repeat(2, axis=0))) == repr([decoded, decoded])


def test_factored_actions_follow_their_masks_and_reach_their_bounds():
    space = Dict(force=Box(np.float32([-1, 0]), np.float32([1, 4])), tool=Discrete(3, start=1))
    actions = actions_for(space)
    assert (actions.count, actions.shape, actions.choices) == (0, (3,), [3])
    masks = np.tile(actions.mask({"force": None, "tool": np.int8([1, 0, 1])}), (400, 1))
    sampled = actions.sample(masks, np.random.default_rng(0).random(400))
    assert set(sampled[:, 0]) == {0, 2}
    assert sampled.mean(axis=0) == pytest.approx([1, 0, 2], abs=0.2)
    assert not actions.legal(masks[:2], np.float32([[1, 0, 0], [0, np.nan, 0]])).any()
    decoded = actions.decode([2, -7, 99])
    assert (decoded["tool"], decoded["force"].tolist()) == (3, [-1, 4])
    assert actions_for(MultiDiscrete([10] * 8)).mask_width == 80


@pytest.mark.parametrize("form", [np.array, list])
def test_rows_padded_to_the_longest_choice(form):
    rows, space = [[1, 0, 1, 1], [0, 1, 0, 0]], MultiDiscrete([4, 2])
    joint = actions_for(space)
    allowed = [joint.decode(a).tolist() for a in np.flatnonzero(joint.mask(form(rows)))]
    assert allowed == [[0, 1], [2, 1], [3, 1]]
    assert FactoredActions(space).mask(form(rows)).tolist() == [1, 0, 1, 1, 0, 1]
    with pytest.raises(Misfit, match=r"each combination .* or a padded row"):
        actions_for(MultiDiscrete([2, 4])).mask(form(rows[::-1]))


def test_a_mask_of_combinations_with_its_axes_swapped_is_refused():
    with pytest.raises(Misfit, match=r"shape \(4, 3\), not \(3, 4\)"):
        actions_for(MultiDiscrete([3, 4])).mask(np.ones((4, 3)))
