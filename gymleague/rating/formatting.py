"""How numbers, intervals and lists are written, in the terminal and in reports alike."""

import math
from collections.abc import Callable, Sequence

MISSING = "-"


def number(value: float | None) -> str:
    """Format a return to four significant digits, or as a whole number from 1,000."""
    if value is None:
        return MISSING
    return f"{value:z,.0f}" if abs(value) >= 1000 else f"{value:z.4g}"


def whole(value: float | None) -> str:
    """Format an Elo rating as a whole number."""
    return MISSING if value is None else f"{value:z.0f}"


def percent(value: float | None) -> str:
    """Format a share to a tenth of a percent. Only exactly 0 and 1 give 0% and 100%."""
    if value is None:
        return MISSING
    if 0 < value < 1:
        value = min(max(value, 0.001), 0.999)
    return f"{100 * value:.1f}".removesuffix(".0") + "%"


def interval(low: float | None, high: float | None, write: Callable[[float], str] = number) -> str:
    """Format an interval as "low to high", with each end formatted by `write`."""
    return MISSING if low is None or high is None else f"{write(low)} to {write(high)}"


def in_brackets(
    low: float | None, high: float | None, write: Callable[[float], str] = number
) -> str:
    """Return " (95% interval low to high)" to follow a value, or "" if there is no interval."""
    return "" if low is None or high is None else f" (95% interval {interval(low, high, write)})"


def plus_minus(value: float, margin: float) -> str:
    """Format "value ± margin", both rounded to the margin's second significant digit."""
    if not margin > 1e-9 * abs(value):
        return f"{value:z,.5g}"
    decimals = max(1 - math.floor(math.log10(margin)), 0)
    return f"{value:z,.{decimals}f} ± {margin:,.{decimals}f}"


def counted(count: int, noun: str) -> str:
    """Format a count with its noun, as in "1 seed" or "3 seeds"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(texts: Sequence[str], most: int = 8) -> str:
    """Join the first `most` texts with commas, and say how many more there are."""
    return ", ".join(texts[:most]) + f" and {len(texts) - most:,} more" * (len(texts) > most)


def opening_note(steps: int | None) -> str:
    """Return a sentence, with a leading space, on the random opening; "" if there was none."""
    return f" Each game opened with {counted(steps, 'random step')}." if steps else ""
