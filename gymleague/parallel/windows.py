"""Starts, waits for and ends worker processes on Windows, with the names of `posix.py`."""
# ruff: noqa: E402

import sys

assert sys.platform == "win32"  # Type checkers skip the file on other systems.

import ctypes
import os
import signal
import struct
import subprocess
import time
from collections.abc import Callable, Sequence
from ctypes.wintypes import HANDLE
from multiprocessing.connection import PipeConnection as Connection
from multiprocessing.connection import wait
from typing import Any

_KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
_KERNEL.CreateJobObjectW.restype = HANDLE
_EXTENDED_LIMITS = 9
_KILL_ON_CLOSE = struct.pack("16xI124x", 0x2000)
"""A 64-bit JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE set."""


def yield_core() -> None:
    """Let another process use this core."""
    time.sleep(0)


def readable(connections: Sequence[Connection], seconds: float) -> list[Connection]:
    """Wait up to `seconds`, and return the connections that have a message or have closed."""
    return wait(connections, seconds) if connections else []


def launch(
    arguments: list[str], pipes: list[int], memory: list[int], **options: Any
) -> tuple[subprocess.Popen[bytes], Callable[[], None]]:
    """Start a Python that inherits `pipes`, and return it with a function to kill it.

    The kill takes all that the process started, and so does our own end, since that closes the job.
    Shared `memory` is found by name here, and is not inherited.
    """
    for pipe in pipes:
        os.set_handle_inheritable(pipe, True)
    # A venv's python.exe only launches the real one, which could then start outside the job.
    options["env"] = options["env"] | {"__PYVENV_LAUNCHER__": sys.executable}
    process = subprocess.Popen(
        [sys._base_executable, *arguments, "job"],
        startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": list(pipes)}),
        creationflags=subprocess.CREATE_NEW_PROCESS_GROUP,  # Ctrl-C is for the parent.
        **options,
    )
    job = HANDLE(_KERNEL.CreateJobObjectW(None, None))

    def kill() -> None:
        process.kill()
        _KERNEL.CloseHandle(job)
        process.wait()

    if not (
        _KERNEL.SetInformationJobObject(job, _EXTENDED_LIMITS, _KILL_ON_CLOSE, len(_KILL_ON_CLOSE))
        and _KERNEL.AssignProcessToJobObject(job, HANDLE(process._handle))
    ):
        error = ctypes.WinError(ctypes.get_last_error())
        kill()
        raise error
    return process, kill


def bind_to_parent(tie: str, pipes: list[int]) -> None:
    """Leave Ctrl-Break to the parent, and keep this worker's `pipes` from programs it starts."""
    signal.signal(signal.SIGBREAK, lambda *_: None)
    for pipe in pipes:
        os.set_handle_inheritable(pipe, False)
