"""Turns `sys.exit` in a user's game or player into an error, so that it cannot pass for success."""

import signal
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from gymleague.errors import GameError


def as_error(stop: SystemExit, who: str) -> BaseException:
    """Return a `GameError` for `stop`, unless gymleague, a signal or a closed pipe caused it."""
    frames = list(traceback.walk_tb(stop.__traceback__))
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    codes = {getattr(handler, "__code__", None) for handler in handlers}
    last, line = frames[-1]
    ours = last.f_globals.get("__name__", "").startswith("gymleague.")
    closed_pipe = isinstance(stop.__context__, BrokenPipeError)
    if ours or closed_pipe or any(frame.f_code in codes for frame, _ in frames):
        return stop
    return GameError(
        f"{who} called sys.exit({'' if stop.code is None else repr(stop.code)}) "
        f"({last.f_code.co_filename}, line {line}); return or raise there instead"
    )


@contextmanager
def exits_as_errors(who: str = "your code") -> Iterator[None]:
    """Turn a `sys.exit` in the user's code into a `GameError`, within the block."""
    try:
        yield
    except SystemExit as stop:
        raise as_error(stop, who) from None
