"""How much of a default run is its network's own work: `python benchmarks/limit.py`.

The limit is the time of one forward pass for each move, and of the run's updates with their target
passes, on ready tensors. It is timed right after the run, with the best number of threads.
"""

import argparse
import os
import time

import numpy as np
import torch
from measuring import machine, pinned, trained

import gymleague
from gymleague.algorithms.dqn.settings import DQNConfig
from gymleague.games.inspection.profile import profile_game
from gymleague.nn.inference import bf16_helps, infer
from gymleague.training.run_folder import RunFolder


def seconds_per_call(function, seconds):
    calls, began = 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        function()
        calls += 1
    return (time.perf_counter() - began) / calls


def limit_seconds(game, run, threads):
    torch.set_num_threads(threads)
    np.ones(30_000_000, np.uint8)  # After this, as in a run, glibc keeps freed memory for reuse.
    folder = RunFolder(run["run"])
    config, (saved,) = folder.record().config, folder.checkpoint()["trainer"]["learners"]
    config = config.with_sections(DQNConfig(**config.model_extra))
    settings, network = config.learner, gymleague.load(run["run"]).members[0][1].policies[0]
    network.averaging, bf16 = False, bf16_helps(torch.device("cpu"), may_measure=True)
    learner = gymleague.DoubleDQN(
        network.requires_grad_(), optimizer=settings.optimizer, learning_rate=1e-5, bf16=bf16
    )
    rng, seen = np.random.default_rng(0), profile_game(gymleague.find_game(game)).observations[0]
    size, games = settings.batch_size, config.training.games_at_once
    states = torch.from_numpy(rng.choice(seen, max(size, games)))
    seats = torch.zeros(len(states), dtype=torch.int64)
    actions = torch.from_numpy(rng.integers(network.actions, size=size))
    batch, targets = (
        {"state": states[:size], "seat": seats[:size], "action": actions},
        torch.zeros(size),
    )
    replayed = round(size * config.replay.replay_ratio)

    def update():
        for _ in range(2):
            infer(network, states[:replayed], seats[:replayed], bf16=bf16)
        learner.update(batch, targets)

    def act():
        infer(network, states[:games], seats[:games], bf16=bf16)

    seconds_per_call(lambda: (act(), update()), 0.5)
    acting = run["moves"] / games * seconds_per_call(act, 2)
    return acting + saved["learner"]["groups"][0]["updates"] * seconds_per_call(update, 5)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="connect_four_v3")
    parser.add_argument("--time", default="2m")
    options = parser.parse_args()
    print(machine())
    for cores in sorted({1, len(os.sched_getaffinity(0))}):
        with pinned(cores), trained(options.game, "--time", options.time, "--seed", 0) as run:
            limit = min(limit_seconds(options.game, run, n) for n in sorted({1, cores}))
        print(
            f"{cores} cores: {run['moves_per_second']:,.0f} moves/s, of a limit of "
            f"{run['moves'] / limit:,.0f}: {limit / run['seconds']:.0%}"
        )
