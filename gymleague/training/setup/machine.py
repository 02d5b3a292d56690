"""Chooses the device, the workers and the threads that a run uses on this machine."""

import math
from dataclasses import dataclass

import torch

from gymleague.algorithms.task import Plan
from gymleague.errors import InputError, unknown
from gymleague.games.contract import Game
from gymleague.games.inspection.profile import Profile
from gymleague.parallel.resources import usable_cores, usable_memory
from gymleague.training.setup.budget import Budget
from gymleague.training.setup.config import Config

DEVICES = ("auto", "cpu", "cuda")
SLOWEST_STEP_WITHOUT_WORKERS = 5e-4
SHORTEST_RUN_WITH_WORKERS = 10.0
WORKER_BYTES = 2**30
"""The memory budgeted for each worker. One that imports torch takes about half of it."""
LEAST_SECONDS_TO_LEARN_A_MOVE = 4e-6
"""The least time that learning from a move takes, which caps the number of useful workers."""


@dataclass(frozen=True)
class Sampling:
    """How games are sampled. With no `workers`, one play loop steps all games in lock-step."""

    workers: int = 0
    """The number of workers that play whole games with their own copy of the policies."""
    ray: bool = False
    learner_plays: bool = True

    @property
    def asynchronous(self) -> bool:
        return self.workers > 0

    @property
    def actors(self) -> int:
        """The number of play loops: one per worker, and the learner's own if it plays."""
        return self.workers + self.learner_plays


@dataclass(frozen=True)
class Machine:
    """The device, processes and threads that a run uses. They may differ when it is resumed."""

    device: torch.device
    workers: int
    """The number of worker processes: the `sampling`'s, or else those that only step games."""
    sampling: Sampling
    threads: int
    overlap: bool
    """Whether learning has a thread of its own. A Python game in this process would starve it."""


def find_device(name: str) -> torch.device:
    """Return the torch device of this name. "auto" is the CPU, until a trial favours a GPU."""
    if name not in DEVICES:
        raise unknown("device", name, DEVICES)
    if name != "cuda":
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise InputError("torch finds no CUDA device here; use --device cpu")
    try:
        torch.ones(2, device=name).sum().item()
    except (RuntimeError, AssertionError) as error:  # An old card has no kernels.
        cause = str(error).splitlines()[0]
        raise InputError(f"torch cannot use this GPU ({cause}); use --device cpu") from None
    return torch.device(name)


def choose_sampling(
    profile: Profile, compiled: bool, budget: Budget, device: torch.device, workers: int | None
) -> Sampling:
    """Choose how to sample on this machine. Workers play asynchronously only under a time budget,
    since a seed must fix a run of so many moves. A GPU does better with all games in one batch."""
    if budget.moves or device.type != "cpu" or workers == 0:
        return Sampling()
    if workers:
        return Sampling(workers, learner_plays=False)
    if (budget.seconds or 0) < SHORTEST_RUN_WITH_WORKERS:
        return Sampling()
    if compiled:  # It plays beside the learner's thread already, and a worker measured no faster.
        return Sampling()
    useful = math.ceil(profile.seconds_per_move / LEAST_SECONDS_TO_LEARN_A_MOVE)
    return Sampling(max(min(usable_cores() - 1, usable_memory() // WORKER_BYTES - 1, useful), 0))


def thread_count(config: Config, plan: Plan, sampling: Sampling) -> int:
    """Return torch's thread count. In lock-step it ignores the workers, so the weights do too.

    Half the cores are left for playing; threads that have to wait for a core are very slow.
    """
    cores = usable_cores()
    spare = min(cores // 2, cores if sampling.ray else cores - sampling.workers)
    limit = min(torch.get_num_threads(), spare, plan.batch_size // 256, 8)
    return config.training.threads or max(limit, 1)


def worker_count(game: Game, profile: Profile, config: Config, budget: Budget, threads: int) -> int:
    """Return the number of lock-step workers: 0 unless steps are slow and the run is long.

    `threads` learn while the workers play. With none, a single worker would gain nothing.
    """
    games, cores = config.training.games_at_once, usable_cores()
    step = profile.seconds_per_move * profile.mean_moves / profile.mean_steps * games
    seconds = min(budget.seconds or 1e9, (budget.moves or 1e18) * profile.seconds_per_move)
    cheap = step < SLOWEST_STEP_WITHOUT_WORKERS or seconds < SHORTEST_RUN_WITH_WORKERS
    if game.compiled or cheap or cores == 1:
        return 0
    spare = max(1, cores - threads)
    count = min(spare, games, int(step / SLOWEST_STEP_WITHOUT_WORKERS))
    return count if threads or count > 1 else 0
