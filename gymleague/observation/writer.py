"""Writes observations in place into a list, a NumPy array or a torch tensor."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np


class ObservationWriter:
    """One reusable writer, pointed at a target. Writes land in the target with no copy.

    A write outside the row raises `IndexError` and changes nothing.
    """

    def __init__(self) -> None:
        self.set_target([])

    def set_target(
        self,
        target: Any,
        shape: Sequence[int] | None = None,
        offset: int = 0,
        row: int | None = None,
    ) -> None:
        """Point at `target`, or at one `row` of it if it is a batch.

        `shape` is that of one row, (H, W, C) for an image; by default it is the target's own.
        `offset` is added to every flat index, and to the channel of an image index.
        """
        batch = None
        layout: tuple[int, ...]
        if isinstance(target, list):
            cells, layout = target, (len(target),)
            if target and isinstance(target[0], list):
                if row is None:
                    raise ValueError("a list of lists is a batch; say which row to write")
                batch, layout = target, (len(target), len(target[0]))
        else:
            cells, layout = _flat_view(target), tuple(target.shape)
        if row is None:
            layout = (1, *layout)
        elif len(layout) == 1 and shape is not None:
            layout = (layout[0] // math.prod(shape), *shape)
        width = math.prod(layout[1:])
        if shape is not None and math.prod(shape) > width:
            raise ValueError(f"shape {tuple(shape)} does not fit in a row of {width} values")
        if offset < 0 or not 0 <= (row or 0) < layout[0]:
            raise IndexError(f"row {row}, offset {offset} is outside a target of shape {layout}")
        self._batch, self._rows, self._width = batch, layout[0], width
        self._cells: Any = cells
        self._stride = 0 if batch else width
        self._shape = tuple(layout[1:] if shape is None else shape)
        self._table = None  # [rows, *shape], where the target can be seen so
        if type(cells) is np.ndarray and math.prod(self._shape) * self._rows == len(cells):
            self._table = cells.reshape(self._rows, *self._shape)
        self.offset = offset
        self.set_row(row or 0)

    def set_row(self, row: int) -> None:
        """Move to another row of the same batch, which is cheaper than `set_target`."""
        if not 0 <= row < self._rows:
            raise IndexError(f"row {row} is outside a batch of {self._rows}")
        self._start = row * self._stride
        if self._batch:
            self._cells = self._batch[row]
            self._width = len(self._cells)

    def __setitem__(self, index: int | tuple[int, int, int], value: float) -> None:
        if isinstance(index, tuple):
            place = self._pixel(index)
        else:
            place = self.offset + int(index)
            if index < 0 or place >= self._width:
                raise IndexError(
                    f"index {index} at offset {self.offset} is outside a row of {self._width}"
                )
        self._cells[self._start + place] = value

    def add_range(self, values: Any, offset: int = 0) -> None:
        """Write a run of values, from the target's offset plus `offset`. There is no cursor."""
        if type(values) is not np.ndarray:
            values = np.array(values.tolist() if hasattr(values, "tolist") else list(values))
        if values.ndim != 1:
            values = values.ravel()
        first = self.offset + offset
        stop = first + len(values)
        if offset < 0 or stop > self._width:
            raise IndexError(
                f"{len(values)} values at offset {first} are outside a row of {self._width}"
            )
        cells = self._cells
        if type(cells) is not np.ndarray:
            values = cells.new_tensor(values) if hasattr(cells, "new_tensor") else values.tolist()
        cells[self._start + first : self._start + stop] = values

    def write_row(self, row: int, values: np.ndarray) -> None:
        """Move to `row` and write `values` there. It is quickest if they have the row's shape."""
        table = self._table
        if table is None or values.shape != self._shape or self.offset or row < 0:
            self.set_row(row)
            self.add_range(values)
        else:
            table[row] = values
            self._start = row * self._stride

    def _pixel(self, index: tuple[int, int, int]) -> int:
        if len(index) != 3 or len(self._shape) != 3:
            raise IndexError(f"index {index} does not address a row of shape {self._shape}")
        (y, x, channel), (height, width, channels) = map(int, index), self._shape
        if not (0 <= y < height and 0 <= x < width and 0 <= channel < channels - self.offset):
            raise IndexError(
                f"index {index} at offset {self.offset} is outside an image of shape {self._shape}"
            )
        return (y * width + x) * channels + channel + self.offset


def _flat_view(target: Any) -> Any:
    """Return a flat view of an array's or a tensor's own memory."""
    if hasattr(target, "detach"):  # A torch tensor, known without importing torch.
        target = target.detach()
        if not target.is_cpu or str(target.dtype) == "torch.bfloat16":
            return target.view(-1)
        target = target.numpy()
    if not isinstance(target, np.ndarray):
        raise TypeError(f"cannot write into {type(target).__name__}; give a list, array or tensor")
    return target.reshape(-1) if target.flags.c_contiguous else target.flat
