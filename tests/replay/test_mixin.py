import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gymleague import DEFAULT_POLICY_ID, MultiAgentBatch, SampleBatch
from gymleague import MultiAgentMixInReplayBuffer as Buffer

B = SampleBatch({"t": [1, 0, 1], "done": [True, False, True], "episode": [0, 1, 1]}, [1, 2])
S = SampleBatch({"t": [0], "done": [False], "episode": [0]})


def rows(*values):
    return SampleBatch({"x": list(values)})


def values(batch, policy=DEFAULT_POLICY_ID):
    return batch.policy_batches[policy]["x"].tolist()


@pytest.mark.parametrize(
    ("unit", "ratio", "added", "n", "mean", "tolerance"),
    [
        ("sequences", 0.5, [B], 10, 6, 0.1),
        ("episodes", 0.5, [B], 2, 4, 0),
        ("timesteps", 0.333, [S, S], 3, 3, 0.02),
        ("timesteps", 0.333, [S], 5, 1.5, 0.06),
        ("timesteps", 0.9, [S], 10, 10, 0),
        ("fragments", 0.5, [B], 4, 6, 0),
    ],
)
def test_mean_timesteps_returned(unit, ratio, added, n, mean, tolerance):
    buffer, sizes = Buffer(100, unit, ratio, seed=0), []
    for _ in range(1000):
        for batch in added:
            buffer.add(batch)
        sizes.append(len(buffer.sample(n)))
    assert abs(np.mean(sizes) - mean) <= tolerance


def test_a_ratio_of_zero_gives_each_item_once():
    buffer = Buffer(10, replay_ratio=0)
    buffer.add(S)
    assert len(buffer.sample(1)) == 1
    assert buffer.sample(1).policy_batches == {}


def test_a_ratio_of_one_always_replays():
    buffer = Buffer(10, replay_ratio=1)
    assert buffer.sample(1).policy_batches == {}
    buffer.add(S)
    assert {len(buffer.sample(1)) for _ in range(20)} == {1}


@pytest.mark.parametrize("ratio", [-0.1, 1.1, float("nan")])
def test_a_ratio_outside_the_range(ratio):
    with pytest.raises(ValueError, match="replay_ratio"):
        Buffer(10, replay_ratio=ratio)


def test_each_policy_warms_up_and_fills_up_by_itself():
    buffer = Buffer(3, replay_ratio=0, learning_starts=2)
    buffer.add(MultiAgentBatch({"a": rows(1, 2, 3, 4), "b": rows(9)}))
    sample = buffer.sample(9)
    assert (list(sample.policy_batches), values(sample, "a")) == (["a"], [2, 3, 4])
    buffer.add(MultiAgentBatch({"b": rows(8)}))
    assert values(buffer.sample(9), "b") == [9, 8]


def test_interleaved_episodes_are_kept_whole():
    buffer = Buffer(10, "episodes", replay_ratio=0)
    columns = {"episode": [7, 3, 7, 3, 5], "t": [0, 0, 1, 1, 0], "done": [0, 0, 1, 1, 0]}
    buffer.add(SampleBatch({**columns, "x": range(5)}))
    assert values(buffer.sample(9)) == [0, 2, 1, 3]


def test_shuffled_draws_have_no_repeats_and_random_ones_do():
    drawn = {}
    for order in ("shuffled", "random"):
        buffer = Buffer(50, replay_ratio=1, seed=0, order=order)
        buffer.add(rows(*range(50)))
        drawn[order] = len(set(values(buffer.sample(50))))
    assert drawn["random"] < drawn["shuffled"] == 50


def test_a_batch_is_a_mapping_whose_length_counts_rows():
    assert (len(S), len(dict(S)), len(S.keys())) == (1, 3, 3)
    with pytest.raises(ValueError, match="equally long"):
        SampleBatch({"a": [1], "b": [1, 2]})


@given(st.lists(st.lists(st.integers(1, 4), min_size=1, max_size=5), min_size=1), st.integers(4, 9))
def test_only_whole_sequences_that_still_fit_come_back(batches, capacity):
    fresh, replayed = Buffer(capacity, "sequences", 0), Buffer(capacity, "sequences", 1, seed=0)
    sequences = []
    for lengths in batches:
        new = [[len(sequences) + index] * length for index, length in enumerate(lengths)]
        sequences += new
        for buffer in (fresh, replayed):
            buffer.add(SampleBatch({"x": np.concatenate(new)}, lengths))
    while sum(map(len, sequences)) > capacity:
        sequences.pop(0)
    assert values(fresh.sample(99)) == np.concatenate(sequences).tolist()
    sample = replayed.sample(20).policy_batches[DEFAULT_POLICY_ID]
    for sequence in np.split(sample["x"], np.cumsum(sample.seq_lens)[:-1]):
        assert sequence.tolist() in sequences
