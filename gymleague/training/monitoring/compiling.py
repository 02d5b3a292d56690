"""Detects numba's compilation, which happens wherever a function is first called."""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from numba.core import event


class TrainingClock(event.Listener):
    """Counts seconds since its creation. While `listening`, it excludes numba's compile time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()  # The learner's thread compiles too.
        self._depth, self._stopped_at, self._origin = 0, 0.0, time.perf_counter()

    def listening(self) -> AbstractContextManager[Any]:
        # The compiler's lock is also held while compiled code is loaded from the cache.
        return event.install_listener("numba:compiler_lock", self)

    def seconds(self) -> float:
        with self._lock:
            return (self._stopped_at if self._depth else time.perf_counter()) - self._origin

    def on_start(self, _: event.Event) -> None:
        with self._lock:
            if not self._depth:
                self._stopped_at = time.perf_counter()
            self._depth += 1

    def on_end(self, _: event.Event) -> None:
        with self._lock:
            if self._depth == 1:
                self._origin += time.perf_counter() - self._stopped_at
            self._depth = max(self._depth - 1, 0)


def on_compiling(tell: Callable[[], None]) -> AbstractContextManager[Any]:
    """Within the block, call `tell` whenever something that is not cached starts to compile."""

    class Teller(event.Listener):
        def on_start(self, _: event.Event) -> None:
            tell()

        def on_end(self, _: event.Event) -> None:
            """Ignore the end of a compilation."""

    return event.install_listener("numba:compile", Teller())
