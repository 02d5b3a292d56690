"""An exported search's size, start-up time, and score at equal time against the same search inside.

python benchmarks/exported.py
python benchmarks/exported.py --game envs/ramparts_rules.py:Ramparts --train 2m
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import machine

import gymleague

CHAMPION = Path(__file__).parents[1] / "agents/connect_four_champion.safetensors"


def seconds_to_start(file):
    """The least time that a new Python process takes to run the file, NumPy's import included."""
    times = []
    for _ in range(5):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-I", file], check=True)
        times.append(time.perf_counter() - began)
    return min(times)


def main(options, folder):
    player = options.player
    if options.train:
        player = gymleague.train(options.game, folder / "run", time=options.train, seed=0).run
    search, file = f"search:{options.clock}:{player}", folder / "bot.py"
    size = gymleague.export_python(search, file, options.game)["bytes"]
    print(f"{machine()}\n{size / 1000:.0f} kB, starts in {seconds_to_start(file):.2f} s")
    players = {"exported": str(file), "inside": search}
    standings = gymleague.tournament(options.game, players, options.games, seed=0, opening=4)
    for row in standings.to_json()["players"]:
        print(
            f"{row['name']:<9} scores {row['score']:.3f} in {row['games']} games, at "
            f"{row['seconds_per_move']:.3f} s a move, with {row['forfeits']} forfeits"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", default="connect_four")
    parser.add_argument("--player", default=CHAMPION, help="A trained player of the game.")
    parser.add_argument("--train", metavar="TIME", help="Train the player for this time.")
    parser.add_argument("--clock", default="0.1s", help="The time for each move.")
    parser.add_argument("--games", type=int, default=200)
    with TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
