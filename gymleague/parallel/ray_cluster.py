"""Starts or joins a Ray cluster, and afterwards stops whatever it started."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import AbstractContextManager, contextmanager
from types import ModuleType
from typing import Any

from gymleague.errors import InputError, import_extra

CONNECT_SECONDS = 5
TESTED_RAY = "ray>=2.61,<2.62"

# Ray's usage reporter asks cloud metadata servers where it runs even when it is disabled. A proxy
# that is no URL fails its requests before they open a socket.
OFFLINE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    **{f"{scheme}_proxy": "off://" for scheme in ("http", "https")},
    "no_proxy": "",
    "NO_PROXY": "",
}


@contextmanager
def ray_cluster(address: str) -> Iterator[int]:
    """Connect to Ray within the block, and yield the cluster's number of CPUs.

    `address` is "local" for an instance of our own, "auto", or a head node's "HOST:PORT". A
    connection that the caller's program has already made is used as it is, and left open.
    """
    ray = import_extra("ray", "ray")
    ours = not ray.is_initialized()
    try:
        if ours:
            with _same_sigterm_handler():
                _start(ray) if address == "local" else _join(ray, address)
        yield int(ray.cluster_resources().get("CPU", 0))
    finally:
        if ours and ray.is_initialized():  # Ray shuts itself down when Python exits.
            ray.shutdown(wait_for_processes=True)


def _start(ray: ModuleType) -> None:
    with (
        _changed(os.environ, OFFLINE | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}),
        # Without clusters Ray listens on loopback alone. Under `uv run` it would upload the
        # working folder and build its workers another environment.
        _switches(ray, ENABLE_RAY_CLUSTER=False, RAY_ENABLE_UV_RUN_RUNTIME_ENV=False),
    ):
        ray.init("local", include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False)


def _join(ray: ModuleType, address: str) -> None:
    advice = "start one with `ray start --head`, run this on one of its nodes, or use --ray local"
    host, _, port = address.rpartition(":")
    if address != "auto" and not (host and "/" not in host and port.isdecimal()):
        raise InputError(
            f"{address!r} is not a Ray address; give local, auto or the head's HOST:PORT"
        )
    try:
        if address != "auto":  # Ray itself would keep trying for minutes.
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        with _switches(ray, NUM_REDIS_GET_RETRIES=1):
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, OverflowError, RuntimeError, ray.exceptions.RayError) as error:
        cause = " ".join(str(error.__cause__ or error).split())[:160]
        raise InputError(f"no Ray cluster can be joined at {address} ({cause}); {advice}") from None


def _switches(ray: ModuleType, **values: Any) -> AbstractContextManager[None]:
    """Override some of Ray's constants within a block.

    Their environment variables would not do: Ray reads those once, on import, which may be past,
    and they would then hold for any cluster that the caller's program joins later.
    """
    constants = vars(ray._private.ray_constants)
    if missing := sorted(values.keys() - constants.keys()):
        raise InputError(f"Ray {ray.__version__} lacks {missing[0]}; pip install '{TESTED_RAY}'")
    return _changed(constants, values)


@contextmanager
def _changed(settings: MutableMapping[str, Any], values: Mapping[str, Any]) -> Iterator[None]:
    before = {name: settings[name] for name in values if name in settings}
    settings.update(values)
    try:
        yield
    finally:
        for name in values.keys() - before.keys():
            settings.pop(name, None)
        settings.update(before)


@contextmanager
def _same_sigterm_handler() -> Iterator[None]:
    """Restore the SIGTERM handler after the block, since Ray's own exits with another status."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
