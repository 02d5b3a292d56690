"""What this machine offers a run: cores, memory, a device and a precision."""

import math
import os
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
"""A worker that imports torch takes about half of this, and the rest is left to others."""
LEAST_SECONDS_TO_LEARN_A_MOVE = 4e-6
"""More workers than the learner can keep up with would only wait."""


@dataclass(frozen=True)
class Sampling:
    """Who plays a call's games. With no `workers` here, one play loop plays them in lock-step."""

    workers: int = 0
    """Those that play whole games with their own copy of the policies."""
    ray: bool = False
    learner_plays: bool = True

    @property
    def asynchronous(self) -> bool:
        return self.workers > 0

    @property
    def actors(self) -> int:
        """Play loops."""
        return self.workers + self.learner_plays


@dataclass(frozen=True)
class Machine:
    """How one call uses the machine. A run can go on with another."""

    device: torch.device
    workers: int
    """Those of the `sampling`, or else processes that only step the games of its one loop."""
    sampling: Sampling
    threads: int
    overlap: bool
    """Whether learning has a thread of its own. A Python game in this process would starve it."""


def find_device(name: str) -> torch.device:
    """The device of this name; "auto" is a GPU where there is one."""
    if name not in DEVICES:
        raise unknown("device", name, DEVICES)
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("torch finds no CUDA device here; use --device cpu")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def choose_sampling(
    profile: Profile, compiled: bool, budget: Budget, device: torch.device, workers: int | None
) -> Sampling:
    """On this machine. Workers play on their own only where the clock ends the run anyway, since a
    seed must fix a run of so many moves. A GPU does better with all games in one batch."""
    if budget.moves or device.type != "cpu" or workers == 0:
        return Sampling()
    if workers:
        return Sampling(workers, learner_plays=False)
    if (budget.seconds or 0) < SHORTEST_RUN_WITH_WORKERS or os.name != "posix":
        return Sampling()
    if compiled:  # It plays beside the learner's thread already, and a worker measured no faster.
        return Sampling()
    useful = math.ceil(profile.seconds_per_move / LEAST_SECONDS_TO_LEARN_A_MOVE)
    return Sampling(max(min(usable_cores() - 1, usable_memory() // WORKER_BYTES - 1, useful), 0))


def thread_count(config: Config, plan: Plan, sampling: Sampling) -> int:
    """Torch's threads. In lock-step they do not depend on the workers, so the weights do not.

    Half the cores are left for playing; threads that have to wait for a core are ruinously slow.
    """
    cores = usable_cores()
    spare = min(cores // 2, cores if sampling.ray else cores - sampling.workers)
    limit = min(torch.get_num_threads(), spare, plan.batch_size // 256, 8)
    return config.training.threads or max(limit, 1)


def worker_count(game: Game, profile: Profile, config: Config, budget: Budget, threads: int) -> int:
    """In lock-step: workers where a step is slow enough, and the run long enough, to pay.

    `threads` learn while they play. With none, a lone worker would only be waited for.
    """
    games, cores = config.training.games_at_once, usable_cores()
    step = profile.seconds_per_move * profile.mean_moves / profile.mean_steps * games
    seconds = min(budget.seconds or 1e9, (budget.moves or 1e18) * profile.seconds_per_move)
    cheap = step < SLOWEST_STEP_WITHOUT_WORKERS or seconds < SHORTEST_RUN_WITH_WORKERS
    if game.compiled or cheap or cores == 1 or os.name != "posix":
        return 0
    spare = max(1, cores - threads)
    count = min(spare, games, int(step / SLOWEST_STEP_WITHOUT_WORKERS))
    return count if threads or count > 1 else 0
