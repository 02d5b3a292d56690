"""How soon each of PettingZoo's games is learned: `python benchmarks/bundled_games.py [GAME ...]`.

Each trains with default settings for the first of `--seconds`, and afresh for the next until it is
clearly better than random play. The trained player and `random` each take every side in turn
against `random`, on the same seeds. Prints a Markdown table.
"""

import argparse
import warnings
from tempfile import TemporaryDirectory

import numpy as np
from measuring import machine

import gymleague
from gymleague.arena.schedule import Schedule, play_out
from gymleague.games.adapters.registries import pettingzoo_ids
from gymleague.games.teams import side_of_seats, side_returns
from gymleague.training.run_folder import RunFolder

DEALS = 16, 4096
NO_SKILL = {"classic/rps-v2"}
"""Against random throws, every strategy scores 0."""
CLEARLY = 3
"""Standard errors. Two would be passed by luck in a table of so many trials."""


def returns_against_random(game, players, sides, deals):
    """The mean return over the sides of each of the two players, on each deal: [2, deals]."""
    side = np.tile(np.repeat(np.arange(len(sides)), deals), 2)
    player = np.repeat([0, 1], len(side) // 2)
    seating = np.where(side_of_seats(sides) == side[:, None], player[:, None], 1)
    # Random against random is the same game whichever side is watched.
    played = slice(len(side) // 2 + deals)
    schedule = Schedule(seating[played], np.arange(len(side))[played] % deals)
    with game.open(min(len(schedule.seeds), 64)) as games:
        returns = play_out(games, players.__getitem__, schedule).returns
    *trained, random = side_returns(returns, sides).reshape(-1, deals, len(sides))
    return np.mean([run[:, s] for s, run in enumerate(trained)], axis=0), random.mean(axis=1)


def row(name, budgets):
    game = gymleague.find_game(name)
    for seconds in budgets:
        with TemporaryDirectory() as folder:
            run = gymleague.train(game, folder, time=seconds, seed=0)
            sides = RunFolder(folder).record().sides
            players = [gymleague.load(folder, seed=0), gymleague.load("random", game)]
        deals = int(np.clip(run.games / 3 / (len(sides) + 1), *DEALS))
        trained, random = returns_against_random(game, players, sides, deals)
        gain, error = (trained - random).mean(), (trained - random).std(ddof=1) / deals**0.5
        if clear := gain > CLEARLY * error:
            break
    cells = f"{seconds:g} s | {run.moves:,} | {trained.mean():z.3g} | {random.mean():z.3g}"
    return f"| `{name}` | {cells} | {gain:+.3g} ± {error:.2g} | {'Yes' if clear else '**No**'} |"


if __name__ == "__main__":
    bundled = sorted(
        name for name in {*pettingzoo_ids()} - NO_SKILL if not name.startswith("atari/")
    )
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=bundled)
    parser.add_argument("--seconds", type=float, nargs="+", default=[15, 100, 600])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(machine())
    print("| Game | Time | Moves | Trained | Random | Gain ± its error | Clearly better |")
    print("|---" * 7 + "|")
    for name in options.games:
        print(row(name, options.seconds), flush=True)
