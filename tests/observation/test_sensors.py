import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple
from hypothesis import given, settings
from hypothesis import strategies as st

from gymleague.errors import InputError
from gymleague.observation.sensors import Misfit, Sensor, sensor_for
from gymleague.observation.writer import ObservationWriter

sizes = st.integers(1, 4)
shapes = st.lists(sizes, min_size=1, max_size=3).map(tuple)
dtypes = st.sampled_from([np.int8, np.uint8, np.int64, np.float32, np.float64])
any_space = st.recursive(
    st.builds(lambda shape, dtype: Box(0, 100, shape, dtype), shapes, dtypes)
    | st.builds(Discrete, sizes, start=st.integers(-3, 3))
    | st.builds(MultiBinary, shapes)
    | shapes.map(lambda nvec: MultiDiscrete(nvec, start=[-1] * len(nvec))),
    lambda parts: (
        st.lists(parts, min_size=1, max_size=3).map(Tuple)
        | st.dictionaries(st.sampled_from("zyx"), parts, min_size=1).map(lambda d: Dict(**d))
    ),
    max_leaves=6,
)


def row_of(space, observation):
    sensor, writer = sensor_for(space), ObservationWriter()
    rows = np.full((2, np.prod(sensor.shape)), 9, sensor.dtype)
    writer.set_target(rows, sensor.shape, row=0)
    sensor.observe(observation)
    assert sensor.write(writer) == rows.shape[1]
    sensor.write_row(writer, 1, observation)
    assert (rows[0] == rows[1]).all()
    return rows[0]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(any_space)
def test_the_layout_is_that_of_gymnasium_flatten(space):
    space.seed(0)
    sample = space.sample()
    assert np.allclose(row_of(space, sample), spaces.flatten(space, sample))


def test_the_order_of_an_observations_keys_does_not_matter():
    space = Dict({"b": Discrete(5, start=2), "a": Tuple([Box(0, 9, (1,)), MultiBinary(2)])})
    expected = [7, 0, 1, 0, 1, 0, 0, 0]
    assert row_of(space, {"b": 3, "a": ([7], [0, 1])}).tolist() == expected
    assert row_of(space, {"a": ([7], [0, 1]), "b": 3}).tolist() == expected


@pytest.mark.parametrize(
    ("space", "dtype"),
    [
        (Box(-1, 1, (2,), np.int8), np.int8),
        (Box(0, 1, (2,), np.bool_), np.uint8),
        (Box(0, 999, (2,), np.int64), np.float32),
        (Tuple([Discrete(2), MultiBinary(2), MultiDiscrete([2])]), np.uint8),
        (Tuple([Box(-1, 1, (2,), np.int8), Box(0, 255, (2,), np.uint8)]), np.float32),
    ],
)
def test_bytes_stay_bytes(space, dtype):
    assert sensor_for(space).dtype == dtype


@pytest.mark.parametrize("layout", ["HWC", "CHW", "HW"])
def test_images_stay_uint8_with_channels_last(layout):
    image = np.random.default_rng(0).integers(256, size=(16, 20, 3), dtype=np.uint8)
    shown = {"HWC": image, "CHW": image.transpose(2, 0, 1), "HW": image[..., 0]}[layout]
    expected = image[..., :1] if layout == "HW" else image
    space = Box(0, 255, shown.shape, np.uint8)
    row = row_of(space, shown)
    assert (sensor_for(space).shape, row.dtype) == (expected.shape, np.uint8)
    assert (row == expected.ravel()).all()


@pytest.mark.parametrize(
    ("space", "observation"),
    [
        (Box(0, 1, (3,)), np.zeros(1, np.float32)),
        (Box(0, 1, (2, 3)), np.zeros((3, 2), np.float32)),
        (Box(0, 1, (2,)), {"a": 1}),
        (Box(0, 1, (2,)), np.array(["a", "b"])),
        (Box(0, 1, (2,), np.uint8), np.array([0, np.nan])),
        (Box(0, 1, (2,), np.uint8), np.array([0, 0.5])),
        (Box(0, 1, (2,), np.int8), np.array([0, 300])),
        (Discrete(5, start=2), 1),
        (Discrete(5, start=2), 7),
        (Discrete(5), float("nan")),
        (Discrete(5), None),
        (MultiDiscrete([2, 2]), [2, 0]),
        (MultiDiscrete([2, 2]), [0]),
        (Dict(a=Discrete(2)), {"b": 0}),
        (Tuple([Discrete(2)] * 2), (0,)),
    ],
)
def test_what_does_not_fit_is_never_written_quietly(space, observation):
    sensor, writer = sensor_for(space), ObservationWriter()
    writer.set_target(np.zeros((1, np.prod(sensor.shape)), sensor.dtype), sensor.shape, row=0)
    with pytest.raises(Misfit):
        sensor.write_row(writer, 0, observation)


def test_simple_sensors_reuse_a_zeroed_buffer_and_follow_one_another():
    class Spot(Sensor):
        shape = (2,)

        def write_observation(self, buffer):
            buffers.append(buffer)
            buffer[self.observation] = 5

    buffers, sensor, writer = [], Spot(), ObservationWriter()
    target, offset = [9] * 5, 0
    for spot in 0, 1:
        writer.set_target(target, offset=offset)
        sensor.observe(spot)
        offset += sensor.write(writer)
    assert target == [5, 0, 0, 5, 9]
    assert buffers[0] is buffers[1]


def test_a_space_without_a_sensor_names_the_option():
    with pytest.raises(InputError, match=r"Text .* --sensor"):
        sensor_for(Dict(words=spaces.Text(5)))
