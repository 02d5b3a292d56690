"""What a competition costs: a bot's move, its memory, a stored game, and rating a large file.

python benchmarks/competition.py
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from measuring import machine

import gymleague
from gymleague.arena.replay import log_in
from gymleague.rating.elo import expected_score

BOTS = [Path(__file__).parents[1] / f"agents/bots/{name}.py" for name in ("centre", "dice")]
FEW, MANY = 200, 4200
FIELD = 60
PLAYERS, ROWS = 4000, 1_000_000


def cpu_seconds():
    """Return the CPU time of this process and of its children that have ended."""
    return sum(psutil.Process().cpu_times()[:4])


def played(folder, players, games):
    """Return the CPU seconds, the seconds and the moves of a Connect Four tournament."""
    cpu, began = cpu_seconds(), time.perf_counter()
    # No random opening, so that every move counted is a bot's.
    gymleague.tournament("connect_four_v3", players, games, opening=0, seed=0, out=folder)
    spent = cpu_seconds() - cpu, time.perf_counter() - began
    return np.array([*spent, sum(len(game.actions) for _, game in log_in(folder))])


def ms_per_move(folder, players):
    """Return a move's CPU time and time, from a long tournament less a short one."""
    few, many = (played(folder / str(games), players, games) for games in (FEW, MANY))
    return 1e3 * (many - few)[:2] / (many - few)[2]


def megabytes(bots):
    """Return the proportional set size of a tournament's processes, with all its bots running."""
    sizes = []

    def measure(done, total):
        if done == total:
            processes = [psutil.Process(), *psutil.Process().children()]
            sizes.append(sum(process.memory_full_info().pss for process in processes))

    players = {f"bot {number}": BOTS[0] for number in range(bots)}
    gymleague.tournament("connect_four_v3", players, 2, gauntlet=True, on_progress=measure)
    return sizes[0] / 1e6


def rating(file):
    """The seconds that `rate` takes, and how its ratings correlate with the true ones."""
    rng = np.random.default_rng(0)
    truth, a = rng.normal(0, 200, PLAYERS), rng.integers(PLAYERS, size=ROWS)
    b = (a + rng.integers(1, PLAYERS, size=ROWS)) % PLAYERS
    rows = np.column_stack([a, b, rng.random(ROWS) < expected_score(truth[a] - truth[b])])
    np.savetxt(file, rows, "p%d,p%d,%d", header="player_a,player_b,score_a", comments="")
    began = time.perf_counter()
    players = gymleague.rate(file).players
    seconds = time.perf_counter() - began
    found = [(player.elo, truth[int(player.name[1:])]) for player in players]
    return seconds, np.corrcoef(found, rowvar=False)[0, 1]


def main():
    print(machine())
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        played(folder / "warm-up", BOTS, 2)
        objects = [gymleague.load(bot, "connect_four_v3") for bot in BOTS]
        for place, players in {"this process": objects, "its own process": BOTS}.items():
            cpu, wall = ms_per_move(folder / place, players)
            print(f"A move of a bot in {place}: {wall:.3f} ms, and {cpu:.3f} ms of CPU time")
        print(f"{FIELD} bots: {megabytes(FIELD):,.0f} MB")
        size = (folder / f"this process/{MANY}/games.jsonl").stat().st_size
        print(f"A stored game: {size / MANY:.0f} bytes")
        seconds, correlation = rating(folder / "results.csv")
        print(f"{ROWS:,} rows of {PLAYERS:,} players: {seconds:.1f} s, r = {correlation:.3f}")


if __name__ == "__main__":
    main()
