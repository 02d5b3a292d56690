"""A pool of Ray actors, in which one that dies is replaced."""

import os
import time
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from gymleague.errors import GameError
from gymleague.parallel.calls import START_SECONDS, Host, build_arguments, read_reply
from gymleague.parallel.pickling import dumps
from gymleague.parallel.pool import BEAT_SECONDS, MOST_DEATHS, WORKER_DIED, WorkerPool, keeps_dying
from gymleague.parallel.ray_cluster import OFFLINE

_CLOSE_SECONDS = 2.0
_DEATHS = (
    ray.exceptions.RayActorError,
    ray.exceptions.ObjectLostError,
    ray.exceptions.OutOfMemoryError,
    ray.exceptions.ActorUnschedulableError,
)


class _RayHost(Host):
    def __init__(self, environment: dict[str, str]) -> None:
        super().__init__()
        if os.environ.get("http_proxy") == OFFLINE["http_proxy"]:
            for name in OFFLINE:  # Meant for Ray's own services, not for the user's game.
                os.environ.pop(name, None)
            os.environ.update(environment)


@dataclass
class _Member:
    actor: Any
    node: str
    deaths: int
    """The number of actors that have died in this position since its last answer."""
    call: Any = None
    building: bool = True
    waited: float = 0.0


class RayPool(WorkerPool):
    """A pool of actors on the joined cluster, spread over its nodes in proportion to their CPUs.

    They reserve no CPU, so that the nodes that are left always have room for replacements.
    """

    def __init__(self, factory: Callable[[], Any], size: int, timeout: float) -> None:
        self.size, self._timeout = size, timeout
        self._build = dumps(build_arguments(factory))
        self._class = ray.remote(num_cpus=0)(_RayHost)
        self._warned: set[str] = set()
        self._members: dict[int, _Member] = {}
        try:
            for worker in range(size):
                self._start(worker, deaths=0)
            while len(self.idle()) < size:
                self.receive()
        except BaseException:
            self.close()
            raise

    def idle(self) -> list[int]:
        return [worker for worker, member in self._members.items() if member.call is None]

    def send(self, worker: int, method: str, *arguments: Any) -> None:
        member = self._members[worker]
        member.call, member.waited = member.actor.answer.remote(method, dumps(arguments)), 0.0
        self._members[worker] = self._members.pop(worker)  # Keeps the oldest call first.

    def receive(self) -> tuple[int, Any] | None:
        calls = {m.call: worker for worker, m in self._members.items() if m.call is not None}
        began = time.monotonic()
        ready, _ = ray.wait(list(calls), timeout=BEAT_SECONDS)
        # The cap leaves out time during which this process was suspended.
        self._count_waiting(min(time.monotonic() - began, BEAT_SECONDS))
        if not ready:
            return None
        member = self._members[worker := calls[ready[0]]]
        building, member.building, member.call = member.building, False, None
        try:
            result = read_reply(ray.get(ready[0]), self._warned)
        except _DEATHS:
            self._replace(worker)
            result = WORKER_DIED
        if building:
            return None
        member.deaths = 0
        return worker, result

    def close(self) -> None:
        members, self._members = list(self._members.values()), {}
        closing = [member.actor.answer.remote("close", b"") for member in members]
        ray.wait(closing, num_returns=len(closing), timeout=_CLOSE_SECONDS)
        for member in members:
            ray.kill(member.actor)

    def _start(self, worker: int, deaths: int) -> None:
        load = Counter(member.node for member in self._members.values())
        cpus = {n["NodeID"]: n["Resources"].get("CPU", 0) for n in ray.nodes() if n["Alive"]}
        node = max(cpus, key=lambda node: cpus[node] / (load[node] + 1))
        # Ray ignores a soft affinity for an actor that reserves nothing.
        place = NodeAffinitySchedulingStrategy(node, soft=False)
        environment = {name: os.environ[name] for name in OFFLINE if name in os.environ}
        actor = self._class.options(scheduling_strategy=place).remote(environment)
        call = actor.answer.remote("build", self._build)
        self._members[worker] = _Member(actor, node, deaths, call)

    def _replace(self, worker: int) -> None:
        member = self._members.pop(worker)
        ray.kill(member.actor)
        if member.deaths + 1 >= MOST_DEATHS:
            raise keeps_dying()
        warnings.warn(f"Ray actor {worker} died, and is being replaced", stacklevel=2)
        self._start(worker, member.deaths + 1)

    def _count_waiting(self, seconds: float) -> None:
        for member in self._members.values():
            member.waited += seconds
            limit = self._timeout + START_SECONDS * member.building
            if member.call is not None and member.waited > limit:
                raise GameError(
                    f"the game hangs: a Ray actor gave no answer in {limit:g} s; if it is only "
                    "slow, raise the limit with --set game.timeout=SECONDS"
                )
