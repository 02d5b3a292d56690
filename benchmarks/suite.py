"""The defaults beside other choices, on seven games: `python benchmarks/suite.py [GAME ...]`.

Runs have equal moves and never read the clock, so they share the cores and repeat exactly. Each
figure is the mean of the seeds, with half their range.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch

import gymleague
from gymleague.arena.exploitability.exact import exact_exploitability
from gymleague.parallel.resources import usable_cores


class Task(NamedTuple):
    game: str
    moves: int
    opponent: str | None = None
    game_args: dict | None = None


TASKS = {
    "Connect Four": Task("connect_four_v3", 300_000, "alphabeta:4"),
    "Othello": Task("othello", 300_000, "alphabeta:3"),
    "Hex": Task("hex", 300_000, "mcts:50", {"size": 7}),
    "Large Hex": Task("hex", 600_000, "mcts:50", {"size": 11}),
    "Kuhn": Task("openspiel:kuhn_poker", 500_000),
    "CartPole": Task("CartPole-v1", 30_000),
    "Particle": Task("mpe/simple-v3", 10_000),
}
OTHER_CHOICES = {
    "Defaults": {},
    "Adam": {"learner.optimizer": "adam"},
    "Double DQN targets only": {"learner.trace": None},
    "No replay": {"replay.replay_ratio": 0},
}
BOARD_CHOICES = OTHER_CHOICES | {
    "Adam": {"learner.optimizer": "adam", "learner.learning_rate": 0.004},
    "No line patterns": {"learner.patterns": 0},
    "No soft targets": {"learner.soft_targets": False},
}


def run(task, settings, seed):
    """A score against the task's opponent; else exploitability in poker, or the mean return."""
    torch.set_num_threads(1)
    with TemporaryDirectory() as folder:
        options = {"seed": seed, "game_args": task.game_args, "workers": 0}
        gymleague.train(task.game, folder, moves=task.moves, settings=settings, **options)
        if "poker" in task.game:
            return exact_exploitability(task.game, gymleague.load(folder))
        players = [f"ours={folder}", *filter(None, [task.opponent])]
        ours = gymleague.tournament(task.game, players, 300 if task.opponent else 50, **options)
    return ours["ours"].score if task.opponent else ours["ours"].mean_return


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=list(TASKS), help=", ".join(TASKS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--try", dest="trial", metavar="JSON", help="{name: settings}, instead")
    options = parser.parse_args()
    with ProcessPoolExecutor(usable_cores(), get_context("spawn")) as pool:
        runs = {}
        for name in options.games:
            choices = BOARD_CHOICES if TASKS[name].opponent else OTHER_CHOICES
            for choice, settings in json.loads(options.trial or json.dumps(choices)).items():
                seeds = range(options.seeds)
                runs[name, choice] = [pool.submit(run, TASKS[name], settings, s) for s in seeds]
        for (name, choice), futures in runs.items():
            figures = [future.result() for future in futures]
            print(f"{name}, {choice}: {np.mean(figures):.3g} ± {np.ptp(figures) / 2:.2g}")
