"""Defers SIGINT and SIGTERM until a run has saved."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STOPS = [signal.SIGINT, signal.SIGTERM]
if sys.platform == "win32":
    _STOPS.append(signal.SIGBREAK)


class Interrupts:
    """Records the first SIGINT or SIGTERM in `received`. A second one stops the run at once."""

    def __init__(self) -> None:
        self.received: signal.Signals | None = None

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """Record signals within the block, in place of acting on them. Main thread only."""
        main = threading.current_thread() is threading.main_thread()
        numbers = _STOPS if main else []
        handlers = {number: signal.signal(number, self._note) for number in numbers}
        try:
            yield
        finally:
            # SIGINT's handler is restored last, or Ctrl-C could cut this loop short.
            for number, handler in reversed(handlers.items()):
                signal.signal(number, handler)

    def deliver(self) -> None:
        """Raise `KeyboardInterrupt` or `SystemExit` if a signal was received."""
        if self.received == signal.SIGINT:
            raise KeyboardInterrupt
        if self.received:
            raise SystemExit(128 + self.received)

    def _note(self, number: int, _: object) -> None:
        self.deliver()
        self.received = signal.Signals(number)


def exit_on_signal(number: int, _: object) -> None:
    """Handle a signal by raising `SystemExit`, so that work under way is saved and closed."""
    sys.exit(128 + number)


@contextmanager
def sigterm_unwinds() -> Iterator[None]:
    """Within the block, a SIGTERM that would kill the program on the spot raises `SystemExit`."""
    main = threading.current_thread() is threading.main_thread()
    if not main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    try:
        signal.signal(signal.SIGTERM, exit_on_signal)
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
