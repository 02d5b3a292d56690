"""The worker's own side: it builds one object, and answers calls on it until told to stop.

A request is a method's name, then a newline and pickled arguments if there are any. A reply is
empty when there is nothing to tell, so that a plain step pickles nothing in either direction.
"""

import os
import pickle
import select
import signal
import sys
import threading
import time
import traceback
import warnings
from contextlib import suppress
from typing import Any, NamedTuple

from gymleague.arena.worker_pickling import dumps
from gymleague.arena.worker_registries import Registered, restore_ids

SPIN_SECONDS = 0.001
"""How long a worker stays awake for its next request. Waking costs as much as a cheap step."""


class Failure(NamedTuple):
    """An exception in a worker."""

    traceback: str
    pickled: bytes
    """The exception itself, or empty if it cannot be pickled."""


class Channel:
    """Whole messages over a pair of pipes."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._poll = select.poll()
        self._poll.register(incoming, select.POLLIN)

    def ready(self, seconds: float) -> bool:
        """Wait up to `seconds` for a message, or for the other end to close."""
        return bool(self._poll.poll(seconds * 1000))

    def write(self, message: bytes) -> None:
        unsent = memoryview(len(message).to_bytes(8) + message)
        while unsent:
            unsent = unsent[os.write(self._outgoing, unsent) :]

    def read(self) -> bytes:
        return self._take(int.from_bytes(self._take(8)))

    def _take(self, count: int) -> bytes:
        parts = []
        while count:
            parts.append(part := os.read(self._incoming, min(count, 1 << 20)))
            if not part:
                raise EOFError
            count -= len(part)
        return b"".join(parts)


def serve(incoming: int, outgoing: int, lifeline: int, parent: int) -> None:
    """The worker's main function. The first request is `build`, and the last is `close`."""
    for number in (signal.SIGINT, signal.SIGTERM):
        # A handler, not SIG_IGN, which the programs that a game starts would inherit.
        signal.signal(number, lambda *_: None)
    for descriptor in (incoming, outgoing, lifeline):
        os.set_inheritable(descriptor, False)
    _die_with(parent, lifeline)
    if sys.platform == "linux":
        # Else a waking worker takes the parent's core before it has called the other workers.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    channel = Channel(incoming, outgoing)
    host: Any = None
    method = ""
    with warnings.catch_warnings(record=True) as caught, suppress(EOFError, BrokenPipeError):
        while method != "close":
            name, _, pickled = _next_request(channel).partition(b"\n")
            method = name.decode()
            try:
                arguments = pickle.loads(pickled) if pickled else ()
                if method == "build":
                    host, result = _build(*arguments), None
                elif method == "close" and not hasattr(host, "close"):
                    result = None
                else:
                    result = getattr(host, method)(*arguments)
                reply = _reply(result, caught)
            except BaseException as error:
                reply = _reply(_failure(error), caught)
            channel.write(reply)


def _die_with(parent: int, lifeline: int) -> None:
    import fcntl

    # When the parent's end of this pipe closes, Linux ends our process group with SIGIO. That
    # needs no Python to run, so it works on a game that is stuck in C and holds the interpreter.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)

    # Other systems ignore SIGIO, and a fork of the parent keeps the pipe open.
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def _next_request(channel: Channel) -> bytes:
    until = time.perf_counter() + SPIN_SECONDS
    while not channel.ready(0) and time.perf_counter() < until:
        os.sched_yield()
    return channel.read()


def _build(factory: bytes, registered: Registered) -> Any:
    restore_ids(registered)
    return pickle.loads(factory)()


def _reply(result: Any, caught: list[warnings.WarningMessage]) -> bytes:
    if result is None and not caught:
        return b""
    told = [(str(one.message), one.category, one.filename, one.lineno) for one in caught]
    caught.clear()
    return dumps((result, told))


def _failure(error: BaseException) -> Failure:
    text = "".join(traceback.format_exception(error)).rstrip()
    try:
        pickle.loads(pickled := dumps(error))
    except Exception:
        return Failure(text, b"")
    return Failure(text, pickled)
