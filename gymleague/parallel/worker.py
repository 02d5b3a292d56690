"""A process that hosts one object and answers calls on it."""

import json
import math
import os
import signal
import subprocess
import sys
import warnings
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import pairwise
from multiprocessing import Pipe
from typing import Any, Self

from gymleague.errors import GameError, InputError
from gymleague.observation.shared import SharedMemory
from gymleague.parallel.calls import START_SECONDS, build_arguments, read_reply
from gymleague.parallel.pickling import dumps
from gymleague.parallel.process import system
from gymleague.parallel.resources import usable_cores as usable_cores

TIMEOUT_REMEDY = "raise the limit with --set game.timeout=SECONDS"
_POLL_SECONDS = 0.1
_CLOSE_SECONDS = 10.0
_MAIN = (
    "import json, sys; sys.path[:], arguments = json.loads(sys.argv.pop(1)); "
    "from gymleague.parallel.process import serve; serve(*arguments, sys.argv.pop())"
)


class Worker:
    """A fresh interpreter that hosts `factory()`. `send` it a call, then `receive` the result.

    It starts in the background, never imports the caller's main script, and dies with the caller.
    What it prints goes to standard error, and its warnings are raised here.

    Args:
        factory: Anything that cloudpickle can send, so lambdas and notebook classes too.
        memory: Shared memory whose placements the worker can map.
        timeout: Seconds that `receive` waits before it ends the worker; None waits forever.
        warned: The warnings shown so far. Workers that share this set show each only once.
        remedy: The advice that a timeout's error message gives.
        spins: Whether the worker busy-waits briefly after a call, to answer the next one sooner.
    """

    def __init__(
        self,
        factory: Callable[[], Any],
        memory: SharedMemory | None = None,
        timeout: float | None = 60.0,
        warned: set[str] | None = None,
        remedy: str = TIMEOUT_REMEDY,
        spins: bool = True,
    ) -> None:
        if timeout is not None and not timeout > 0:
            raise InputError(f"the timeout is {timeout}; give a number of seconds above 0")
        arguments = build_arguments(factory)
        self._timeout = math.inf if timeout is None else timeout
        self._warned = set() if warned is None else warned
        self._remedy = remedy
        self._built = False
        self._unanswered, self._waited = 0, 0.0
        (self.replies, their_replies), (their_requests, self._requests) = Pipe(False), Pipe(False)
        with their_requests, their_replies:
            pipes = [their_requests.fileno(), their_replies.fileno()]
            self._process, kill = _launch(pipes, memory.descriptors if memory else [], spins)
        ends = kill, self.replies.close, self._requests.close
        self._end = weakref.finalize(self, _end, os.getpid(), *ends)
        self._write("build", arguments)

    @property
    def pid(self) -> int:
        """The id of the worker's process."""
        return self._process.pid

    @property
    def exit_status(self) -> int | None:
        """The exit status: None while the process runs, or minus the number of a fatal signal."""
        return self._process.poll()

    def kill(self) -> None:
        """End the process at once."""
        self._end()

    def count_waiting(self, seconds: float, timeout: float | None = None) -> None:
        """Add `seconds` to the time spent waiting, and raise if the worker died or timed out."""
        limit = (timeout or self._timeout) + (0 if self._built else START_SECONDS)
        if self._process.poll() is not None:
            raise self._death()
        self._waited += seconds
        if self._waited >= limit:
            self._end()
            raise GameError(
                f"the game hangs: a worker gave no answer in {limit:g} s and was stopped; "
                f"if it is only slow, {self._remedy}"
            )

    def send(self, method: str, *arguments: Any) -> None:
        """Start a call of the hosted object's `method`, dropping any result not yet received."""
        self.settle()
        self._write(method, arguments)

    def has_answered(self, seconds: float) -> bool:
        """Return whether the answer to the last call arrives within `seconds`."""
        return bool(system.readable([self.replies], seconds))

    def receive(self, timeout: float | None = None) -> Any:
        """Wait for the result of the call that was sent, under `timeout` if one is given.

        Raises:
            GameError: The call raised (the message holds the traceback, and `__cause__` the
                exception), took too long, or the process died.
        """
        return read_reply(self._read(timeout), self._warned)

    def call(self, method: str, *arguments: Any) -> Any:
        """Send a call and wait for its result."""
        self.send(method, *arguments)
        return self.receive()

    def settle(self) -> None:
        """Wait until the worker is idle. Raises if its object could not be built."""
        if not self._built:
            self.receive()
        while self._unanswered:
            self._read()

    def close(self) -> None:
        """Let the hosted object `close`, if the worker is idle, and end the process."""
        close_all([self])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _write(self, method: str, arguments: tuple[Any, ...]) -> None:
        request = method.encode() + (b"\n" + dumps(arguments) if arguments else b"")
        self._require_open()
        self._unanswered += 1
        try:
            self._requests.send_bytes(request)
        except BrokenPipeError:
            raise self._death() from None

    def _read(self, timeout: float | None = None) -> bytes:
        self._require_open()
        # Counting polls, not reading the clock, leaves out time spent suspended.
        while not self.has_answered(_POLL_SECONDS):
            self.count_waiting(_POLL_SECONDS, timeout)
        self._waited = 0.0
        try:
            reply = self.replies.recv_bytes()
        except (EOFError, OSError):
            raise self._death() from None
        except BaseException:
            self._end()  # Half a message has been read, so no later one would make sense.
            raise
        self._unanswered -= 1
        self._built = True
        return reply

    def _require_open(self) -> None:
        if not self._end.alive:
            raise GameError("this worker has stopped; open the game again")

    def _death(self) -> GameError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self._end()
        code = self._process.returncode
        how = f"was killed (signal {-code}, {signal.strsignal(-code)})" if code < 0 else "exited"
        return GameError(
            f"a worker died: it {how}{'' if code < 0 else f' with status {code}'}; the game "
            "crashed or memory ran out, so try it with no workers"
        )

    def _ask_to_close(self) -> bool:
        try:
            if self._unanswered and self._end.alive and self.has_answered(_POLL_SECONDS):
                self._read()
            if self._unanswered:
                return False
            self._write("close", ())
        except GameError:  # It is gone already, which is all that closing wants.
            return False
        return True


def close_all(workers: Iterable[Worker]) -> None:
    """Close workers in parallel. One that fails to close gives a warning, and is killed."""
    workers = list(workers)
    try:
        for worker in [worker for worker in workers if worker._ask_to_close()]:
            try:
                worker.receive(_CLOSE_SECONDS)
                with suppress(subprocess.TimeoutExpired):
                    worker._process.wait(2)
            except GameError as error:
                warnings.warn(f"while closing, {error}", stacklevel=2)
    finally:
        for worker in workers:
            worker._end()


def split_evenly(count: int, blocks: int) -> list[slice]:
    """Split `range(count)` into at most `blocks` non-empty slices of nearly equal length."""
    blocks = min(blocks, count)
    return [slice(*ends) for ends in pairwise(count * i // blocks for i in range(blocks + 1))]


def _launch(
    pipes: list[int], memory: list[int], spins: bool
) -> tuple[subprocess.Popen[bytes], Callable[[], None]]:
    setup = json.dumps([[str(entry) for entry in sys.path], [*pipes, spins]])
    return system.launch(
        # -P: a file such as json.py in the working folder must not shadow the library.
        ["-P", "-u", "-c", _MAIN, setup],
        pipes,
        memory,
        stdin=subprocess.DEVNULL,
        stdout=2,
        env={"OMP_NUM_THREADS": "1", "PYGAME_HIDE_SUPPORT_PROMPT": "1", **os.environ},
    )


def _end(owner: int, *steps: Callable[[], None]) -> None:
    for step in steps if os.getpid() == owner else ():  # A fork of the parent does not own them.
        step()
