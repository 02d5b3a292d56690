"""The lookups of `LinePatterns`, compiled. Torch's own would sort every lookup for its gradient.

N boards have C cells, with four lines through each and K features, a multiple of `LANES`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gymleague.jit import njit

LANES = 8


@njit(cache=True, nogil=True)
def look_up(
    table: np.ndarray,  # [patterns * K] float32
    boards: np.ndarray,  # [N, C * 2] bool
    digits: np.ndarray,  # [C * 2, C * 4] int16
    firsts: np.ndarray,  # [C * 4] int16
    features: int,
    places: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each line's pattern ([N, C * 4] int16), each cell's features ([N, C * K] float32) and
    their sums by place ([N, places * K] float32), where cell c belongs to place c % places."""
    count, last = len(firsts), np.int16(len(table) // features - 1)
    lines = np.empty((len(boards), count), np.int16)
    cells = np.empty((len(boards), count // 4 * features), np.float32)
    totals = np.zeros((len(boards), places * features), np.float32)
    numbers, stones = np.empty(count, np.int16), np.empty(boards.shape[1] + 1, np.int64)
    for row in range(len(boards)):
        placed = 0
        for stone in range(boards.shape[1]):  # No branch, which would be mispredicted.
            stones[placed] = stone
            placed += boards[row, stone]
        for line in range(count):
            numbers[line] = firsts[line]
        for index in range(placed):
            added = digits[stones[index]]
            for line in range(count):
                numbers[line] += added[line]
        # Two stones on one cell make no pattern, but must not lead out of the table.
        for line in range(count):
            lines[row, line] = min(numbers[line], last)
        sums = cells[row]
        for index in range(len(sums)):
            sums[index] = 0
        for lane in range(0, features, LANES):
            for line in range(count):
                _add_lanes(
                    sums, (line >> 2) * features + lane, table, lines[row, line] * features + lane
                )
        for index in range(len(sums)):
            sums[index] = max(sums[index], np.float32(0))
        _fold(sums, totals[row], False)
    return lines, cells, totals


@njit(cache=True, nogil=True)
def table_gradient(
    size: int,
    lines: np.ndarray,  # [N, C * 4] int16
    cells: np.ndarray,  # [N, C * K] float32
    cell_grads: np.ndarray,  # [N, C * K] float32
    total_grads: np.ndarray,  # [N, places * K] float32
) -> np.ndarray:
    """Return the table's gradient ([size] float32), given the gradients of `look_up`'s outputs."""
    count = lines.shape[1]
    features = 4 * cells.shape[1] // count
    table, passed = np.zeros(size, np.float32), np.empty(cells.shape[1], np.float32)
    for row in range(len(lines)):
        for index in range(len(passed)):
            passed[index] = cell_grads[row, index]
        _fold(passed, total_grads[row], True)
        for index in range(len(passed)):
            passed[index] *= np.float32(cells[row, index] > 0)
        for lane in range(0, features, LANES):
            for line in range(count):
                _add_lanes(
                    table, lines[row, line] * features + lane, passed, (line >> 2) * features + lane
                )
    return table


@njit(inline="always")
def _fold(cells: np.ndarray, totals: np.ndarray, backwards: bool) -> None:
    """Add each cell to its place's total, or `backwards` each total to its cells."""
    for first in range(0, len(cells) if len(totals) else 0, max(len(totals), 1)):
        for lane in range(0, len(totals), LANES):
            if backwards:
                _add_lanes(cells, first + lane, totals, lane)
            else:
                _add_lanes(totals, lane, cells, first + lane)


@intrinsic
def _add_lanes(_: Any, target: Any, at: Any, source: Any, start: Any) -> Any:
    """Add `source[start : start + LANES]` to `target[at : at + LANES]` in one SIMD instruction."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def lanes(index: int) -> Any:
            array = context.make_array(signature.args[index])(context, builder, values[index])
            first = builder.gep(array.data, [values[index + 1]])
            return builder.bitcast(first, ir.VectorType(ir.FloatType(), LANES).as_pointer())

        total = builder.fadd(builder.load(lanes(0), align=4), builder.load(lanes(2), align=4))
        builder.store(total, lanes(0), align=4)
        return context.get_dummy_value()

    return types.void(target, types.int64, source, types.int64), generate
