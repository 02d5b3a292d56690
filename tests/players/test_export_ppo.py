import json

import numpy as np
import onnxruntime
import pytest
from gymnasium import spaces
from scipy.stats import ks_2samp

from gymleague.games.spec import GameSpec
from gymleague.players.export.api import export_onnx
from tests.support.action_values import action_values
from tests.support.echo_game import MIXED
from tests.support.untrained_players import ppo_player

SEEN = spaces.Box(-2, 2, (3,))


def exported(folder, actions, recipe=(), **architecture):
    spec = GameSpec.build("game", "ab", [SEEN] * 2, [actions] * 2)
    player = ppo_player(folder / "p", spec, recipe, **architecture)
    description = export_onnx(player, folder / "p.onnx")
    return player, description, onnxruntime.InferenceSession(folder / "p.onnx")


def games(player, description, session, mask_width):
    """For each move of some short games: the file's outputs, and the player's action and values."""
    rng = np.random.default_rng(0)
    for game in range(12):
        seat, member = game % 2, game // 2 % len(player.members)
        twin, memory = player.members[member][1], np.zeros((1, 4), np.float32)
        twin.reset()
        for _ in range(4):
            observation = rng.uniform(-2, 2, 3).astype(np.float32)
            mask = rng.integers(2, size=mask_width, dtype=np.int8)
            mask[-1:] = 1
            given = {"observation": observation, "action_mask": mask, "memory": memory[0]}
            given |= {"seat": np.int64(seat), "member": np.int64(member)}
            found = session.run(None, {name: given[name][None] for name in description["inputs"]})
            outputs = dict(zip(description["outputs"], found, strict=True))
            memory = outputs.get("next_memory", memory)
            seen = observation, {"action_mask": mask}, "ab"[seat]
            values = action_values(twin, *seen)
            yield outputs, twin.act(*seen), values


def test_a_mixture_with_numbered_actions_and_memory(tmp_path):
    recipe = [(0.5, "xy"), (0.5, "yy")]
    made = exported(tmp_path, spaces.MultiDiscrete([2, 3], start=[1, 0]), recipe, memory=4)
    assert list(made[1]["inputs"]) == ["observation", "action_mask", "seat", "member", "memory"]
    assert list(made[1]["outputs"]) == ["action", "q_values", "next_memory"]
    for outputs, action, values in games(*made, mask_width=6):
        np.testing.assert_array_equal(outputs["action"][0], action, strict=True)
        np.testing.assert_allclose(outputs["q_values"][0], values, atol=1e-4)


@pytest.mark.parametrize(
    ("space", "mask_width"),
    [
        (spaces.Box(np.array([[-np.inf, 0], [-1, 2]]), 2.1, dtype=np.float64), 0),
        (spaces.MultiDiscrete([3] * 12, np.int16, start=[-1] * 12), 36),
    ],
)
def test_an_action_comes_in_its_spaces_shape_and_dtype(tmp_path, space, mask_width):
    made = exported(tmp_path, space)
    assert ("action_mask" in made[1]["inputs"]) == bool(mask_width)
    assert list(made[1]["outputs"]) == ["action"]
    for outputs, action, _ in games(*made, mask_width):
        assert space.contains(outputs["action"][0])
        np.testing.assert_allclose(outputs["action"][0], action, atol=1e-5, strict=True)


def test_a_nested_action_is_rebuilt_from_the_metadata_alone(tmp_path, cli):
    spec = GameSpec.build("game", "ab", [SEEN] * 2, [MIXED] * 2)
    player = ppo_player(tmp_path / "p", spec, memory=4)
    status, printed, _ = cli("export", tmp_path / "p", "--out", file := tmp_path / "p.onnx")
    assert status == 0
    assert "3       1  tool[1]: int32 [1]" in printed
    session = onnxruntime.InferenceSession(file)
    description = json.loads(session.get_modelmeta().custom_metadata_map["gymleague"])
    for outputs, action, _ in games(player, description, session, mask_width=5):
        for field in description["action_fields"]:
            own = outputs["action"][0, field["offset"] :][: field["width"]]
            expected = action
            for key in field["keys"]:
                expected = expected[key]
            own = own.astype(field["dtype"]).reshape(field["shape"])
            np.testing.assert_allclose(own, np.asarray(expected), atol=1e-4, strict=True)


def test_a_player_that_samples_does_so_in_the_file(tmp_path):
    space = spaces.Tuple((spaces.Discrete(3), spaces.Box(-1, 1, (1,))))
    player, description, session = exported(tmp_path, space, samples=True, spread=0.2)
    observation, mask = np.float32([1, 0, -1]), np.int8([1, 0, 1])
    feed = {"observation": observation, "action_mask": mask, "seat": np.int64(0)}
    feed = {name: np.stack([value] * 4000) for name, value in feed.items()}
    (first,), (second,) = session.run(None, feed), session.run(None, feed)
    own = [player.act(observation, {"action_mask": mask}, "a") for _ in range(500)]
    assert description["samples"]
    assert (first != second).any()
    assert set(first[:, 0]) == {0, 2}
    for element, drawn in enumerate(zip(*own, strict=True)):
        assert ks_2samp(first[:, element], np.ravel(drawn)).statistic < 0.12
