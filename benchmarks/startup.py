"""What `gymleague train` takes beyond its budget: `python benchmarks/startup.py [GAME ...]`.

That is importing, looking at the game, compiling and exiting. With cold caches, numba has compiled
nothing yet. Each figure is also given in units of `import torch`.
"""

import argparse
import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

from measuring import machine, trained

GAMES = ("CartPole-v1", "Pendulum-v1", "simple_spread_v4", "connect_four_v3")


def overhead(game):
    began = time.perf_counter()
    with trained(game, "--time", 0.5, "--seed", 0) as run:
        return time.perf_counter() - began - run["seconds"]


def importing_torch():
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import torch"], check=True)
    return time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=GAMES)
    games, unit = parser.parse_args().games, min(importing_torch() for _ in range(3))
    print(f"{machine()}; `import torch` takes {unit:.1f} s\n| Game | Cold | Warm |\n|---|---|---|")
    for game in games:
        with TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
            cold, *warm = (overhead(game) for _ in range(3))
        cells = (f"{seconds:.1f} s ({seconds / unit:.1f})" for seconds in (cold, min(warm)))
        print(f"| `{game}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
