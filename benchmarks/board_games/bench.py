"""Makes the runs and trials that a folder still lacks, each on cores of its own."""

import json
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import torch


class Bench:
    """The suite's results. A run or a trial that fails is reported, and the rest go on."""

    def __init__(self, options):
        self.options = options
        self.runs = {}
        """The measurements of each run that a row has used."""
        self.failed = set()

    def measure(self, trials):
        """Return the result of each trial, or None where it or one of its runs failed."""
        runs = [run for trial in trials for run in trial.runs]
        self._make(runs, self.options.cores)
        self.runs |= {run: self._read(run) for run in runs if run not in self.failed}
        self._make([trial for trial in trials if self.failed.isdisjoint(trial.runs)], 1)
        return {trial: self._read(trial) for trial in trials}

    def _read(self, job):
        file = job.file(self.options)
        return json.loads(file.read_text()) if file.exists() else None

    def _make(self, jobs, cores_each):
        jobs = [job for job in dict.fromkeys(jobs) if not (job in self.failed or self._read(job))]
        context, cores = get_context("spawn"), sorted(os.sched_getaffinity(0))
        free, workers = context.SimpleQueue(), len(cores) // cores_each
        for worker in range(workers):
            free.put(cores[worker * cores_each : (worker + 1) * cores_each])
        pool = ProcessPoolExecutor(workers, context, _take_cores, (free,))
        try:
            for job, future in [(job, pool.submit(job.make, self.options)) for job in jobs]:
                if error := future.exception():
                    self.failed.add(job)
                outcome = f"FAILED: {error!r}" if error else self._read(job)
                print(f"{job.game}, {job}: {outcome}", file=sys.stderr, flush=True)
        finally:
            pool.shutdown(cancel_futures=True)


def _take_cores(free):
    os.sched_setaffinity(0, free.get())
    torch.set_num_threads(1)
