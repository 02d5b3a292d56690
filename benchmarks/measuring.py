"""What the training benchmarks share: a run in a process of its own, and the machine's name."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import torch


def machine():
    """The processor, and the cores that may be used."""
    cores = len(os.sched_getaffinity(0))
    return f"{torch.cpu.get_capabilities()['cpu_name']}, {cores} core{'s' * (cores > 1)}"


@contextmanager
def trained(game, *flags):
    """The JSON of `gymleague train`, plus its peak memory in bytes, while its folder exists."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "gymleague", "train", game, "--out", folder, "--json"]
        process = subprocess.Popen(
            [*command, *map(str, flags)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"failed: {' '.join(process.args)}")
        yield {**json.loads(output), "peak_bytes": usage.ru_maxrss * 1024}


@contextmanager
def pinned(cores, first=0):
    """Keep this thread, and the processes that it starts, on so many of its cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[first : first + cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
