"""The suite's runs, each on one core. A result is kept in a file, so that the suite can go on."""

import json
import os
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch
from games import GAMES, Judge
from peers import CANDIDATES, train_peer

import gymleague
from gymleague.training.run_folder import RunFolder

OURS, RANDOM = "gymleague", "random"
MARKS = (1 / 12, 1 / 6, 1 / 3, 1 / 2, 1)
"""The shares of a run's time at which it is scored."""


class Run(NamedTuple):
    game: str
    tool: str
    """`OURS`, `RANDOM` or one of the game's `CANDIDATES`."""
    seed: int
    seconds: float
    marks: tuple[float, ...] = MARKS

    def file(self, folder):
        return folder / f"{self.game}; {self.tool}; seed {self.seed}; {self.seconds:g} s.json"


def best_peers(games, seconds, folder):
    """For each game, the candidate that scores best in a quarter of the time, on a seed apart."""
    trials = {
        game: [Run(game, peer, 100, seconds / 4, (1,)) for peer in CANDIDATES[game]]
        for game in games
    }
    found = curves([run for own in trials.values() for run in own], folder)
    return {game: max(own, key=lambda run: found[run][-1][2]).tool for game, own in trials.items()}


def curves(runs, folder):
    """(seconds, moves, score) at the marks of each run, by run."""
    context, cores = get_context("spawn"), os.sched_getaffinity(0)
    free = context.Queue()
    for core in cores:
        free.put(core)
    missing = [run for run in runs if not run.file(folder).exists()]
    with ProcessPoolExecutor(len(cores), context, _take_core, (free,)) as pool:
        for run, curve in zip(missing, pool.map(_curve, missing), strict=True):
            run.file(folder).write_text(json.dumps(curve))
            print(f"{run.file(folder).stem}: {curve[-1][2]:.4g}", flush=True)
    return {run: json.loads(run.file(folder).read_text()) for run in runs}


def _take_core(free):
    os.sched_setaffinity(0, {free.get()})
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")


@cache
def _judge(game):
    return Judge(GAMES[game])


def _curve(run):
    judge, marks = _judge(run.game), [share * run.seconds for share in run.marks]
    if run.tool == RANDOM:
        return [(0, 0, judge.score(gymleague.load("random", judge.game)))]
    if run.tool == OURS:
        return _train_ours(judge, run.seed, marks)
    return train_peer(judge, CANDIDATES[run.game][run.tool], run.seed, marks)


def _train_ours(judge, seed, marks):
    """A point of the curve is the last snapshot before its mark, or else the delivered one."""
    with TemporaryDirectory() as folder:
        result = gymleague.train(judge.game, folder, time=marks[-1], seed=seed)
        lines, league = RunFolder(folder).metrics(), RunFolder(folder).league()[0]
        times = [[0, *(line[key] for line in lines)] for key in ("moves", "elapsed")]
        snapshots = [league.members[id] for id in league.ids("snapshot")]
        dated = [(float(np.interp(one.moves, *times)), one) for one in snapshots]
        curve = []
        for mark in marks[:-1]:
            seconds, one = [dated[0], *(pair for pair in dated if pair[0] <= mark)][-1]
            player = gymleague.load(f"{folder}@{one.name}")
            curve.append((seconds, one.moves, judge.score(player, finished=False)))
        return [*curve, (result.seconds, result.moves, judge.score(gymleague.load(folder)))]
