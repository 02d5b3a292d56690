"""Runs killed by `kill -9` at random moments all resume: `python benchmarks/survival.py`.

Half of them save after every step, so that most of those kills land in the middle of a save.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

import gymleague
from gymleague.training.run_folder import RunFolder

GAMES = [("connect_four_v3", 0), ("openspiel:kuhn_poker", 0), ("CartPole-v1", 1)]


def kill_and_resume(folder, game, workers, interval, delay):
    """Seconds of logged training lost, whether a save was cut, and processes left behind."""
    flags = f"--time 1h --workers {workers} --set training.checkpoint_seconds={interval}".split()
    flags += ["--set", "training.epoch_moves=500", "--set", "league.phase_moves=10000"]
    command = [sys.executable, "-m", "gymleague", "train", game, "--out", folder, *flags]
    process, run = subprocess.Popen(command, stdout=subprocess.DEVNULL), RunFolder(folder)
    while not run.is_run():
        assert process.poll() is None
        time.sleep(0.005)
    time.sleep(delay)
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    alive = psutil.wait_procs(children, 2)[1]
    cut = any(file.name != ".lock" for file in Path(folder).rglob(".*"))
    logged, saved = (
        run.metrics(),
        run.checkpoint() or {"seconds": 0, "trainer": {"loop": {"moves": 0}}},
    )
    resumed = gymleague.resume(folder, moves=1, workers=0)
    assert resumed.moves > saved["trainer"]["loop"]["moves"]
    gymleague.load(folder, game)
    lost = max(logged[-1]["elapsed"] - saved["seconds"], 0) if logged else 0
    return lost, cut, sum(child.status() != psutil.STATUS_ZOMBIE for child in alive)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30)
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    shared = set(Path("/dev/shm").iterdir())
    results = []
    for index in range(runs):
        with TemporaryDirectory() as folder:
            game, interval = GAMES[index % 3], index % 2
            results.append(kill_and_resume(folder, *game, interval, delay=rng.uniform(0, 3)))
    lost, cut, left = np.transpose(results)
    print(f"{runs} runs resumed, {cut.sum():.0f} of them killed with a file half written")
    print(f"Most lost, saving every step: {lost[::2].max():.2f} s")
    print(f"Most lost, saving every second or at 1% of the time: {lost[1::2].max():.2f} s")
    files = set(Path("/dev/shm").iterdir()) - shared
    print(f"Left behind: {left.sum():.0f} processes, {len(files)} shared files")
