"""Starts, waits for and ends worker processes on Linux and macOS."""
# ruff: noqa: E402

import sys

assert sys.platform != "win32"  # Type checkers skip the file on other systems.

import fcntl
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection as Connection
from typing import Any

_PIPE_BYTES = 2**20
"""The size of a pipe's buffer: Linux's usual limit, so a worker can write a rollout unblocked."""

yield_core = os.sched_yield


def readable(connections: Sequence[Connection], seconds: float) -> list[Connection]:
    """Wait up to `seconds`, and return the connections that have a message or have closed."""
    # `multiprocessing`'s own `wait` builds a selector, which takes as long as a cheap step.
    poll = select.poll()
    for connection in connections:
        poll.register(connection, select.POLLIN)
    ready = dict(poll.poll(seconds * 1000))
    return [connection for connection in connections if connection.fileno() in ready]


def launch(
    arguments: list[str], pipes: list[int], memory: list[int], **options: Any
) -> tuple[subprocess.Popen[bytes], Callable[[], None]]:
    """Start a Python that inherits `pipes` and `memory`, and return it with a function to kill it.

    The kill takes all that the process started. Its last argument is for its `bind_to_parent`.
    """
    for pipe in pipes if sys.platform == "linux" else ():
        with suppress(PermissionError):  # The user's pipes have used up their allowance.
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    theirs, lifeline = os.pipe()
    try:
        process = subprocess.Popen(
            [sys.executable, *arguments, f"{os.getpid()},{theirs}"],
            pass_fds=[*pipes, *memory, theirs],
            start_new_session=True,  # Ctrl-C is for the parent, which saves before it closes us.
            **options,
        )
    except BaseException:
        os.close(lifeline)
        raise
    finally:
        os.close(theirs)

    def kill() -> None:
        # macOS refuses permission for a group whose processes have just ended.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        os.close(lifeline)

    return process, kill


def bind_to_parent(tie: str, pipes: list[int]) -> None:
    """Make this worker die with its parent, and keep its `pipes` from the programs it starts."""
    parent, lifeline = map(int, tie.split(","))
    for descriptor in (*pipes, lifeline):
        os.set_inheritable(descriptor, False)
    # When the parent's end of this pipe closes, Linux ends our process group with SIGIO. That
    # needs no Python to run, so it works on a game that is stuck in C and holds the interpreter.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)

    # macOS ignores SIGIO, and a fork of the parent keeps the pipe open.
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    if sys.platform == "linux":
        # Else a waking worker takes the parent's core before it has called the other workers.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
