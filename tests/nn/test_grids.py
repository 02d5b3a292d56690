import json

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Dict, Discrete
from torch import nn

import gymleague
from gymleague.algorithms.dqn.algorithm import DQN
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.algorithms.parts.sizing import NetworkSize, has_grids
from gymleague.games.spec import GameSpec
from gymleague.nn.grids import GridFront, small_grid_layer
from gymleague.nn.inputs import ScaledInputs
from tests.support.scripted_games import Beat, Solo


def box(*shape, dtype=np.uint8):
    return Box(0, 255, shape, dtype, seed=0)


def spec_of(space):
    return GameSpec.build("game", ["a"], [space], [Discrete(3)])


def convolved(network):
    return [layer.in_channels for layer in network.modules() if isinstance(layer, nn.Conv2d)]


@pytest.mark.parametrize(
    ("space", "channels"),
    [
        (box(10, 10, 4), [4]),
        (box(7, 7, 3), [3]),
        (box(8, 8, 111), [111]),
        (box(3, 11, 11), [3]),
        (box(12, 15, 2), [2]),
        (box(14, 8), [1]),
        (box(4, 84, 84, 3), [12, 16, 32]),
        (box(2, 3, 20, 24), [6, 16, 32]),
        (Dict(eye=box(3, 210, 160), map=box(5, 5, 2), speed=box(2)), [3, 16, 32, 2]),
        (box(3, 3, 2), []),
        (box(4, 128), []),
        (box(5, 5, dtype=np.float32), []),
    ],
)
def test_grids_get_convolutions_that_see_every_channel(space, channels):
    spec = spec_of(space)
    policy = QPolicy(spec, 0, [8], grids=True)
    assert convolved(policy) == channels
    assert convolved(QPolicy(spec, 0, [8])) == []
    rows = torch.from_numpy(spec.encode(0, space.sample(), {})[0][None])
    assert policy(rows, torch.zeros(1, dtype=torch.int64)).shape == (1, 3)


@pytest.mark.parametrize(
    ("shape", "to_planes"),
    [
        ((5, 6, 2), lambda grid: grid[None]),
        ((2, 6, 6), lambda grid: grid.transpose(1, 2, 0)[None]),
        ((3, 5, 6, 2), lambda grid: grid),
        ((3, 2, 6, 6), lambda grid: grid.transpose(0, 2, 3, 1)),
    ],
)
def test_inputs_are_each_cells_channels_from_every_frame_then_the_rest(shape, to_planes):
    space = Dict(before=Discrete(2), grid=box(*shape), later=box(1))
    spec, seen = spec_of(space), [space.sample(), space.sample()]
    row = np.concatenate([spec.encode(0, frame, {})[0] for frame in seen])
    planes = np.concatenate([one for frame in seen for one in to_planes(frame["grid"])], axis=2)
    rest = [value for frame in seen for value in (*np.eye(2)[frame["before"]], *frame["later"])]
    network = ScaledInputs(spec, 0, frames=2, grids=True)
    found = network.inputs(torch.from_numpy(row[None]), torch.zeros(1, dtype=torch.int64))
    assert found[0].tolist() == [*planes.ravel(), *rest]
    assert network.input_shape == found.shape[1:]


def test_each_channel_is_scaled_alike_in_all_cells():
    spec = spec_of(Dict(grid=box(5, 5, 3, dtype=np.float32), rest=box(1, dtype=np.float32)))
    samples = np.zeros((2, 76), np.float32)
    samples[0, :2], samples[:, 75] = (1000, -4), (10, 30)
    network = ScaledInputs(spec, 0, frames=1, grids=True)
    network.fit_inputs(samples)
    row = torch.tensor([[500.0, 2, 1] * 25 + [30]])
    found = network.inputs(row, torch.zeros(1, dtype=torch.int64))
    assert found[0].tolist() == pytest.approx([0.5, 0.5, 1] * 25 + [1])


@pytest.mark.parametrize("sides", [(5, 5), (11, 11), (12, 13), (15, 14), (6, 40)])
def test_a_filter_reaches_the_last_row_and_column(sides):
    _, size, stride, places = small_grid_layer((1, *sides))
    grid = torch.ones(1, 1, *sides, requires_grad=True)
    (total := nn.functional.avg_pool2d(grid, size, stride)).sum().backward()
    assert total.numel() == places and (grid.grad > 0).all()


@pytest.mark.parametrize("shape", [(5, 7, 3), (12, 13, 2), (6, 6, 20)])
def test_a_small_grids_layer_is_torchs_convolution(shape):
    front, grids = GridFront([shape], [False], 0), torch.rand(3, *shape)
    layer = front.towers[0]
    planes = grids.permute(0, 3, 1, 2)
    expected = nn.functional.conv2d(planes, layer.weight, layer.bias, layer.stride).relu()
    torch.testing.assert_close(front(grids.flatten(1)), expected.permute(0, 2, 3, 1).flatten(1))


def test_the_planned_size_is_the_networks():
    spec = spec_of(Dict(grid=box(13, 13, 5), rest=box(4)))
    layers = [one for one in QPolicy(spec, 0, [8], 2, grids=True).body if type(one) is nn.Linear]
    planned = NetworkSize([8], 2, grids=True).weights(spec.groups[0])
    assert planned == layers[0].weight.numel() + 8 * 3


def test_boards_of_stones_and_stored_networks_stay_dense():
    spec = spec_of(box(6, 7, 2))
    assert not has_grids(spec, [np.eye(84)])
    assert has_grids(spec, [np.ones((1, 84))])
    stored = {"hidden": [8], "frames": 1, "patterns": 0, "custom": False, "symmetries": []}
    assert convolved(DQN.load_policy(spec, 0, stored, None)) == []


class Spot(Solo):
    """Pays for naming the channel of a spot, which may be anywhere."""

    def __init__(self):
        super().__init__([Beat(terminated="a")], sees=Dict(grid=box(5, 5, 3), side=Discrete(2)))

    def reset(self, seed=None, options=None):
        *cell, self.channel = np.random.default_rng(seed).integers((5, 5, 3))
        self.seen = {"grid": np.zeros((5, 5, 3), np.uint8), "side": 0}
        self.seen["grid"][*cell, self.channel] = 200
        return self.seen, {}

    def step(self, action):
        return self.seen, float(action == self.channel), True, False, {}


def test_a_grid_game_is_learned_by_default_with_convolutions(tmp_path):
    gymleague.train(Spot, out=tmp_path / "run", moves=3000, seed=0, workers=0)
    assert json.loads((tmp_path / "run" / "run.json").read_text())["config"]["learner"]["grids"]
    player, env = gymleague.load(tmp_path / "run"), Spot()
    assert sum(env.step(player.act(*env.reset(seed)))[1] for seed in range(40)) >= 36
