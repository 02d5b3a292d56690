"""Sends calls to all of a vector environment's workers, by the rules of `AsyncVectorEnv`."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from gymnasium.error import AlreadyPendingCallError, ClosedEnvironmentError, NoAsyncCallError

from gymleague.errors import GameError
from gymleague.parallel.worker import Worker, close_all

Arguments = Callable[[slice], tuple[Any, ...]]
"""A function from a worker's slice of the environments to the arguments of its call."""


class WaitTimeout(GameError, multiprocessing.TimeoutError):
    """A `_wait` method timed out. The call continues, so wait again or start another."""


class Exchange:
    """Sends one call at a time to all `workers`, which each host one slice in `shares`."""

    def __init__(self, shares: list[slice]) -> None:
        self.workers: list[Worker] = []
        self._shares = shares
        self._pending: str | None = None
        self._overdue = self._closed = False

    def each(self, method: str, arguments: Arguments) -> list[Any]:
        """Send a call and wait for the answers."""
        self.send(method, arguments)
        return self.receive(method)

    def require_idle(self) -> None:
        """Raise if a call is pending. One that timed out is awaited, and its result dropped."""
        self._require_open()
        if self._overdue:
            self._pending, self._overdue = None, False
            for worker in self.workers:
                worker.settle()
        if self._pending:
            raise AlreadyPendingCallError(f"call {self._pending}_wait() first", self._pending)

    def send(self, method: str, arguments: Arguments) -> None:
        """Start a call on every worker."""
        self.require_idle()
        with _as_raised():
            for worker, rows in zip(self.workers, self._shares, strict=True):
                worker.send(method, *arguments(rows))
        self._pending = method

    def receive(self, method: str, timeout: float | None = None) -> list[Any]:
        """Return each worker's answer, or raise unless all arrive within `timeout` seconds."""
        self._require_open()
        if self._pending != method:
            raise NoAsyncCallError(f"call {method}_async() first", method)
        if timeout is not None and not self._answered_within(timeout):
            self._overdue = True
            raise WaitTimeout(f"{method}_wait timed out after {timeout:g} s")
        self._pending, self._overdue = None, False
        with _as_raised():
            return [worker.receive() for worker in self.workers]

    def close(self) -> None:
        """End the workers."""
        self._closed = True
        close_all(self.workers)

    def _answered_within(self, seconds: float) -> bool:
        end = time.monotonic() + seconds
        return all(worker.has_answered(max(end - time.monotonic(), 0)) for worker in self.workers)

    def _require_open(self) -> None:
        if self._closed:
            raise ClosedEnvironmentError("this SharedVectorEnv is closed; make another")


@contextmanager
def _as_raised() -> Iterator[None]:
    """Raise an environment's own exception, as Gymnasium's vector environments do."""
    try:
        yield
    except GameError as error:
        if not isinstance(original := error.__cause__, Exception):
            raise
        original.add_note(str(error))
        raise original from None
