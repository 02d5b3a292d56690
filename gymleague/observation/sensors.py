"""Sensors turn an environment's observation into a row of numbers.

The built-in ones keep raw values in the layout of `gymnasium.spaces.flatten`, except that an image
always has its channels last.
"""

import math
import re
import zlib
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.errors import InputError
from gymleague.observation.writer import ObservationWriter

MIN_IMAGE_SIDE = 16
"""The shortest side of an image. A smaller grid keeps its axes' order, and is not downsampled."""
SENTENCE_FLAGS = 128


class Misfit(ValueError):
    """An observation or a mask does not fit its space."""


class Sensor:
    """Encodes an observation as numbers: `observe` takes it, and `write` writes it.

    A subclass sets `shape`, and defines `write_observation` or `write`. One sensor serves many
    games in turn, so it must not remember earlier observations.
    """

    shape: tuple[int, ...]
    dtype: Any = np.dtype(np.float32)
    observation: Any = None

    def observe(self, observation: Any) -> None:
        """Hold the observation for the next `write`."""
        self.observation = observation

    def write(self, writer: ObservationWriter) -> int:
        """Write the observation at the writer's offset, and return the number of elements."""
        buffer = self._buffer
        buffer.fill(0)
        self.write_observation(buffer)
        writer.add_range(buffer)
        return buffer.size

    def write_observation(self, buffer: np.ndarray) -> None:
        """Fill `buffer`, which is zeroed and has this sensor's shape and dtype."""
        raise NotImplementedError(f"{type(self).__name__} must define write_observation or write")

    def write_row(self, writer: ObservationWriter, row: int, observation: Any) -> None:
        """Write `observation` into one row of the writer's batch. Subclasses may do it faster."""
        writer.set_row(row)
        self.observe(observation)
        if (written := self.write(writer)) != (size := math.prod(self.shape)):
            raise Misfit(f"the sensor's write returned {written}, not its size, {size}")

    @cached_property
    def _buffer(self) -> np.ndarray:
        return np.zeros(self.shape, self.dtype)

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("observation", "_buffer")}


class ArraySensor(Sensor):
    """Writes the values of a `Box` or a `MultiBinary` observation."""

    def __init__(self, space: spaces.Box | spaces.MultiBinary) -> None:
        self.shape = self._given = shape = tuple(space.shape)
        self._size = math.prod(shape)
        self._bytes = space.dtype in (np.int8, np.uint8, np.bool_)
        if self._bytes:
            signed = space.dtype == np.int8 and isinstance(space, spaces.Box)
            self.dtype = np.dtype(np.int8 if signed else np.uint8)
        self._channels_first = len(shape) == 3 and shape[0] < min(shape[1:]) >= MIN_IMAGE_SIDE
        if self._channels_first:
            self.shape = (*shape[1:], shape[0])
        elif len(shape) == 2 and space.dtype == np.uint8 and min(shape) >= MIN_IMAGE_SIDE:
            self.shape = (*shape, 1)

    def write(self, writer: ObservationWriter) -> int:
        values = self.observation
        if type(values) is not np.ndarray:
            values = _numbers(values)
        if values.shape != self._given and not values.size == self._size == 1:
            raise Misfit(f"the observation has shape {values.shape}, not {self._given}")
        if values.dtype != self.dtype:
            values = self._converted(values)
        writer.add_range(values.transpose(1, 2, 0) if self._channels_first else values)
        return self._size

    def write_row(self, writer: ObservationWriter, row: int, observation: Any) -> None:
        if (
            type(observation) is np.ndarray
            and observation.shape == self.shape == self._given
            and observation.dtype == self.dtype
        ):
            writer.write_row(row, observation)
        else:
            super().write_row(writer, row, observation)

    def _converted(self, values: np.ndarray) -> np.ndarray:
        kind = values.dtype.kind
        if kind not in "biuf":
            return self._converted(_numbers(values))
        if not self._bytes or kind == "b":
            return values
        if kind == "f" and not np.isfinite(values).all():
            raise Misfit("the observation holds NaN or infinity")
        narrow = values.astype(self.dtype)
        if (narrow != values).any():
            raise Misfit(f"the observation holds values that are not {self.dtype}")
        return narrow


class OneHotSensor(Sensor):
    """Writes a `Discrete` observation as a one-hot vector."""

    dtype = np.dtype(np.uint8)

    def __init__(self, space: spaces.Discrete) -> None:
        self._count, self._first = int(space.n), int(space.start)
        self.shape = (self._count,)
        # Every one-hot is a slice of this array, so none needs to be allocated.
        self._line = np.zeros(2 * self._count, np.uint8)
        self._line[self._count] = 1

    def write(self, writer: ObservationWriter) -> int:
        writer.add_range(self._one_hot(self.observation))
        return self._count

    def write_row(self, writer: ObservationWriter, row: int, observation: Any) -> None:
        writer.write_row(row, self._one_hot(observation))

    def _one_hot(self, value: Any) -> np.ndarray:
        if not isinstance(value, (int, np.integer)):
            number = _numbers(value)
            if number.size != 1 or not number.item().is_integer():
                raise Misfit(f"the observation is {number.tolist()!s:.40}, not one whole number")
            value = number.item()
        count, index = self._count, int(value) - self._first
        if not 0 <= index < count:
            raise Misfit(
                f"the observation {value} is outside {self._first} to {self._first + count - 1}"
            )
        return self._line[count - index : 2 * count - index]


class MultiHotSensor(Sensor):
    """Writes a `MultiDiscrete` observation as concatenated one-hot vectors."""

    dtype = np.dtype(np.uint8)

    def __init__(self, space: spaces.MultiDiscrete) -> None:
        self._space = space
        counts = space.nvec.ravel().astype(np.int64)
        self._places = counts.cumsum() - counts
        self.shape = (int(counts.sum()),)

    def write_observation(self, buffer: np.ndarray) -> None:
        values, space = _numbers(self.observation), self._space
        if values.shape != space.shape:
            raise Misfit(f"the observation has shape {values.shape}, not {space.shape}")
        indices = values - space.start
        if not ((indices >= 0) & (indices < space.nvec) & (indices == indices.round())).all():
            raise Misfit(f"the observation {values.tolist()!s:.60} is outside {space}")
        buffer[self._places + indices.ravel().astype(np.int64)] = 1


class SentenceSensor(Sensor):
    """Writes a sentence as a hashed bag of its words and bigrams, with one flag for each hash.

    That tells a game's sentences apart, and lets those that share words share what is learned.
    """

    shape, dtype = (SENTENCE_FLAGS,), np.dtype(np.uint8)

    def write(self, writer: ObservationWriter) -> int:
        if not isinstance(self.observation, str):
            raise Misfit(f"the observation, a {type(self.observation).__name__}, is not text")
        writer.add_range(_word_flags(self.observation))
        return SENTENCE_FLAGS


class PartsSensor(Sensor):
    """Writes the parts of a `Dict` or a `Tuple` one after another, in the space's order."""

    def __init__(self, parts: Mapping[Any, spaces.Space]) -> None:
        self._parts = [(key, sensor_for(space)) for key, space in parts.items()]
        self.shape = (sum(math.prod(sensor.shape) for _, sensor in self._parts),)
        if len(dtypes := {sensor.dtype for _, sensor in self._parts}) == 1:
            self.dtype = dtypes.pop()

    def write(self, writer: ObservationWriter) -> int:
        start = writer.offset
        try:
            for key, sensor in self._parts:
                try:
                    sensor.observe(self.observation[key])
                except (LookupError, TypeError):
                    sensor.observe(_part_by_text(self.observation, key))
                writer.offset += sensor.write(writer)
        finally:
            writer.offset = start
        return self.shape[0]


def sensor_for(space: spaces.Space) -> Sensor:
    """Return the built-in sensor for a Gymnasium space, or raise `InputError` if there is none."""
    match space:
        case spaces.Box() | spaces.MultiBinary():
            return ArraySensor(space)
        case spaces.Discrete():
            return OneHotSensor(space)
        case spaces.MultiDiscrete():
            return MultiHotSensor(space)
        case spaces.Dict():
            return PartsSensor(space.spaces)
        case spaces.Tuple():
            return PartsSensor(dict(enumerate(space.spaces)))
        case spaces.Text() if " " in space.character_set:
            return SentenceSensor()
        case spaces.Space(dtype=np.dtype(kind="U")) if not isinstance(space, spaces.Text):
            return SentenceSensor()
    raise InputError(
        f"{type(space).__name__} observations have no built-in sensor; "
        "give your own with --sensor FILE.py:CLASS"
    )


def leaves_of(sensor: Sensor, keys: tuple[Any, ...] = ()) -> Iterator[tuple[tuple, Sensor]]:
    """Yield the keys and the sensor of each field that a sensor writes, in the row's order."""
    if type(sensor) is not PartsSensor:
        yield keys, sensor
        return
    for key, part in sensor._parts:
        yield from leaves_of(part, (*keys, key))


def _part_by_text(observation: Any, key: Any) -> Any:
    """Find a part by its key's text, which is how a saved player knows a key such as an `Enum`."""
    for given, part in observation.items() if isinstance(observation, Mapping) else ():
        if not isinstance(given, int) and str(given) == key:
            return part
    raise Misfit(f"the observation has no part {key!r}") from None


@lru_cache(4096)
def _word_flags(sentence: str) -> np.ndarray:
    words = re.findall(r"\w+", sentence.casefold())
    flags = np.zeros(SENTENCE_FLAGS, np.uint8)
    for term in (*words, *map(" ".join, pairwise(words))):
        flags[zlib.crc32(term.encode()) % SENTENCE_FLAGS] = 1
    return flags


def _numbers(value: Any) -> np.ndarray:
    try:
        return np.asarray(value, np.float64)
    except (TypeError, ValueError):
        raise Misfit(f"the observation, a {type(value).__name__}, is not numbers") from None
