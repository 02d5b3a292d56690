"""Default settings on ten board games, against the last release, MCTS, AlphaZero and GNU Go.

    python -m benchmarks.board_games --release CHECKOUT --alphazero PYTHON

Its budgets add up to about eight hours. Runs and results that `--out` already holds are not
made again, so after a change to gymleague give a new `--name`, which keeps the peers' runs. A row
whose peer is missing is left out. `alphazero.py` says what that peer needs.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path

from benchmarks.board_games.bench import Bench
from benchmarks.board_games.games import GAMES
from benchmarks.board_games.rows import ROWS, costs
from benchmarks.board_games.runs import ALPHAZERO, RELEASE
from benchmarks.measuring import machine

LEGEND = (
    "A score is a share of the points, from both sides of the same openings. With several seeds it "
    "is their median. The brackets hold the 95% interval for one seed's games. At a table of "
    "three, each player takes one seat and two in turn, so 0.5 is still even."
)


def parse():
    parser = argparse.ArgumentParser(
        "python -m benchmarks.board_games",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add, cores = parser.add_argument, len(os.sched_getaffinity(0))
    add("--games", nargs="+", choices=GAMES, default=GAMES, metavar="GAME", help=", ".join(GAMES))
    add("--rows", nargs="+", choices=ROWS, default=ROWS, metavar="ROW", help=", ".join(ROWS))
    add("--seeds", type=positive(int), default=3, help="of each short run (3)")
    add("--time", type=positive(float), default=120, help="seconds of a short run (120)")
    add("--move-time", type=positive(float), default=0.1, help="seconds of a search (0.1)")
    add("--quick-games", type=positive(int), default=200, help="for a score without search (200)")
    add("--timed-games", type=positive(int), default=50, help="for a score with search (50)")
    add("--cores", type=positive(int), default=min(cores, 2), help="of a run; others run beside it")
    add("--out", type=Path, default=Path("runs/board_games"), help="keeps the runs and results")
    add("--name", default="ours", help="of this checkout's runs in --out")
    add("--release", type=Path, metavar="CHECKOUT", help="a checkout of the last release")
    add("--alphazero", metavar="PYTHON", help="a Python that can run alphazero.py")
    gnugo = shutil.which("gnugo") or shutil.which("gnugo", path="/usr/games")
    add("--gnugo", metavar="PROGRAM", default=gnugo, help="GNU Go, if it is not found")
    options = parser.parse_args()
    if options.cores > cores:
        parser.error(f"--cores is {options.cores}, but this process may use {cores}")
    if options.name in (RELEASE, ALPHAZERO):
        parser.error(f"--name {options.name} belongs to a peer; choose another")
    # Python would otherwise import the installed gymleague, and we would play ourselves.
    if options.release and not (options.release / "gymleague/__main__.py").exists():
        parser.error(f"--release {options.release} is not a checkout of gymleague")
    for program in filter(None, [options.alphazero, options.gnugo]):
        if not shutil.which(program):
            parser.error(f"{program} is not a program that can be run")
    if not any(game in ROWS[row].games for row in options.rows for game in options.games):
        parser.error("none of those rows measures any of those games")
    return options


def positive(kind):
    def positive_number(text):
        if not kind(text) > 0:
            raise ValueError(text)
        return kind(text)

    return positive_number


def main():
    options = parse()
    bench = Bench(options)
    print(f"{machine()}; {options.cores} for a run, and 1 for a game. {LEGEND}", flush=True)
    for name in options.rows:
        row = ROWS[name]
        if not (games := [game for game in row.games if game in options.games]):
            continue
        if row.needs and not getattr(options, row.needs):
            print(f"\nThe row `{name}` is left out, as it needs --{row.needs}.")
        else:
            print(f"\n{row.measure(bench, games)}", flush=True)
    if bench.runs:
        print(f"\n{costs(bench)}")
    if bench.failed:
        sys.exit(f"{len(bench.failed)} runs or trials failed; the same command tries them again")


if __name__ == "__main__":
    main()
