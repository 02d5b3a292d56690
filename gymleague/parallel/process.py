"""The main loop of a worker process, which answers calls from a pipe until it is closed.

A request is a method's name, then a newline and pickled arguments if there are any.
"""

import os
import select
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection

from gymleague.parallel.calls import Host

SPIN_SECONDS = 0.001
"""The seconds that a worker busy-waits for a request, as waking costs as much as a cheap step."""


class Channel:
    """Sends and receives whole messages over a pair of pipes, which it owns."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._ends = Connection(incoming, writable=False), Connection(outgoing, readable=False)
        self.read, self.write = self._ends[0].recv_bytes, self._ends[1].send_bytes
        self.incoming = incoming
        # `Connection.poll` builds a selector on every call, which takes as long as a cheap step.
        self._poll = select.poll()
        self._poll.register(incoming, select.POLLIN)

    def ready(self, seconds: float) -> bool:
        """Wait up to `seconds` for a message, or for the other end to close."""
        return bool(self._poll.poll(seconds * 1000))

    def close(self) -> None:
        for end in self._ends:
            end.close()


def serve(incoming: int, outgoing: int, lifeline: int, parent: int, spins: bool) -> None:
    """Answer requests in a worker process until `close` is called or the parent dies."""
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
    channel, host, method = Channel(incoming, outgoing), Host(), b""
    with suppress(EOFError, OSError):
        while method != b"close":
            request = _next_request(channel) if spins else channel.read()
            method, _, pickled = request.partition(b"\n")
            channel.write(host.answer(method.decode(), pickled))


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
