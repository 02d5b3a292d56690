"""numba's `njit`, with a cache that notices changes in other files and may have no folder."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np


def njit(*signatures: Any, **options: Any) -> Callable[[Any], Any]:
    """Compile as `numba.njit` does, but without a cache if no folder for it is writable."""

    def decorate(function: Any) -> Any:
        try:
            compiled = numba.njit(**options)(function)
        except RuntimeError as error:
            if "no locator available" not in str(error):
                raise
            return numba.njit(*signatures, **options | {"cache": False})(function)
        if jit_disabled():
            return compiled
        if options.get("cache"):
            # numba watches the function's own file, but compiles in what that takes from others.
            index = compiled._cache._cache_file
            index._source_stamp = index._source_stamp, _imports_digest(function.__module__)
        for signature in signatures:
            compiled.compile(signature)
            compiled.disable_compile()
        return compiled

    return decorate


def jit_disabled() -> bool:
    """Return whether NUMBA_DISABLE_JIT is set, in which case `njit` leaves functions as Python."""
    return bool(numba.config.DISABLE_JIT)


@cache
def _imports_digest(module: str) -> str:
    """Return a hash of a module's constants, and of the compiled code that it imports."""
    digest = hashlib.sha256()
    for name, value in vars(sys.modules[module]).items():
        if isinstance(value, int | float | np.dtype):
            digest.update(f"{name}={value}".encode())
        # A jitted function or an intrinsic.
        source = value.__module__ if type(value).__module__.startswith("numba.core.") else ""
        if source != module and source.startswith("gymleague."):
            digest.update(Path(inspect.getfile(sys.modules[source])).read_bytes())
            digest.update(_imports_digest(source).encode())
    return digest.hexdigest()
