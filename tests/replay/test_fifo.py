from collections import deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gymleague import ExperienceReplayBuffer, Transition, pad


def filled(size, states):
    buffer = ExperienceReplayBuffer(size)
    for state in states:
        buffer.push(Transition(state, state + 10, state / 2, state + 1))
    return buffer


def test_a_full_buffer_drops_the_oldest():
    buffer = filled(3, range(5))
    assert buffer.len == len(buffer) == 3
    assert list(buffer.sample(3)) == [(2, 12, 1, 3), (3, 13, 1.5, 4), (4, 14, 2, 5)]


def test_sample_keeps_and_pop_removes():
    buffer = filled(5, range(4))
    sample = buffer.sample(2)
    assert (len(sample), sample[1].state, sample[-1].next_state, len(buffer)) == (2, 1, 2, 4)
    assert [item.state for item in sample[1:]] == [1]
    assert [item.state for item in buffer.sample_and_pop(3)] == [0, 1, 2]
    assert [item.state for item in buffer.sample(1)] == [3]


@pytest.mark.parametrize("method", ["sample", "sample_and_pop"])
def test_asking_for_too_much(method):
    buffer = filled(5, range(2))
    with pytest.raises(ValueError, match="3 of 2"):
        getattr(buffer, method)(3)
    assert len(buffer) == 2
    assert len(getattr(buffer, method)(3, sample_less=True)) == 2
    assert list(getattr(ExperienceReplayBuffer(2), method)(1, sample_less=True)) == []


def test_padding_is_zeros_of_the_given_widths():
    buffer = ExperienceReplayBuffer(4)
    pad(buffer, 2, state_col_dim=3, action_col_dim=1, reward_col_dim=2, next_state_col_dim=4)
    assert len(buffer) == 2
    assert [field.tolist() for field in buffer.sample(2)[1]] == [[0] * 3, [0], [0] * 2, [0] * 4]


def test_a_fraction_after_a_whole_number_is_not_rounded():
    buffer = ExperienceReplayBuffer(2)
    buffer.push(Transition(0, 0, 1, 0))
    buffer.push(Transition(0, 0, 0.5, 0))
    assert [item.reward for item in buffer.sample(2)] == [1, 0.5]


def test_a_misfit_changes_nothing():
    buffer = filled(1, [7])
    with pytest.raises(ValueError, match="next_state has shape"):
        buffer.push(Transition(1, 1, 1, [1, 2]))
    assert buffer.sample(1)[0].state == 7


def test_rows_are_copies_both_ways():
    buffer, state = ExperienceReplayBuffer(1), np.zeros(2)
    buffer.push(Transition(state, 0, 0, state))
    state += 1
    kept = buffer.sample(1)
    buffer.push(Transition(state, 0, 0, state))
    assert kept[0].state.tolist() == [0, 0]


@given(st.integers(1, 7), st.lists(st.tuples(st.sampled_from("apr"), st.integers(0, 12))))
def test_the_ring_is_a_deque(size, steps):
    buffer, twin, next_value = ExperienceReplayBuffer(size), deque(maxlen=size), 0
    for step, count in steps:
        if step == "a":
            buffer.extend({"x": np.arange(next_value, next_value + count)})
            twin.extend(range(next_value, next_value + count))
            next_value += count
        elif step == "p":
            popped = buffer.sample_and_pop(count, sample_less=True).columns.get("x", [])
            assert list(popped) == [twin.popleft() for _ in range(min(count, len(twin)))]
        else:
            state, buffer = buffer.state(), ExperienceReplayBuffer(size)
            buffer.restore(state)
        assert list(buffer.sample(len(buffer)).columns.get("x", [])) == list(twin)
