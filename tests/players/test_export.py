import json
import re
import zlib
from functools import partial, reduce
from operator import getitem

import numpy as np
import onnx
import onnxruntime
import pytest
import typer
from gymnasium import spaces
from pettingzoo import AECEnv
from typer.testing import CliRunner

from gymleague import find_game, train
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.cli.export import export
from gymleague.errors import InputError
from gymleague.games.inspection.survey import random_actions
from gymleague.games.spec import GameSpec
from gymleague.players.export.api import export_onnx
from gymleague.players.lookup import load
from gymleague.players.random import RandomPlayer
from gymleague.players.saved import save_player
from tests.support.action_values import action_values

BOARD = spaces.Box(0, 1, (6, 7, 2), np.int8)
NESTED = spaces.Dict(a=spaces.Discrete(3), b=spaces.Box(2000, 3000, (2,)))


def saved(path, observed, actions, recipe=(), frames=1, symmetric=False):
    """A player with untrained networks, whose inputs and values are scaled."""
    spec = GameSpec.build("game", "ab", observed, actions, symmetric=symmetric)
    snapshots = {}
    for seed, name in enumerate("xy" if recipe else "x"):
        snapshots[name] = []
        for index, group in enumerate(spec.groups):
            group.observation_space.seed(seed)
            samples = [group.observation_space.sample() for _ in range(20)]
            network = QPolicy(spec, index, [16], frames, seed=seed)
            network.fit_inputs(np.array([spec.encode(group.seats[0], s, {})[0] for s in samples]))
            network.value_unit.fill_(100 + seed)
            snapshots[name].append(network)
    save_player(path, spec, "dqn", snapshots, recipe)
    return load(path)


def assert_plays_alike(player, file, seats, convert=lambda observation: observation):
    session, rng = onnxruntime.InferenceSession(file), np.random.default_rng(0)
    group = player.spec.groups[player.spec.group_of[seats[0]]]
    rows, actions, values = [], [], []
    for _ in range(33):
        seat, member = rng.choice(seats), rng.integers(len(player.members))
        greedy, frames = player.members[member][1], []
        greedy.reset()
        for _ in range(greedy.policies[0].frames):
            frames.append(convert(observation := group.observation_space.sample()))
            mask = rng.permutation(np.arange(group.actions.count) < 3).astype(np.int8)
            seen = (observation, {"action_mask": mask}, "ab"[seat])
            value, action = action_values(greedy, *seen), greedy.act(*seen)
        stack = np.array(frames if greedy.policies[0].frames > 1 else frames[0])
        rows.append({"observation": stack, "action_mask": mask, "seat": seat, "member": member})
        actions.append(action)
        values.append(value)
    names = [one.name for one in session.get_inputs()]
    feed = {name: np.array([row[name] for row in rows]) for name in names}
    found = session.run(["action", "q_values"], feed)
    np.testing.assert_array_equal(found[0], actions)
    np.testing.assert_allclose(found[1], values, atol=1e-3)
    assert len(session.run(None, {name: feed[name][:1] for name in names})[0]) == 1
    return names, json.loads(session.get_modelmeta().custom_metadata_map["gymleague"])


def test_the_command_writes_a_file_that_plays_as_the_player_does(tmp_path):
    player = saved(tmp_path / "p", [BOARD] * 2, [spaces.Discrete(7)] * 2, symmetric=True)
    (app := typer.Typer()).command()(export)
    arguments = [str(tmp_path / "p"), "--out", str(file := tmp_path / "p.onnx"), "--json"]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert json.loads(result.stdout)["inputs"]["observation"] == "int8 [batch, 6, 7, 2]"
    assert assert_plays_alike(player, file, [0, 1])[0] == ["observation", "action_mask"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["p", "p.onnx"]


def test_a_mixture_that_differs_by_seat(tmp_path):
    both = [spaces.Discrete(5, start=2)] * 2, [spaces.Discrete(4, start=-1)] * 2
    player = saved(tmp_path / "p", *both, recipe=[(0.25, "xy"), (0.75, "yy")])
    export_onnx(player, file := tmp_path / "p.onnx")
    names, description = assert_plays_alike(player, file, [0, 1])
    assert (names[2:], description["member_weights"]) == (["seat", "member"], [0.25, 0.75])


def test_each_group_of_seats_with_stacked_frames(tmp_path):
    observed = [spaces.Box(0, 255, (3, 16, 20), np.uint8), NESTED]
    actions = [spaces.Discrete(5), spaces.MultiDiscrete([2, 3])]
    player, file = saved(tmp_path / "p", observed, actions, frames=2), tmp_path / "p.onnx"
    with pytest.raises(InputError, match="--agent: a, b"):
        export_onnx(player, file)
    export_onnx(player, file, "a")
    assert_plays_alike(player, file, [0])
    export_onnx(player, file, "b")
    assert_plays_alike(player, file, [1], lambda o: np.float32(spaces.flatten(NESTED, o)))


def test_what_cannot_be_exported_is_refused(tmp_path):
    player = saved(tmp_path / "p", [BOARD] * 2, [spaces.Discrete(7)] * 2)
    with pytest.raises(InputError, match="only trained players"):
        export_onnx(RandomPlayer(player.spec), tmp_path / "p.onnx")
    with pytest.raises(InputError, match="folder that exists"):
        export_onnx(player, tmp_path / "absent" / "p.onnx")
    with pytest.raises(InputError, match="has no network"):
        export("alphabeta:4", tmp_path / "p.onnx")


def row_from(fields, observation):
    """As a user would write it, from the metadata."""
    parts = []
    for field in fields:
        value = np.asarray(reduce(getitem, field["keys"], observation))
        assert sum(map(len, parts)) == field["offset"]
        if hot := field.get("one_hot"):
            each = zip(value.ravel(), hot["starts"], hot["sizes"], strict=True)
            parts += [np.arange(start, start + size) == one for one, start, size in each]
        elif "word_flags" in field:
            words = re.findall(r"\w+", value.item().casefold())
            terms = words + [" ".join(words[at : at + 2]) for at in range(len(words) - 1)]
            places = [zlib.crc32(term.encode()) % field["width"] for term in terms]
            parts.append(np.isin(np.arange(field["width"]), places))
        else:
            parts.append(value.transpose(field["axes"]).ravel())
    return np.concatenate(parts, dtype=np.float32)


def test_a_nested_observation_is_laid_out_as_the_metadata_says(tmp_path, cli):
    picture = spaces.Box(0, 255, (2, 16, 17), np.uint8)
    pair = spaces.Tuple((spaces.MultiDiscrete([2, 3], start=[1, -1]), picture))
    fields = {"z": spaces.Discrete(3, start=2), "zz": spaces.Text(20, charset="aB ")}
    space = spaces.Dict(fields | {"m": NESTED, "a": pair})
    player = saved(tmp_path / "p", [space] * 2, [spaces.Discrete(7)] * 2)
    _, printed, _ = cli("export", tmp_path / "p", "--out", file := tmp_path / "p.onnx")
    assert "554       3  z: one-hot of 2 to 4" in printed
    fields = json.loads(onnx.load(file).metadata_props[0].value)["observation_fields"]
    assert [field["name"] for field in fields] == ["a[0]", "a[1]", "m.a", "m.b", "z", "zz"]
    assert_plays_alike(player, file, [0, 1], partial(row_from, fields))


def test_only_a_file_of_ours_is_replaced(tmp_path):
    player = saved(tmp_path / "p", [NESTED] * 2, [spaces.Discrete(3)] * 2)
    (file := tmp_path / "p.onnx").write_text("a model to compare with gymleague")
    with pytest.raises(InputError, match="is not gymleague's"):
        export_onnx(player, file)
    assert file.read_text() == "a model to compare with gymleague"
    file.write_text("")
    assert export_onnx(player, file) == export_onnx(player, file)


class PairOfThree(AECEnv):
    """Three players put stones on a board, and the first with two side by side wins."""

    metadata, possible_agents = {"teams": "apart", "perfect_information": True}, list("abc")

    def observation_space(self, agent):
        board, mask = (spaces.Box(0, 1, shape, np.int8) for shape in [(4, 4, 3), (16,)])
        return spaces.Dict(observation=board, action_mask=mask)

    def action_space(self, agent):
        return spaces.Discrete(16)

    def reset(self, seed=None, options=None):
        self.agents, self.agent_selection, self.board = list("abc"), "a", np.zeros((4, 4, 3), "i1")
        self.rewards, self._cumulative_rewards, self.terminations, self.truncations = (
            dict.fromkeys("abc", zero) for zero in (0, 0, False, False)
        )
        self.infos = {agent: {} for agent in "abc"}

    def observe(self, agent):
        return {"observation": self.board.copy(), "action_mask": 1 - self.board.max(2).ravel()}

    def step(self, action):
        if self.terminations[mover := self.agent_selection]:
            return self._was_dead_step(action)
        own = self.board[:, :, (seat := "abc".index(mover))]
        own[divmod(action, 4)] = 1
        won = int((own[:, 1:] & own[:, :-1]).any())
        self.rewards = {agent: won * (2 if agent == mover else -1) for agent in "abc"}
        self.terminations = dict.fromkeys("abc", bool(won or self.board.sum() == 16))
        self.agent_selection = "abc"[(seat + 1) % 3]
        return self._accumulate_rewards()


@pytest.mark.parametrize(
    ("name", "tower"),
    [
        ("openspiel:breakthrough(rows=6,columns=6)", True),
        (PairOfThree, True),
        (PairOfThree, False),
    ],
)
def test_board_networks_and_those_of_three_sides_pick_the_same_moves(tmp_path, name, tower):
    settings = {"learner.channels": 8 * tower, "learner.zero_sum_targets": True}
    player = load(train(name, tmp_path / "run", moves=300, seed=0, settings=settings).run)
    ((_, greedy),), seats = player.members, len(player.spec.agents)
    assert (greedy.policies[0].layout is not None) == tower
    assert greedy.policies[0].other_sides == (2 if seats == 3 else 0)
    export_onnx(player, file := tmp_path / "p.onnx")
    rows, actions, rng = [], [], np.random.default_rng(0)
    with find_game(name).open(1) as games:
        for step in range(40):
            if not games.acting.any():
                games.reset(np.array([0]), np.array([step]))
            seen, info = games.view(0, seat := int(games.acting[0].argmax()))
            rows.append(seen | {"seat": seat})
            actions.append(player.act(seen, info, player.spec.agents[seat]))
            games.step(random_actions(games, rng.random(games.acting.shape)))
    session = onnxruntime.InferenceSession(file)
    feed = {one.name: np.array([row[one.name] for row in rows]) for one in session.get_inputs()}
    assert len(set(actions)) > 3 and session.run(["action"], feed)[0].tolist() == actions
    assert session.run(["action"], {key: one[:1] for key, one in feed.items()})[0] == actions[0]


def test_a_player_may_be_named_by_its_file(tmp_path, root):
    export_onnx(root / "tests/samples/player.safetensors", file := tmp_path / "p.onnx")
    onnx.checker.check_model(file)
