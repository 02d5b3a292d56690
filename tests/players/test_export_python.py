import random
import runpy
from collections import Counter

import numpy as np
import pytest
import torch
from gymnasium import spaces
from scipy.stats import ks_2samp
from torch import nn

from agents.residual_network import ResidualNetwork
from gymleague import export_python, find_game, load, train
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.errors import InputError
from gymleague.games.inspection.survey import random_actions
from gymleague.games.spec import GameSpec
from gymleague.players.export.runtime import layers
from gymleague.players.export.runtime.bot import flat_mask
from gymleague.players.export.script import _form
from gymleague.players.export.translation import translate
from gymleague.players.mixture import Mixture
from gymleague.players.network import NetworkPlayer
from gymleague.players.weakened import Weakened
from tests.players.test_export import NESTED, PairOfThree, saved
from tests.support.echo_game import MIXED
from tests.support.untrained_players import ppo_player

SEEN = spaces.Box(-2, 2, (3,))


def exported(player, folder, **options):
    export_python(player, folder / "bot.py", **options)
    return runpy.run_path(str(folder / "bot.py"))


def some_mask(group, rng):
    mask = rng.integers(2, size=group.actions.mask_width, dtype=np.int8)
    mask[-1] = 1
    return mask


def assert_same(found, expected):
    assert type(found) is type(expected)
    if isinstance(expected, dict | tuple):
        assert len(found) == len(expected)
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            assert_same(found[key], expected[key])
    else:
        np.testing.assert_allclose(found, expected, atol=1e-4, strict=True)


def assert_plays_alike(player, bot, mask=some_mask):
    """Play games of made-up observations, in which the seats take turns."""
    rng, spec, drawn, actions = np.random.default_rng(0), player.spec, set(), set()
    for game in range(20):
        random.seed(game)
        bot["BOT"].reset()
        drawn.add(member := [one for _, one in bot["BOT"].members].index([*bot["BOT"].drawn]))
        (twin := player.members[member][1]).reset()
        for seat in (0, 1) * 3:
            group = spec.groups[spec.group_of[seat]]
            group.observation_space.seed(int(rng.integers(2**31)))
            seen = group.observation_space.sample(), {"action_mask": mask(group, rng)}, "ab"[seat]
            assert_same(bot["act"](*seen), action := twin.act(*seen))
            actions.add(repr(action))
    assert len(actions) > 2 and len(drawn) == len(player.members)


def test_a_mixture_of_images_and_nested_observations_with_frames(tmp_path):
    words = spaces.Text(20, charset="aB ")
    nested = spaces.Dict(
        m=NESTED, t=spaces.Tuple((spaces.MultiDiscrete([2, 3], start=[1, -1]), words))
    )
    observed = [spaces.Box(0, 255, (3, 16, 20), np.uint8), nested]
    actions = [spaces.Discrete(5, start=-1), spaces.MultiDiscrete([2, 3])]
    player = saved(tmp_path / "p", observed, actions, [(0.3, "xy"), (0.7, "yy")], frames=2)
    bot = exported(player, tmp_path)
    assert_plays_alike(player, bot)
    assert len(bot["BOT"].graphs) == 2
    drawn = Counter(bot["reset"]() or tuple(bot["BOT"].drawn) for _ in range(1000))
    assert min(drawn.values()) == pytest.approx(300, abs=50)
    with pytest.raises(ValueError, match="whose turn"):
        bot["act"](observed[0].sample())
    with pytest.raises(ValueError, match=r"shape \(16, 20, 3\), not"):
        bot["act"](np.zeros((16, 20, 3)), {}, "a")


def test_an_average_of_snapshots_that_convolve_a_grid(tmp_path):
    spec = GameSpec.build(
        "game", "ab", [spaces.Box(0, 3, (5, 6, 3), np.int8)] * 2, [spaces.Discrete(6)] * 2
    )
    policies = [QPolicy(spec, 0, [16], seed=n, grids=True).perturbed(n + 1, 0.1) for n in range(3)]
    player = Mixture(spec, [(1 / 3, NetworkPlayer(spec, [policy])) for policy in policies])
    assert policies[0].grids
    assert_plays_alike(player, exported(player, tmp_path))


@pytest.mark.parametrize(
    "space",
    [MIXED, spaces.Box(np.array([[-np.inf, 0], [-1, 2]]), 2.1, dtype=np.float64)],
    ids=["mixed", "continuous"],
)
def test_ppo_with_memory(tmp_path, space):
    spec = GameSpec.build("game", "ab", [SEEN] * 2, [space] * 2)
    player = ppo_player(tmp_path / "p", spec, [(0.5, "xy"), (0.5, "yy")], memory=4)
    assert_plays_alike(player, exported(player, tmp_path))


PARTS = spaces.Dict(a=spaces.Discrete(3), b=spaces.MultiBinary(2))


@pytest.mark.parametrize(
    ("space", "mask"),
    [
        (PARTS, {"a": np.int8([0, 1, 1]), "b": np.int8([2, 0])}),
        (PARTS, {"a": None, "b": np.int8([1, 2])}),
        (PARTS, [1, 0, 1, 1, 1, 0, 1]),
        (PARTS, np.arange(12) % 3),
        (spaces.MultiDiscrete([2, 3]), (np.int8([1, 1]), np.int8([0, 1, 1]))),
        (spaces.MultiDiscrete([2, 3]), np.int8([[1, 1, 1], [0, 1, 0]])),
        (spaces.MultiDiscrete([2, 4, 3]), np.int8([[1, 1, 0, 0], [0, 1, 0, 1], [1, 0, 1, 0]])),
        (spaces.Tuple([spaces.Discrete(2), spaces.Discrete(3)]), (np.int8([0, 1]), None)),
        (spaces.Discrete(6), np.int8([[1, 0, 1], [0, 1, 0]])),
    ],
)
def test_a_mask_is_read_in_each_form_that_gymleague_takes(space, mask):
    spec = GameSpec.build("game", "a", [SEEN], [space])
    form = _form(spec.groups[0], QPolicy(spec, 0, []))
    expected = spec.encode(0, np.zeros(3), {"action_mask": mask})[1]
    np.testing.assert_array_equal(flat_mask(form, mask), expected)


@pytest.mark.parametrize("scored", [True, False])
def test_a_level_of_a_player_that_samples_draws_as_the_original_does(tmp_path, scored):
    both = spaces.Tuple((spaces.Discrete(3), spaces.Box(-1, 1, (1,))))
    spec = GameSpec.build("game", "ab", [SEEN] * 2, [spaces.Discrete(3) if scored else both] * 2)
    (full,) = ppo_player(tmp_path / "p", spec, samples=True, spread=0.3).policies
    level = NetworkPlayer(spec, [Weakened(full, spec.groups[0], 0.2)], seed=0)
    bot, seen = exported(level, tmp_path), (np.float32([1, 0, -1]), {"action_mask": [1, 0, 1]}, "a")
    random.seed(0)
    found, own = (
        [np.hstack([*np.atleast_1d(np.array(act(*seen), object))]) for _ in range(600)]
        for act in (bot["act"], level.act)
    )
    assert {row[0] for row in found} == {0, 2}
    assert not bot["deterministic"] and "reset" not in bot
    for first, second in zip(np.transpose(found), np.transpose(own), strict=True):
        assert ks_2samp(first, second, method="asymp").statistic < 0.1


def decisions(game, count):
    """Yield the arguments of `act` in random play."""
    rng = np.random.default_rng(0)
    with game.open(1) as games:
        for step in range(count):
            if not games.acting.any():
                games.reset(np.array([0]), np.array([step]))
            seat = int(games.acting[0].argmax())
            yield *games.view(0, seat), game.spec.agents[seat]
            games.step(random_actions(games, rng.random(games.acting.shape)))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("openspiel:breakthrough(rows=6,columns=6)", {"settings": {"learner.channels": 8}}),
        (PairOfThree, {"settings": {"learner.channels": 8, "learner.zero_sum_targets": True}}),
        ("tictactoe", {"network": ResidualNetwork}),
    ],
)
def test_board_networks_pick_the_same_moves(tmp_path, name, options):
    run = train(name, tmp_path / "run", moves=300, seed=0, **options).run
    network = {"network": options.get("network")}
    player = load(run, **network).members[0][1]
    bot, turns = exported(player, tmp_path, **network), list(decisions(find_game(name), 60))
    actions = [player.act(*turn) for turn in turns]
    assert len(set(actions)) > 3 and [bot["act"](*turn) for turn in turns] == actions


class Layers(nn.Module):
    def __init__(self, *parts):
        super().__init__()
        self.parts = nn.Sequential(*parts)

    def forward(self, images):
        return {"action": self.parts(images)}


def test_a_translation_computes_as_torch_does_for_any_batch():
    torch.manual_seed(0)
    first = nn.Conv2d(4, 6, (3, 2), (2, 1), (1, 2), (1, 2), groups=2, bias=False)
    module = Layers(first, nn.BatchNorm2d(6), nn.SiLU(), nn.Flatten(), nn.LayerNorm(162), nn.Tanh())
    for tensor in module.eval().state_dict().values():
        tensor.copy_(0.5 + torch.rand(tensor.shape))
    source, weights = translate(module, {"images": torch.zeros(2, 4, 6, 7)}, ("action",))
    exec(source, scope := dict(vars(layers)))
    for images in torch.randn(1, 4, 6, 7), torch.randn(5, 4, 6, 7):
        found = scope["graph"]({k: v.numpy(force=True) for k, v in weights.items()}, images.numpy())
        expected = module(images)["action"].numpy(force=True)
        np.testing.assert_allclose(found["action"], expected, atol=1e-5, strict=True)


def test_an_unknown_operation_is_refused_by_its_name():
    with pytest.raises(InputError, match=r"uses aten\.gelu.*export it as \.onnx"):
        translate(Layers(nn.GELU()), {"images": torch.zeros(2, 3)}, ("action",))
