"""Runs players' slow calls in threads, so that the server stays responsive."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future

from gymleague.games.exits import exits_as_errors

Steps = Iterator[Callable[[], object]]
"""A generator that yields its slow calls. The rest runs on the main thread, as rendering needs."""


class Work:
    """A running `Steps` generator. Each call that it yields runs in a thread before it resumes."""

    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self._pending: Future[object] | None = None

    @property
    def thinking(self) -> bool:
        """Whether a thread may be reading the game now."""
        return self._pending is not None and not self._pending.done()

    def proceed(self) -> Future[object] | None:
        """Advance without blocking. Return the call to wait for, or None at the end."""
        if not self.thinking:
            if self._pending:
                self._pending.result()
            with exits_as_errors():
                call = next(self._steps, None)
            self._pending = None if call is None else _in_thread(call)
        return self._pending


def _in_thread(call: Callable[[], object]) -> Future[object]:
    future: Future[object] = Future()

    def run() -> None:
        try:
            with exits_as_errors("a player"):
                future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    # A daemon thread, since Ctrl-C would have to wait for an executor's.
    threading.Thread(target=run, daemon=True).start()
    return future
