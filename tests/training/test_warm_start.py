"""A warm start is right if the new policy, before it learns, does just what the old one did."""

from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete, Tuple
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

import gymleague
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.algorithms.ppo.policy import ActorCritic
from gymleague.games.spec import GameSpec
from gymleague.games.words.declarations import Declarations
from gymleague.nn.sources import NEW, Sources
from gymleague.players.network import NetworkPlayer
from gymleague.players.saved import declared_names, save_player
from gymleague.players.user_code import UserCode
from gymleague.training.run_folder import RunFolder
from gymleague.training.setup.warm_start import WarmStart
from tests.support.tiny_games import Quiz


def spec_of(sees, does=None, agents="ab"):
    does = Discrete(3) if does is None else does
    return GameSpec.build("toy", agents, [sees] * len(agents), [does] * len(agents))


def box(*shape):
    return Box(-3, 3, shape)


def own_module(shape, outputs):
    return nn.Sequential(nn.Linear(shape[0], 11), nn.Tanh(), nn.Linear(11, outputs))


def dqn(spec, seed, **shape):
    return QPolicy(spec, 0, shape.pop("hidden", [12, 9]), seed=seed, **shape)


def ppo(spec, seed, **shape):
    return ActorCritic(spec, 0, [12, 9], seed=seed, samples=shape.pop("samples", True), **shape)


def warmed(tmp_path, make, before, after, names=(None, None), **shape):
    """A player with random weights and scales, a new one that starts from it, and what is said."""
    old, new, rng = make(before, 0, **shape), make(after, 1, **shape), torch.Generator()
    for name, tensor in old.state_dict().items():
        if before.groups[0].image and name in ("gain", "shift"):
            continue  # An image that becomes a field is scaled from random play again.
        if name.endswith(("gain", "variance")):
            tensor.uniform_(0.5, 1.5, generator=rng)
        elif name != "value_unit":
            tensor.normal_(0, 0.15, generator=rng)
    old.load_state_dict(old.state_dict())
    was, game = (
        SimpleNamespace(spec=spec, declared=Declarations(action_names=[own] * len(spec.agents)))
        for spec, own in zip((before, after), names, strict=True)
    )
    file = tmp_path / "old"
    save_player(file, before, make.__name__, {"x": [old]}, action_names=declared_names(was))
    warm = WarmStart(file, game, None, UserCode(shape.get("module"), None, None))
    if make is dqn and before.groups[0].image and after.groups[0].grids:
        new = make(after, 1, grids=True)
    warm.give([new])
    return NetworkPlayer(before, [old.eval()]), NetworkPlayer(after, [new.eval()]), warm.kept


def scores(player, observation, agent):
    turn = player.turn_for(observation, {}, agent)
    advice = player.advice(turn)
    player.choose(turn)  # So that frames and memory move on.
    return advice.q_values[0] if advice.logits is None else advice.logits[0] - advice.logits[0, 0]


CHANGES = {
    "longer": (box(4), box(6), lambda seen: seen[:4], {}),
    "frames": (box(2, 3), box(3, 4), lambda seen: seen[:2, :3], {"frames": 3}),
    "field between": (
        Dict(a=box(2), z=Discrete(3)),
        Dict(a=box(2), m=box(5), z=Discrete(3)),
        lambda seen: {"a": seen["a"], "z": seen["z"]},
        {},
    ),
    "wrapped": (box(4), Dict(extra=box(1), seen=box(4)), lambda seen: seen["seen"], {}),
    "plane of a grid": (box(6, 6, 2), box(6, 6, 3), lambda seen: seen[..., :2], {"grids": True}),
    "planes first": (box(2, 6, 6), box(4, 6, 6), lambda seen: seen[:2], {"grids": True}),
    "larger grid": (box(6, 6, 2), box(7, 8, 2), lambda seen: seen[:6, :6], {"grids": True}),
    "second grid": (
        Dict(map=box(6, 6, 2), time=box(1)),
        Dict(fog=box(5, 5, 1), map=box(6, 6, 2), time=box(2)),
        lambda seen: {"map": seen["map"], "time": seen["time"][:1]},
        {"grids": True, "frames": 2},
    ),
    "plane of an image": (box(16, 16, 1), box(16, 16, 3), lambda s: s[..., :1], {"frames": 2}),
    "own module": (box(4), box(6), lambda seen: seen[:4], {"module": own_module}),
}


@pytest.mark.parametrize("make", [dqn, ppo])
@pytest.mark.parametrize("change", CHANGES)
def test_what_was_added_changes_nothing_yet(tmp_path, make, change):
    sees, sees_now, as_before, shape = CHANGES[change]
    old, new, _ = warmed(tmp_path, make, spec_of(sees), spec_of(sees_now, Discrete(5)), **shape)
    sees_now.seed(0)
    for agent in "abab":
        seen = sees_now.sample()
        expected, found = scores(old, as_before(seen), agent), scores(new, seen, agent)
        assert np.ptp(expected) > 1e-3
        np.testing.assert_allclose(found[:3], expected, atol=2e-5)
        np.testing.assert_allclose(found[3:], expected.mean(), atol=2e-5)


@pytest.mark.parametrize("make", [dqn, ppo])
@pytest.mark.parametrize("shape", [{}, {"module": own_module}], ids=["built in", "own"])
@pytest.mark.parametrize(
    ("names", "places"),
    [
        ("defend wait attack flee", [1, 2, 3]),
        ("attack wait flee", [1, 0, 2]),
        ("wait strike flee", [0, 1, 2]),
    ],
)
def test_actions_are_paired_by_name(tmp_path, make, shape, names, places):
    both = ["wait", "attack", "flee"], names.split()
    specs = [spec_of(box(3), Discrete(len(own)), "a") for own in both]
    old, new, said = warmed(tmp_path, make, *specs, both, **shape)
    seen = np.float32([1, -2, 0.5])
    expected, found = scores(old, seen, "a"), scores(new, seen, "a")[places]
    np.testing.assert_allclose(found - found[0], expected - expected[0], atol=2e-5)
    assert said[1:] == ["It is a guess that strike is what attack was."] * ("strike" in names)


def test_a_hidden_layer_as_wide_as_the_outputs_is_not_reordered(tmp_path):
    spec, names = spec_of(box(4), agents="a"), (list("xyz"), list("zxy"))
    old, new, _ = warmed(tmp_path, dqn, spec, spec, names, hidden=[4, 4])
    seen = np.float32([1, -2, 0.5, 3])
    np.testing.assert_allclose(scores(new, seen, "a"), scores(old, seen, "a")[[2, 0, 1]], atol=2e-5)


def test_the_values_of_other_sides_stay_behind_the_new_actions(tmp_path):
    before, after = (spec_of(box(4), Discrete(count), "abc") for count in (3, 5))
    players = warmed(tmp_path, dqn, before, after, sides=[[0], [1], [2]])[:2]
    old, new = (one.advice(one.turn_for(np.float32([1, 2, 0, -1]), {}, "b")) for one in players)
    assert np.ptp(old.offsets) > 1e-3
    np.testing.assert_allclose(new.offsets, old.offsets, atol=2e-5)
    np.testing.assert_allclose(new.q_values[:, :3], old.q_values, atol=2e-5)


@pytest.mark.parametrize("hidden", [[], [12]])
def test_a_board_keeps_its_patterns_beside_new_planes_and_moves(tmp_path, hidden):
    before = spec_of(Box(0, 1, (6, 7, 2), np.int8), Discrete(7))
    after = spec_of(Dict(clock=box(2), observation=Box(0, 1, (6, 7, 3), np.int8)), Discrete(14))
    old, new, _ = warmed(tmp_path, dqn, before, after, patterns=8, hidden=hidden)
    cells = np.random.default_rng(0).integers(4, size=(6, 7, 1))
    board = (cells == np.arange(3)).astype(np.int8)
    found = scores(new, {"clock": np.float32([1, 2]), "observation": board}, "b")
    np.testing.assert_allclose(found[:7], scores(old, board[..., :2], "b"), atol=2e-5)


def test_an_image_keeps_its_convolutions_as_a_field(tmp_path):
    before, sees = spec_of(box(16, 16, 3), agents="a"), Dict(ammo=box(1), screen=box(16, 16, 3))
    old, new, _ = warmed(tmp_path, dqn, before, spec_of(sees, agents="a"))
    seen = sees.sample()
    np.testing.assert_allclose(scores(new, seen, "a"), scores(old, seen["screen"], "a"), atol=2e-5)


def test_memory_seats_and_mixed_actions_carry_over(tmp_path):
    before = spec_of(box(3), Dict(move=box(2), tool=Discrete(2)), "ab")
    after = spec_of(box(4), Dict(duck=Discrete(2), move=box(3), tool=Discrete(2)), "cab")
    old, new, said = warmed(tmp_path, ppo, before, after, memory=5, samples=False)
    for seen in np.random.default_rng(0).normal(size=(6, 4)).astype(np.float32):
        was, now = old.act(seen[:3], agent="b"), new.act(seen, agent="b")
        np.testing.assert_allclose(now["move"][:2], was["move"], atol=1e-5)
        assert now["tool"] == was["tool"]
    assert said[0].endswith(
        "for 3 observed values (1 new) and 2 options (2 new) and 2 continuous actions (1 new)."
    )
    assert "observation, which went from [3] to [4], changed only at its end" in said[1]


def sources_of(old, new):
    return Sources.between(new.groups[0], old.groups[0], np.arange(2))


def test_values_and_combinations_are_paired_by_what_they_stand_for():
    old = spec_of(MultiDiscrete([2, 2]), Tuple([Discrete(2), Discrete(2, start=1)]))
    new = spec_of(MultiDiscrete([3, 2]), Tuple([Discrete(2), Discrete(3), Discrete(2)]))
    found = sources_of(old, new)
    assert found.values.tolist() == [0, 1, NEW, 2, 3]
    joint = [action.source for action in found.actions]
    assert joint == [NEW, NEW, 0, 0, 1, 1, NEW, NEW, 2, 2, 3, 3]


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(1, 5)), min_size=1, max_size=3))
def test_an_element_keeps_its_index_as_an_array_grows_or_shrinks(sides):
    before, after = zip(*sides, strict=True)
    found = sources_of(spec_of(box(*before)), spec_of(box(*after))).values
    olds = list(np.ndindex(before))
    assert found.tolist() == [olds.index(at) if at in olds else NEW for at in np.ndindex(after)]


class LongerQuiz(Quiz):
    action_space = Discrete(5, start=-2)

    def __init__(self, stake=1.0):
        space = Dict(hint=Discrete(2), question=Discrete(3, start=2))
        super().__init__(space, lambda question: {"hint": 1, "question": question + 2}, stake)


@pytest.mark.parametrize("algorithm", ["dqn", "ppo"])
def test_a_run_starts_from_a_players_weights_and_leaves_it_alone(tmp_path, algorithm):
    old, settings = tmp_path / "old", {"learner.hidden": [24]}
    gymleague.train(Quiz, old, moves=1200, seed=0, algorithm=algorithm, settings=settings)
    files = {file: file.read_bytes() for file in old.rglob("*") if file.is_file()}
    new = gymleague.train(lambda: Quiz(stake=2), tmp_path / "new", moves=1, start_from=old)
    assert new.algorithm == algorithm
    assert gymleague.load(new.run).weights_checksum() == gymleague.load(old).weights_checksum()

    longer = gymleague.train(LongerQuiz, tmp_path / "longer", moves=1, start_from=old).run
    answers = [gymleague.load(longer).act({"hint": 1, "question": q}) for q in (2, 3, 4)]
    assert answers == [-1, 0, 1]
    assert gymleague.resume(longer, moves=50, game=LongerQuiz).moves > 50

    for game, options, message in [
        (lambda: gymnasium.make("CartPole-v1"), {}, "no observed value is the same"),
        (Quiz, {"settings": {"learner.hidden": [9]}}, r"learner.hidden=\[24]"),
        (Quiz, {"algorithm": "ppo" if algorithm == "dqn" else "dqn"}, "was trained by"),
        (Quiz, {"network": own_module}, "has a built-in network"),
        (Quiz, {"start_from": "random"}, "random has no network"),
    ]:
        with pytest.raises(gymleague.InputError, match=message):
            gymleague.train(game, tmp_path / "refused", moves=1, **{"start_from": old} | options)
    assert not (tmp_path / "refused").exists()
    assert files == {file: file.read_bytes() for file in old.rglob("*") if file.is_file()}


def test_the_command_says_what_it_kept_and_takes_a_far_other_scale_of_rewards(cli, tmp_path):
    old, game = tmp_path / "old", "tests.training.test_warm_start:LongerQuiz"
    gymleague.train(Quiz, old, moves=300, seed=0)
    for stake, factor in [(2, 1), (100, 100)]:
        flags = ["--game-arg", f"stake={stake}", "--out", new := tmp_path / str(stake)]
        status, printed, _ = cli("train", game, "--from", old, "--moves", 1, *flags)
        assert status == 0 and f"Kept from {old}: " in printed
        assert "for 3 observed values (2 new) and 3 actions (2 new)." in printed
        scales = [RunFolder(run).record().value_scale for run in (new, old)]
        assert scales[0] / scales[1] == pytest.approx(factor, rel=0.5)


def test_a_board_network_goes_on_to_a_larger_board(tmp_path):
    game, old, larger = (
        "openspiel:breakthrough(rows={0},columns={0})",
        *map(tmp_path.joinpath, "ab"),
    )
    gymleague.train(game.format(5), old, moves=300, seed=0, settings={"learner.channels": 8})
    training = gymleague.Training(game.format(6), larger, moves=1, start_from=old)
    training.finish()
    was, now = (gymleague.load(run).members[0][1].policies[0].body for run in (old, larger))
    before, after = was.state_dict(), now.state_dict()
    biases = before.pop("tower.cell_bias"), after.pop("tower.cell_bias")
    assert biases[0].any() and torch.equal(biases[1].view(6, 6, 8)[:5, :5].flatten(), biases[0])
    torch.testing.assert_close(after, before, rtol=0, atol=0)
    assert "75 observed values (33 new)" in training.warm_start_notes[0]
    with pytest.raises(gymleague.InputError, match="shows no board"):
        gymleague.train(Quiz, tmp_path / "refused", moves=1, start_from=old)


@pytest.mark.parametrize("sample", ["v1/runs/board", "v2-final/runs/board"])
def test_a_released_player_keeps_its_kind_of_network(tmp_path, sample):
    old = Path(__file__).parents[1] / "samples" / sample
    record = RunFolder(old).record()
    gymleague.train(record.source, tmp_path, moves=1, start_from=old, game_args=record.game_args)
    was, now = (gymleague.load(run).members[0][1].policies[0].body for run in (old, tmp_path))
    torch.testing.assert_close(now.state_dict(), was.state_dict(), rtol=0, atol=0)
