"""The main loop of a worker process, which answers calls from a pipe until it is closed.

A request is a method's name, then a newline and pickled arguments if there are any.
"""

import signal
import sys
import time
from contextlib import suppress

from gymleague.parallel.calls import Host

if sys.platform == "win32":
    from gymleague.parallel import windows as system
else:
    from gymleague.parallel import posix as system

SPIN_SECONDS = 0.001
"""The seconds that a worker busy-waits for a request, as waking costs as much as a cheap step."""


def serve(incoming: int, outgoing: int, spins: bool, tie: str) -> None:
    """Answer requests in a worker process until `close` is called or the parent dies."""
    for number in (signal.SIGINT, signal.SIGTERM):
        # A handler, not SIG_IGN, which the programs that a game starts would inherit.
        signal.signal(number, lambda *_: None)
    system.bind_to_parent(tie, [incoming, outgoing])
    requests = system.Connection(incoming, writable=False)
    replies = system.Connection(outgoing, readable=False)
    host, method = Host(), b""
    with suppress(EOFError, OSError):
        while method != b"close":
            until = time.perf_counter() + SPIN_SECONDS
            while spins and not system.readable([requests], 0) and time.perf_counter() < until:
                system.yield_core()
            method, _, pickled = requests.recv_bytes().partition(b"\n")
            replies.send_bytes(host.answer(method.decode(), pickled))
