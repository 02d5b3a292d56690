"""What tests need in order to run on Windows too."""

import os

import psutil
import pytest

WINDOWS = os.name == "nt"
posix_only = pytest.mark.skipif(WINDOWS, reason="needs POSIX signals or files")


def open_handles():
    process = psutil.Process()
    return process.num_handles() if WINDOWS else process.num_fds()
