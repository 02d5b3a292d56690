"""How exploitable each league's player is: `python benchmarks/leagues.py [PART ...]`.

Each figure is the median of the seeds, with the worst in brackets.
"""

import argparse
import statistics
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import machine

import gymleague
from gymleague.arena.exploitability.exact import exact_exploitability
from gymleague.games.references import import_object

THROWS = Path(__file__).parents[1] / "envs" / "rock_paper_scissors.py"
KUHN, LEDUC = "openspiel:kuhn_poker", "openspiel:leduc_poker"
UNEQUAL = [3, 1, 1]


def throw_exploitability(stakes, player):
    """What the best reply wins from the player's worse seat, as a share of the smallest stake."""
    payoffs, gains = import_object(f"{THROWS}:payoff_matrix")(stakes), []
    for agent in ("player_0", "player_1"):
        shares = np.zeros(3)
        for weight, member in player.members:
            shares[member.act(0, {}, agent)] += weight
        gains.append((payoffs @ shares).max())
    return max(gains) / min(stakes)


def search_score(player):
    standings = gymleague.tournament("connect_four_v3", [player, "alphabeta:4"], 1000, seed=0)
    return next(line.score for line in standings.players if line.name != "alphabeta:4")


def measure(game, judge, league, time, seeds=3, worst=max, **options):
    figures, moves = [], []
    for seed in range(seeds):
        with TemporaryDirectory() as folder:
            run = gymleague.train(game, folder, time=time, seed=seed, league=league, **options)
            figures.append(judge(gymleague.load(folder, seed=seed)))
            moves.append(run.moves)
    typical = statistics.median(moves) / 1e6
    return f"{statistics.median(figures):z.3f} ({worst(figures):z.3f}), {typical:.1f} M moves"


def poker(game, league, time, seeds=3):
    return measure(game, partial(exact_exploitability, game), league, time, seeds)


def throw(stakes, league, time):
    judge = partial(throw_exploitability, stakes)
    return measure(f"{THROWS}:env", judge, league, time, game_args={"stakes": stakes})


def presets(time):
    print(
        f"| Preset, {time} | Connect Four | Kuhn poker | Rock-paper-scissors |\n|---|---|---|---|"
    )
    for league in ("pfsp", "self-play", "uniform", "alphastar", "psro"):
        board = measure("connect_four_v3", search_score, league, time, worst=min)
        cards, hands = poker(KUHN, league, time), throw(UNEQUAL, league, time)
        print(f"| `{league}` | {board} | {cards} | {hands} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["kuhn", "leduc", "throw", "presets"])
    parser.add_argument("--preset-time", default="10s")
    parser.add_argument("--poker-time", default="3m")
    options = parser.parse_args()
    print(machine())
    for name, game in {"kuhn": KUHN, "leduc": LEDUC}.items():
        if name in options.parts:
            print(f"{name}, pfsp, {options.poker_time}: {poker(game, 'pfsp', options.poker_time)}")
    if "throw" in options.parts:
        for stakes in ([1, 1, 1], UNEQUAL):
            print(f"One throw for {stakes}, pfsp, 60s: {throw(stakes, 'pfsp', '60s')}")
    if "presets" in options.parts:
        presets(options.preset_time)
