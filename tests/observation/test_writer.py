import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from gymleague.observation.writer import ObservationWriter

TARGETS = {
    "list": lambda shape: np.zeros(shape, int).tolist(),
    "numpy": np.zeros,
    "strided": lambda shape: np.zeros((*shape, 2))[..., 0],
    "transposed": lambda shape: np.zeros(shape[::-1]).T,
    "torch": torch.zeros,
    "shared": lambda shape: torch.zeros(shape).share_memory_(),
    "bfloat16": lambda shape: torch.zeros(shape, dtype=torch.bfloat16),
}
any_target = pytest.mark.parametrize("zeros", TARGETS.values(), ids=TARGETS)


def plain(target):
    return target if isinstance(target, list) else target.tolist()


def writer_at(target, **where):
    writer = ObservationWriter()
    writer.set_target(target, **where)
    return writer


@any_target
def test_one_writer_is_pointed_again_and_again(zeros):
    target = zeros((3,))
    writer = writer_at(target)
    writer[0], writer[2] = 1, 2
    assert plain(target) == [1, 0, 2]
    writer.set_target(target, offset=1)
    writer[0] = 3
    assert plain(target) == [1, 3, 2]
    writer.set_target(target, offset=0)
    writer.add_range([4, 5])
    assert plain(target) == [4, 5, 2]
    writer.set_target(target, offset=1)
    writer.add_range([6, 7])
    assert plain(target) == [4, 6, 7]


@any_target
def test_row_of_a_batch(zeros):
    target = zeros((2, 3))
    writer = writer_at(target, row=1, offset=1)
    writer.add_range([-1, -2])
    assert plain(target) == [[0, 0, 0], [0, -1, -2]]
    writer.add_range(torch.tensor([5.0]))
    assert plain(target) == [[0, 0, 0], [0, 5, -2]], "there is no cursor"
    writer.set_target(target, row=1)
    writer.write_row(0, np.array([7, 8, 9]))
    writer[0] = 1
    assert plain(target) == [[1, 8, 9], [0, 5, -2]]


@any_target
@pytest.mark.parametrize(
    "write",
    [
        lambda writer: writer.__setitem__(2, 1),
        lambda writer: writer.__setitem__(-1, 1),
        lambda writer: writer.__setitem__((0, 0, 0), 1),
        lambda writer: writer.add_range([1, 1, 1]),
        lambda writer: writer.add_range([1], offset=2),
        lambda writer: writer.add_range([1], offset=-1),
        lambda writer: writer.write_row(0, np.ones(3)),
        lambda writer: writer.set_row(2),
        lambda writer: writer.set_row(-1),
    ],
)
def test_a_write_outside_the_row_changes_nothing(zeros, write):
    target = zeros((2, 3))
    with pytest.raises(IndexError):
        write(writer_at(target, row=0, offset=1))
    assert plain(target) == [[0, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize("shape", [(2, 2, 2, 3), (2, 12), (24,)])
def test_an_image_has_its_offset_on_the_channel(shape):
    target = torch.zeros(shape)
    writer = writer_at(target, shape=(2, 2, 3), row=1, offset=1)
    writer[1, 0, 1] = 7
    for outside in (0, 0, 2), (0, 2, 0), (2, 0, 0), (0, 0, -1), (-1, 0, 0):
        with pytest.raises(IndexError):
            writer[outside] = 1
    assert target.view(2, 2, 2, 3)[1, 1, 0, 2] == target.sum() == 7


def test_targets_that_cannot_be_written_are_refused():
    with pytest.raises(TypeError, match="tuple"):
        writer_at((0, 0))
    with pytest.raises(ValueError, match="does not fit"):
        writer_at([0, 0], shape=(3,))
    with pytest.raises(IndexError):
        writer_at(np.zeros((2, 3)), row=2)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.integers(0, 2), st.integers(0, 5), st.integers(-2, 5), st.integers(1, 6))
def test_add_range_equals_single_writes_or_does_nothing(row, offset, own, count):
    target, expected = np.zeros((3, 5)), np.zeros((3, 5))
    writer = writer_at(target, row=row, offset=offset)
    if own >= 0 and offset + own + count <= 5:
        writer.add_range(iter(range(1, count + 1)), own)
        for index in range(count):
            expected[row, offset + own + index] = index + 1
    else:
        with pytest.raises(IndexError):
            writer.add_range(range(1, count + 1), own)
    assert (target == expected).all()


def test_sensors_and_the_writer_do_not_import_torch():
    code = "import sys, gymleague.observation.sensors; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
