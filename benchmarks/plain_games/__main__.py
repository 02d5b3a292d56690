"""Default settings beside the best Stable-Baselines3 learner, on sixteen games in plain Python.

    python benchmarks/plain_games [GAME ...] [--seconds 120] [--out runs/plain_games]

It takes over two hours on two cores. Runs that `--out` already holds are not made again.
"""

import argparse
from pathlib import Path

import numpy as np
from games import GAMES
from runs import OURS, RANDOM, Run, best_peers, curves
from summary import Comparison, plot, summary, table


def compare(games, seeds, seconds, folder):
    peers = best_peers(games, seconds, folder)
    kinds = {  # Our schedules follow the budget, so a shorter run is not the start of a longer one.
        game: [
            Run(game, OURS, 0, seconds),
            Run(game, peer, 0, seconds),
            Run(game, OURS, 0, seconds / 4, (1 / 2, 1)),
        ]
        for game, peer in peers.items()
    }
    random = {game: Run(game, RANDOM, 0, 0) for game in games}
    runs = [kind._replace(seed=seed) for own in kinds.values() for seed in seeds for kind in own]
    found = curves([*random.values(), *runs], folder)

    def of(kind):
        return np.array([found[kind._replace(seed=seed)] for seed in seeds])

    return {
        game: Comparison(peer, found[random[game]][0][2], *map(of, kinds[game]))
        for game, peer in peers.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", metavar="GAME", help=", ".join(GAMES))
    parser.add_argument("--seconds", type=float, default=120, help="of each run")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("runs/plain_games"))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    found = compare(options.games or [*GAMES], range(options.seeds), options.seconds, options.out)
    for title, held_out in (("Used in tuning", False), ("Held out", True)):
        if part := {name: one for name, one in found.items() if GAMES[name].held_out == held_out}:
            print(f"\n{table(part)}\n\n{title}: {summary(part)}")
    print(f"\nAll: {summary(found)}")
    plot(found, options.out / "plain_games.png")


if __name__ == "__main__":
    main()
