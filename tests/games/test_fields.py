from gymnasium.spaces import Dict, Discrete, Tuple

from gymleague.games.fields import build_value, field_value, fields

SPACE = Dict([("move", Discrete(2)), ("arms", Tuple([Discrete(3), Dict(grip=Discrete(4))]))])


def test_a_value_is_built_and_read_in_the_spaces_order():
    letters = iter("abc")
    value = build_value(SPACE, lambda field: (next(letters), field.n))
    assert value == {"move": ("a", 2), "arms": (("b", 3), {"grip": ("c", 4)})}
    assert [field_value(value, keys) for keys, _ in fields(SPACE)] == [("a", 2), ("b", 3), ("c", 4)]


def test_every_field_below_none_is_none():
    value = {"move": 1, "arms": None}
    assert [field_value(value, keys) for keys, _ in fields(SPACE)] == [1, None, None]
