"""Shares jobs among the workers of a pool, which do them a time slice at a time."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar

from gymleague.parallel.pool import MOST_DEATHS, WORKER_DIED, WorkerPool, keeps_dying

Job = TypeVar("Job")
Result = TypeVar("Result")

SLICE_SECONDS = 0.05


class SharedJobs(Generic[Job]):
    """A queue of jobs that a pool works through. A job whose worker dies starts again.

    Each worker's object has `work(job, extra(worker, job))`, which starts a job, and `work()`,
    which continues it. Both return None until the result is ready.
    """

    def __init__(
        self, pool: WorkerPool, jobs: Iterable[Job], extra: Callable[[int, Job], Any]
    ) -> None:
        self._pool, self._extra = pool, extra
        self._new = enumerate(jobs)
        self._waiting: deque[tuple[int, Job]] = deque()
        self.running: dict[int, tuple[int, Job]] = {}
        """The index and the job that each busy worker is running."""
        self._results: dict[int, Any] = {}
        self._deaths = Counter[int]()
        self._due = 0

    def __bool__(self) -> bool:
        return bool(self.running) or self._any_waiting()

    def offer(self, worker: int) -> bool:
        """Start the next job on an idle worker. Return False if no job is waiting."""
        if not self._any_waiting():
            return False
        _, job = self.running[worker] = self._waiting.popleft()
        self._pool.send(worker, "work", job, self._extra(worker, job))
        return True

    def hear(self, worker: int, answer: Any) -> None:
        """Handle a running worker's answer: its result, None if unfinished, or `WORKER_DIED`."""
        if answer is None:
            self._pool.send(worker, "work")
            return
        index, job = self.running.pop(worker)
        if answer is not WORKER_DIED:
            self._results[index] = answer
            return
        self._waiting.appendleft((index, job))
        self._deaths[index] += 1
        if self._deaths[index] >= MOST_DEATHS:
            raise keeps_dying()

    def results(self) -> Iterator[Any]:
        """Yield new results in the order of the jobs, up to the first job that is unfinished."""
        while self._due in self._results:
            self._due += 1
            yield self._results.pop(self._due - 1)

    def _any_waiting(self) -> bool:
        if not self._waiting and (job := next(self._new, None)):
            self._waiting.append(job)
        return bool(self._waiting)


def for_a_slice(steps: Iterator[Result | None]) -> Result | None:
    """Advance a job for one time slice, so that a slow job can be told from a hung one."""
    until = time.monotonic() + SLICE_SECONDS
    while (result := next(steps)) is None and time.monotonic() < until:
        pass
    return result
