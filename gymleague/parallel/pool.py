"""Pools of workers, which are processes on this machine or actors on a cluster."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

from gymleague.errors import GameError
from gymleague.observation.shared import SharedMemory
from gymleague.parallel.process import system
from gymleague.parallel.worker import TIMEOUT_REMEDY, Worker, close_all

MOST_DEATHS = 4
"""The worker deaths, over one job or in a row without an answer, that stop all work."""

BEAT_SECONDS = 0.1
LONGEST_PAUSE = 1.0
"""The most seconds that one gap between polls counts towards a timeout, in case of a suspend."""

WORKER_DIED = object()
"""The answer given for a worker that died. A new worker has taken its number."""


class WorkerPool(ABC):
    """A pool of `size` workers, each of which hosts an object and runs one call at a time."""

    size: int

    def started(self) -> bool:
        """Return whether a call would begin at once, without waiting for a worker to start."""
        return True

    def answered(self) -> bool:
        """Return whether an answer may be ready, so that a busy caller should `receive`."""
        return True

    @abstractmethod
    def idle(self) -> list[int]:
        """Return the numbers of the workers that can take a call."""

    @abstractmethod
    def send(self, worker: int, method: str, *arguments: Any) -> None:
        """Start a call of a hosted object's `method`."""

    @abstractmethod
    def receive(self) -> tuple[int, Any] | None:
        """Return a worker and its answer (maybe `WORKER_DIED`), or None after a short wait."""

    @abstractmethod
    def close(self) -> None:
        """End the workers."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class ProcessPool(WorkerPool):
    """A pool with a local process for each of `factories`. A worker's death is an error.

    Callers that work in lock-step use `workers` directly. `Worker` describes the other arguments.
    """

    def __init__(
        self,
        factories: Sequence[Callable[[], Any]],
        timeout: float | None,
        memory: SharedMemory | None = None,
        remedy: str = TIMEOUT_REMEDY,
    ) -> None:
        self.size = len(factories)
        self.workers: list[Worker] = []
        self._busy: list[int] = []
        self._starting, self._polled_at = list(range(self.size)), time.monotonic()
        warned: set[str] = set()
        try:
            self.workers.extend(Worker(one, memory, timeout, warned, remedy) for one in factories)
        except BaseException:
            self.close()
            raise

    def started(self) -> bool:
        while self._starting and (worker := self._first_to_answer(self._starting, 0)) is not None:
            self._starting.remove(worker)
            self.workers[worker].settle()
        return not self._starting

    def answered(self) -> bool:
        return self._first_to_answer(self._busy, 0) is not None

    def idle(self) -> list[int]:
        return [worker for worker in range(self.size) if worker not in self._busy]

    def send(self, worker: int, method: str, *arguments: Any) -> None:
        self.workers[worker].send(method, *arguments)
        self._starting = [other for other in self._starting if other != worker]
        self._polled_at = self._polled_at if self._busy else time.monotonic()
        self._busy.append(worker)

    def receive(self) -> tuple[int, Any]:
        while (worker := self._first_to_answer(self._busy, BEAT_SECONDS)) is None:
            pass
        self._busy.remove(worker)
        return worker, self.workers[worker].receive()

    def close(self) -> None:
        close_all(self.workers)

    def _first_to_answer(self, among: list[int], seconds: float) -> int | None:
        """Return the earliest called of the workers that answer within `seconds`, or None."""
        ready = system.readable([self.workers[worker].replies for worker in among], seconds)
        before, self._polled_at = self._polled_at, time.monotonic()
        answering = [worker for worker in among if self.workers[worker].replies in ready]
        for worker in set(among).difference(answering):
            self.workers[worker].count_waiting(min(self._polled_at - before, LONGEST_PAUSE))
        return answering[0] if answering else None


def keeps_dying() -> GameError:
    """Return the error to raise when workers die too often to be worth replacing."""
    return GameError(
        f"{MOST_DEATHS} workers died in a row; the game crashes, memory runs out or a node lacks "
        "gymleague, so try it with no workers and check the nodes"
    )
