"""The line-pattern layer, against lookups done by hand and against torch's own gradient."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import gymleague
from gymleague.nn.pattern_sharing import SharedSteps
from gymleague.nn.patterns import DIRECTIONS, LinePatterns, is_board
from gymleague.training.run_folder import RunFolder
from tests.support.action_values import action_values


def boards_of(rows, columns, count, seed):
    owners = np.random.default_rng(seed).integers(3, size=(count, rows, columns))
    return owners, torch.from_numpy(np.stack([owners == 1, owners == 2], axis=3).astype(np.int8))


def test_two_lines_share_a_pattern_exactly_when_they_read_alike():
    owners, boards = boards_of(5, 8, 300, seed=0)
    numbers = LinePatterns(5, 8, 8, 0)._by_kernel(boards.flatten(1))[0].reshape(300, 5, 8, 4)
    padded = np.pad(owners, ((0, 0), (3, 3), (3, 3)), constant_values=9)
    pairs = set()
    for (board, row, column, way), number in np.ndenumerate(numbers):
        down, right = DIRECTIONS[way]
        line = [padded[board, row + 3 + k * down, column + 3 + k * right] for k in range(-3, 4)]
        pairs.add(((way, *line), number))
    assert len(pairs) == len({line for line, _ in pairs}) == len({number for _, number in pairs})


@given(st.integers(1, 9), st.integers(1, 9), st.sampled_from([8, 24]), st.integers(0, 2))
def test_the_kernels_agree_with_torch_in_values_and_gradient(rows, columns, features, kind):
    layer = LinePatterns(rows, columns, features, [0, columns, rows * columns][kind])
    generator = torch.Generator().manual_seed(rows)
    layer.table.data.normal_(generator=generator)
    boards = boards_of(rows, columns, 5, seed=columns)[1].flatten(1)
    boards[0] = 1  # Not a board at all, which must still stay inside the table.
    quick, plain = layer(boards), layer.by_tensors(boards)
    pulls = [torch.randn(output.shape, generator=generator) for output in plain]
    torch.testing.assert_close(quick, plain)
    torch.testing.assert_close(
        *(torch.autograd.grad(o, layer.table, pulls) for o in (quick, plain))
    )


def test_a_patterns_stones_are_those_on_its_line():
    owners, boards = boards_of(5, 8, 20, seed=1)
    layer = LinePatterns(5, 8, 8, 0)
    numbers, stones = layer._by_kernel(boards.flatten(1))[0].reshape(20, 5, 8, 4), layer.stones()
    padded = np.pad(owners, ((0, 0), (3, 3), (3, 3)))
    for (board, row, column, way), number in np.ndenumerate(numbers):
        down, right = DIRECTIONS[way]
        line = [padded[board, row + 3 + k * down, column + 3 + k * right] for k in range(-3, 4)]
        held = [14 * way + 2 * place + owner - 1 for place, owner in enumerate(line) if owner]
        assert stones[number].nonzero()[0].tolist() == [*held, 56]


def test_shared_steps_train_the_table_as_a_sum_with_a_weight_for_each_stone():
    layer = LinePatterns(3, 5, 8, 0)
    shared, stones = SharedSteps(layer), torch.from_numpy(layer.stones()).float()
    ours = torch.optim.SGD([layer.table, shared.change], lr=1e-4, momentum=0.9)
    shared.attach(ours)
    own, weights = layer.table.detach().clone(), torch.zeros(stones.shape[1], 8)
    twin = torch.optim.SGD([own.requires_grad_(), weights.requires_grad_()], lr=1e-4, momentum=0.9)
    goals = torch.randn(5, len(own), generator=torch.Generator().manual_seed(0))
    for goal in goals:
        for optimizer, table in ((ours, layer.table), (twin, own + (stones @ weights).flatten())):
            (table - goal).square().sum().backward()
            optimizer.step()
            optimizer.zero_grad()
    assert weights.abs().max() > 0.01
    torch.testing.assert_close(layer.table, own + (stones @ weights).flatten())


def test_only_two_planes_of_single_stones_are_a_board():
    boards = boards_of(4, 4, 9, seed=0)[1].flatten(1).numpy()
    assert is_board((4, 4, 2), boards)
    assert not any(is_board((4, 4, 2), other) for other in (2 * boards, np.ones_like(boards)))
    assert not is_board((2, 4, 4), boards)


def test_boards_get_patterns_unless_the_layers_are_given(tmp_path):
    for name, settings, patterns in (("a", {}, 8), ("b", {"learner.hidden": [16]}, 0)):
        gymleague.train("connect_four_v3", tmp_path / name, moves=100, settings=settings)
        assert RunFolder(tmp_path / name).record().config.learner["patterns"] == patterns
    with pytest.raises(gymleague.InputError, match="needs a board"):
        gymleague.train("CartPole-v1", tmp_path / "c", moves=9, settings={"learner.patterns": 8})


def test_patterns_learn_connect_four_in_few_moves_and_export(tmp_path):
    import onnxruntime

    gymleague.train("connect_four_v3", tmp_path / "run", moves=100_000, seed=0)
    players = [f"ours={tmp_path / 'run'}", "alphabeta:2"]
    assert gymleague.tournament("connect_four_v3", players, 400, seed=0)["ours"].score > 0.35
    player, boards = gymleague.load(tmp_path / "run"), boards_of(6, 7, 20, seed=0)[1].numpy()
    gymleague.export_onnx(player, tmp_path / "player.onnx")
    inputs = {"observation": boards, "action_mask": np.ones((20, 7), np.int8)}
    _, values = onnxruntime.InferenceSession(tmp_path / "player.onnx").run(None, inputs)
    expected = [action_values(player, board) for board in boards]
    assert values == pytest.approx(np.array(expected), abs=1e-3)
