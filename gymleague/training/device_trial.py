"""Chooses a run's device under `--device auto`, by training briefly on each."""

import time
from collections.abc import Callable
from dataclasses import replace

import torch

from gymleague.errors import InputError
from gymleague.training.setup.assembly import Request, Setup
from gymleague.training.setup.budget import Budget
from gymleague.training.throwaway import throwaway

SHORTEST_RUN = 60.0
"""The least budget in seconds that can repay a trial."""
TRIAL_SECONDS = 2.0
"""The time for which a device warms up, and then again the time for which it is measured."""
LEAST_GAIN = 1.2


def on_best_device(prepare: Callable[[Request], Setup], request: Request, budget: Budget) -> Setup:
    """Return the request's setup. "auto" is the CPU, unless a GPU makes clearly more moves.

    A budget of moves gets no trial, since a clock must not decide a run that a seed is to fix.
    """
    setup = prepare(request)
    long = not budget.moves and (budget.seconds or 0) >= SHORTEST_RUN
    if not (request.device == "auto" and long and not request.ray and torch.cuda.is_available()):
        return setup
    try:
        on_gpu = prepare(replace(request, device="cuda"))
        gain = moves_per_second(on_gpu) / moves_per_second(setup)
    except (InputError, torch.OutOfMemoryError, torch.AcceleratorError) as error:
        cause = str(error).splitlines()[0].removesuffix("; use --device cpu")
        return replace(setup, device_note=f"Using the CPU, since the GPU's trial failed: {cause}")
    setup, used = (on_gpu, "GPU") if gain >= LEAST_GAIN else (setup, "CPU")
    note = f"Using the {used}; in a trial the GPU made {gain:.2g} times the CPU's moves."
    return replace(setup, device_note=note)


def moves_per_second(setup: Setup) -> float:
    """Return the speed at which a throwaway copy of a run trains, with its workers."""
    with throwaway(setup) as trainer:
        while not trainer.has_started():
            trainer.step(0.0)
        for _ in range(2):
            moves, began = trainer.moves, time.perf_counter()
            while (seconds := time.perf_counter() - began) < TRIAL_SECONDS:
                trainer.step(0.0)
        return max(trainer.moves - moves, 1) / seconds
