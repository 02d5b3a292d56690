import enum
import json
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

from gymleague.errors import InputError
from gymleague.games.lookup import find_game
from gymleague.games.space_json import space_from_json, space_to_json
from gymleague.games.spec import GameSpec
from tests.support.scripted_games import Length, Solo

SAMPLE = Path(__file__).parents[1] / "samples" / "game_spec.json"


def spec_of(*observation_spaces, actions=None, **options):
    agents = list("abc"[: len(observation_spaces)])
    action_spaces = [actions or Discrete(3)] * len(agents)
    return GameSpec.build("demo", agents, observation_spaces, action_spaces, **options)


def test_seats_with_equal_spaces_share_a_group():
    masked = Dict(observation=Discrete(2), action_mask=MultiBinary(3))
    spec = spec_of(Discrete(2), Discrete(4), masked)
    assert spec.group_of == (0, 1, 0)
    assert [(group.seats, group.width) for group in spec.groups] == [((0, 2), 2), ((1,), 4)]


def test_a_mask_beside_several_parts_is_left_out_of_the_row():
    spec = spec_of(Dict(z=Discrete(2), a=Discrete(3), action_mask=MultiBinary(3)))
    row, mask = spec.encode(0, {"a": 0, "z": 1, "action_mask": [0, 1, 1]}, {})
    assert sorted(row.tolist()) == [0, 0, 0, 1, 1]
    assert mask.tolist() == [False, True, True]


def test_only_large_grids_are_images():
    assert spec_of(Box(0, 255, (3, 32, 24), np.uint8)).groups[0].image == (32, 24, 3)
    assert spec_of(Box(0, 1, (6, 7, 2), np.int8)).groups[0].image is None
    assert spec_of(Box(0, 1, (32, 32))).groups[0].image is None


@pytest.mark.parametrize(
    "space",
    [
        Box(np.float32([-np.inf, 0.1]), np.float32([1, np.inf])),
        Box(-np.inf, np.inf, (2, 2), np.float64),
        Box(0, 1, (2,), np.bool_),
        Box(0, 255, (16, 16, 3), np.uint8),
        Dict([("z", Discrete(2, start=-1)), ("a", Tuple([MultiBinary(2), MultiBinary((2, 2))]))]),
        MultiDiscrete([[2, 3]], start=[[1, 0]]),
        spaces.OneOf([spaces.Text(4), spaces.Sequence(Discrete(2))]),
        spaces.Graph(Discrete(2), None),
    ],
    ids=str,
)
def test_spaces_survive_strict_json(space):
    back = space_from_json(json.loads(json.dumps(space_to_json(space), allow_nan=False)))
    assert back == space
    assert space_to_json(back) == space_to_json(space)


def test_the_stored_sample_still_loads():
    data = json.loads(SAMPLE.read_text())
    spec = GameSpec.from_json(data)
    assert spec.to_json() == data
    assert spec.groups[1].actions.decode(2).tolist() == [1.0]
    assert spec.encode(1, np.float32([3, 4]), None)[0].tolist() == [3, 4]


def test_a_custom_sensor_must_be_given_again():
    data = spec_of(spaces.Text(5), sensor=Length).to_json()
    with pytest.raises(InputError, match=r"Length.*--sensor"):
        GameSpec.from_json(data)
    assert GameSpec.from_json(data, Length).encode(0, "abc", {})[0].tolist() == [0, 0, 0, 1, 0, 0]


def test_other_spaces_are_refused_with_both_shown():
    spec = spec_of(Discrete(2))
    spec.require_same_spaces(GameSpec.build("other", ["x"], [Discrete(2)], [Discrete(3)]))
    with pytest.raises(InputError, match=r"Discrete\(2\).*Discrete\(9\)"):
        spec.require_same_spaces(spec_of(Discrete(9)))
    for other in spec_of(Discrete(2), Discrete(2)), spec_of(Discrete(2), actions=Discrete(4)):
        with pytest.raises(InputError):
            spec.require_same_spaces(other)


def test_the_agent_may_be_left_out_only_where_seats_do_not_differ():
    pair = Discrete(2), Discrete(2)
    assert spec_of(*pair, symmetric=True).seat_of(None) == spec_of(pair[0]).seat_of(None) == 0
    assert spec_of(*pair).seat_of("b") == 1
    for agent in None, "z":
        with pytest.raises(InputError):
            spec_of(*pair).seat_of(agent)


@pytest.mark.parametrize(
    ("observation", "info"), [([np.nan], {}), ([0, 0], {}), ([0], {"action_mask": [0, 0, 0]})]
)
def test_a_bad_observation_from_a_caller_is_bad_input(observation, info):
    with pytest.raises(InputError, match="demo, seat a"):
        spec_of(Box(0, 1, (1,))).encode(0, observation, info)


Colour = enum.Enum("Colour", "RED")


@pytest.mark.parametrize("key", [(0, ("a", 1)), np.int64(3), np.str_("a"), Colour.RED, b"a"])
def test_a_saved_spec_reads_a_dict_with_any_kind_of_key(key):
    spec = spec_of(spaces.Dict([(key, Discrete(2)), ("other", Discrete(3))]))
    loaded = GameSpec.from_json(json.loads(json.dumps(spec.to_json())))
    loaded.require_same_spaces(spec)
    assert loaded.encode(0, {"other": 0, key: 1}, {})[0].tolist() == [0, 1, 1, 0, 0]


class Mission(spaces.Space):
    def __init__(self):
        super().__init__(dtype=str)


@pytest.mark.parametrize("space", [Mission(), spaces.Text(40, charset="abcdefgh ")])
def test_a_sentence_is_read_by_its_words_and_their_order_and_the_user_is_told(space):
    def make():
        return Solo([], sees=spaces.Dict(task=space), show=lambda *_: ({"task": "go"}, {}))

    with pytest.warns(UserWarning, match=r"observation\['task'\] is a sentence"):
        spec = find_game(make).spec
    loaded = GameSpec.from_json(json.loads(json.dumps(spec.to_json())))

    def flags(sentence):
        return set(np.flatnonzero(loaded.encode(0, {"task": sentence}, {})[0]).tolist())

    # Stored players depend on these: CRC-32 of "a" is 0xE8B7BE43.
    assert flags("A.") == {0x43}
    assert flags("red") < flags("red ball") != flags("ball red")
