"""Interrupts the main thread at intervals, so that a call which hangs can be stopped."""

import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import cache
from types import FrameType

Handler = Callable[[int, FrameType | None], None]

if sys.platform != "win32":

    def start_ringing(pause: float, handler: Handler) -> Callable[[], None]:
        """Call a signal handler every `pause` seconds, until the returned function is called."""
        began, earlier = time.monotonic(), signal.signal(signal.SIGALRM, handler)
        due, interval = signal.setitimer(signal.ITIMER_REAL, pause, pause)

        def stop() -> None:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, signal.SIG_DFL if earlier is None else earlier)
            if due:  # The program had an alarm of its own.
                left = max(due - (time.monotonic() - began), 1e-6)
                signal.setitimer(signal.ITIMER_REAL, left, interval)

        return stop

else:

    class _Timer(threading.Thread):
        """Stands in for SIGALRM. It raises SIGINT, the only signal that ends a `time.sleep`."""

        def __init__(self) -> None:
            super().__init__(daemon=True)
            self.lock, self.rang = threading.Lock(), False
            self.pause = self.due = float("inf")

        def run(self) -> None:
            while True:
                time.sleep(0.02)
                with self.lock:
                    if time.monotonic() >= self.due:
                        self.rang, self.due = True, time.monotonic() + self.pause
                        signal.raise_signal(signal.SIGINT)

    @cache
    def _timer() -> _Timer:
        (timer := _Timer()).start()
        return timer

    def start_ringing(pause: float, handler: Handler) -> Callable[[], None]:
        """Call a signal handler every `pause` seconds, until the returned function is called."""
        timer = _timer()

        def on_sigint(number: int, frame: FrameType | None) -> None:
            rang, timer.rang = timer.rang, False
            if rang:
                handler(number, frame)
            elif callable(earlier):  # A real Ctrl-C.
                earlier(number, frame)

        outer, earlier = (timer.pause, timer.due), signal.getsignal(signal.SIGINT)
        signal.signal(signal.SIGINT, on_sigint)
        timer.pause, timer.due = pause, time.monotonic() + pause

        def stop() -> None:
            with timer.lock:
                timer.pause, timer.due = outer
            signal.signal(signal.SIGINT, signal.SIG_DFL if earlier is None else earlier)

        return stop
