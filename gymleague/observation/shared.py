"""Arrays that several processes map, in memory that cannot outlive those processes."""

import math
import mmap
import os
import tempfile
from dataclasses import dataclass
from typing import Any

import numpy as np

from gymleague.errors import InputError


@dataclass(frozen=True)
class Placement:
    """An array's location in shared memory, valid in any process that inherits the descriptor."""

    descriptor: int
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype

    @property
    def length(self) -> int:
        """The array's size in bytes, rounded up to whole pages."""
        page = mmap.ALLOCATIONGRANULARITY
        return (math.prod(self.shape) * self.dtype.itemsize // page + 1) * page

    def map(self) -> np.ndarray:
        """Map the array into this process. It stays valid for as long as anything refers to it."""
        pages = mmap.mmap(self.descriptor, self.length, offset=self.offset)
        return np.ndarray(self.shape, self.dtype, pages)


class SharedMemory:
    """Allocates arrays in an anonymous file, which workers inherit by its descriptor.

    The system frees it when the last process lets go, however that process ends.
    """

    def __init__(self) -> None:
        if os.name != "posix":
            raise InputError("workers need Linux, macOS or WSL; use --workers 0 or SyncVectorEnv")
        if hasattr(os, "memfd_create"):
            self.descriptor = os.memfd_create("gymleague")
        else:
            self.descriptor, path = tempfile.mkstemp()
            os.unlink(path)  # noqa: PTH108
        self.placements: list[Placement] = []

    def allocate(self, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        """Return a zeroed array in shared memory, and add its location to `placements`."""
        end = os.fstat(self.descriptor).st_size
        placement = Placement(self.descriptor, end, tuple(shape), np.dtype(dtype))
        os.ftruncate(self.descriptor, end + placement.length)
        self.placements.append(placement)
        return placement.map()

    def close(self) -> None:
        """Stop allocating. The arrays given so far stay valid."""
        if getattr(self, "descriptor", -1) >= 0:
            os.close(self.descriptor)
            self.descriptor = -1

    __del__ = close
