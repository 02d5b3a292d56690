"""The cores and memory that this process may use, which in a container are not the host's."""

import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

MEMBERSHIPS = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """Return the number of cores that this process's affinity and CPU quota allow."""
    if sys.platform != "linux":
        return psutil.cpu_count(False) or 1
    cores = len(os.sched_getaffinity(0))
    for group in _cgroups("cpu"):
        match _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                cores = min(cores, math.ceil(quota / period))
    return cores


def usable_memory() -> int:
    """Return the bytes that this process may use: the least of RAM, its quota and its `ulimit`."""
    limits = [psutil.virtual_memory().total]
    if sys.platform == "linux":
        for group in _cgroups("memory"):
            limits += _numbers(group, "memory.max", "memory.limit_in_bytes")
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                limits.append(max(limit - taken, 0))
    return min(limits)


def _cgroups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's cgroup and its ancestors, for cgroup v1 or v2."""
    for line in MEMBERSHIPS.read_text().splitlines() if MEMBERSHIPS.exists() else []:
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            root = CGROUPS / controller if controllers else CGROUPS
            yield from (root / group for group in (own, *own.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    """Return the numbers in a cgroup's files, skipping "max" and -1, which mean no limit."""
    files = [group / name for name in names if os.access(group / name, os.R_OK)]
    return [int(word) for file in files for word in file.read_text().split() if word.isdecimal()]
