"""Arrays that several processes map, in memory that cannot outlive those processes."""

import math
import mmap
import os
import sys
import tempfile
import uuid
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Placement:
    """An array's location in shared memory, valid in the workers that are given that memory."""

    source: Any
    """The descriptor of a file that workers inherit or, on Windows, the name of a mapping."""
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
        if sys.platform == "win32":
            pages = mmap.mmap(-1, self.length, tagname=self.source)
        else:
            pages = mmap.mmap(self.source, self.length, offset=self.offset)
        return np.ndarray(self.shape, self.dtype, pages)


class SharedMemory:
    """Allocates arrays that workers can map. Keep each array until they have mapped it.

    The system frees the memory when the last process lets go, however that process ends.
    """

    def __init__(self) -> None:
        self.placements: list[Placement] = []
        self.descriptors: list[int] = []
        """The anonymous file that holds the arrays, for workers to inherit. Windows needs none."""
        if hasattr(os, "memfd_create"):
            self.descriptors.append(os.memfd_create("gymleague"))
        elif sys.platform != "win32":
            with tempfile.TemporaryFile() as file:
                self.descriptors.append(os.dup(file.fileno()))

    def allocate(self, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        """Return a zeroed array in shared memory, and add its location to `placements`."""
        if sys.platform == "win32":
            placement = Placement(f"gymleague-{uuid.uuid4()}", 0, tuple(shape), np.dtype(dtype))
        else:
            end = os.fstat(file := self.descriptors[0]).st_size
            placement = Placement(file, end, tuple(shape), np.dtype(dtype))
            os.ftruncate(file, end + placement.length)
        self.placements.append(placement)
        return placement.map()

    def close(self) -> None:
        """Stop allocating. The arrays given so far stay valid."""
        while self.descriptors:
            os.close(self.descriptors.pop())

    __del__ = close
