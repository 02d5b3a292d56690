"""numba's `njit`, for machines that may have nowhere to keep what it compiles."""

from collections.abc import Callable
from typing import Any

import numba


def njit(*signatures: Any, **options: Any) -> Callable[[Any], Any]:
    """Compile as `numba.njit` does, but without a cache if no folder for it is writable."""

    def decorate(function: Any) -> Any:
        try:
            return numba.njit(*signatures, **options)(function)
        except RuntimeError as error:
            if "no locator available" not in str(error):
                raise
        return numba.njit(*signatures, **options | {"cache": False})(function)

    return decorate


def jit_disabled() -> bool:
    """Return whether NUMBA_DISABLE_JIT is set, in which case `njit` leaves functions as Python."""
    return bool(numba.config.DISABLE_JIT)
