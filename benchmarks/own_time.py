"""Where a run on one core spends its time: `python benchmarks/own_time.py [GAME ...]`.

A timer looks at the stack every millisecond. The game is all that its own code calls, the network
is torch's passes and the optimizer, and the rest is gymleague's own.
"""

import argparse
import signal
import time
import traceback
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from measuring import machine, pinned

import gymleague

GAMES = ("LunarLander-v3", "BipedalWalker-v3", "simple_spread_v4", "connect_four_v3")
OURS, TORCH = (str(Path(package.__file__).parent) for package in (gymleague, torch))
LIBRARIES = ("numpy", "contextlib", "<frozen")


def owner(frame):
    files = [caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame)]
    if any(file.startswith(TORCH) for file in files):
        return "network"
    innermost = next((index for index, file in enumerate(files) if file.startswith(OURS)), 0)
    foreign = [file for file in files[:innermost] if not any(name in file for name in LIBRARIES)]
    return "game" if foreign and "adapters" in files[innermost] else "own"


def shares(game, seconds):
    spent = Counter()

    def sample(_, frame):
        nonlocal last
        spent[owner(frame)] += time.perf_counter() - last
        last = time.perf_counter()

    with TemporaryDirectory() as folder:
        statuses = iter(gymleague.Training(game, folder, time=seconds, seed=0, compiled=False))
        next(statuses)  # Loads the compiled code.
        signal.signal(signal.SIGPROF, sample)
        last = time.perf_counter()
        while True:
            signal.setitimer(signal.ITIMER_PROF, 1e-3, 1e-3)
            status = next(statuses, None)
            signal.setitimer(signal.ITIMER_PROF, 0)
            if status is None:
                return [spent[name] / spent.total() for name in ("game", "network", "own")]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=GAMES)
    parser.add_argument("--seconds", type=float, default=20)
    options = parser.parse_args()
    with pinned(1):
        torch.set_num_threads(1)
        print(f"{machine()}\n| Game | The game | The network | Our own |\n|---|---|---|---|")
        for game in options.games:
            cells = " | ".join(f"{share:.0%}" for share in shares(game, options.seconds))
            print(f"| `{game}` | {cells} |", flush=True)
