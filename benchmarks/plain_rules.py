"""Compares the CPU time that Ramparts takes as plain rules and as a PettingZoo environment.

python benchmarks/plain_rules.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np

import gymleague
from gymleague.games.inspection.survey import random_actions

ENVS = Path(__file__).parents[1] / "envs"
FORMS = {"plain": f"{ENVS}/ramparts_rules.py:Ramparts", "pettingzoo": f"{ENVS}/ramparts.py:env"}


def step_seconds(game, steps=300):
    """Return the CPU seconds for one random move, with its observation and mask."""
    rng, seconds = np.random.default_rng(0), 0.0
    with game.open(64) as games:
        for _ in range(steps):
            over = np.flatnonzero(~games.acting.any(axis=1))
            games.reset(over, over)
            actions, began = random_actions(games, rng.random((64, 2))), time.process_time()
            games.step(actions)
            seconds += time.process_time() - began
    return seconds / steps / 64


def search_seconds(game, player):
    """Return the CPU seconds for one move of a search, over two seeded games."""
    began = time.process_time()
    played = gymleague.match(game, [player], games=2, seed=0).to_json()
    return (time.process_time() - began) / (2 * played["mean_steps"])


def train_seconds(game, out, moves=8_000):
    """Return the CPU seconds of a short run, including its start and its evaluation."""
    began = time.process_time()
    gymleague.train(game, out=out, moves=moves, seed=0, workers=0)
    return time.process_time() - began


def main():
    with tempfile.TemporaryDirectory() as folder:
        train_seconds(FORMS["plain"], f"{folder}/warm", 200)  # Imports and compiles.
        for form, name in FORMS.items():
            game, run = gymleague.find_game(name), f"{folder}/{form}"
            print(f"{form}: step {step_seconds(game) * 1e6:.1f} µs")
            print(f"{form}: train {train_seconds(name, run):.1f} s")
            for player in "alphabeta:2", f"search:50:{run}":
                search_seconds(game, player)
                shown = player.removesuffix(f":{run}")
                print(f"{form}: {shown} {search_seconds(game, player) * 1e3:.1f} ms a move")


if __name__ == "__main__":
    main()
