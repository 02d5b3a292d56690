"""A copy of a run that trains in a temporary folder, so that it can be measured."""

import copy
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from tempfile import TemporaryDirectory

import torch

from gymleague.training import randomness
from gymleague.training.run_folder import RunFolder
from gymleague.training.setup.assembly import Setup, new_league
from gymleague.training.trainer import Trainer


@contextmanager
def throwaway(setup: Setup) -> Iterator[Trainer]:
    """Yield a trainer for `setup` that leaves no trace, and takes no snapshots by itself."""
    with ExitStack() as resources:
        folder = RunFolder(resources.enter_context(TemporaryDirectory()))
        policies, league = copy.deepcopy(setup.policies), new_league(setup.record, setup.guests)
        folder.rewind(None, league)
        trainer = Trainer(
            replace(setup, folder=folder, policies=policies, league=league), resources
        )
        trainer.phase_moves = sys.maxsize
        resources.enter_context(randomness.borrowed(setup.machine.device))
        resources.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(setup.machine.threads)
        yield trainer
