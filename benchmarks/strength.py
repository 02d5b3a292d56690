"""How well a player plays Connect Four: `python benchmarks/strength.py PLAYER...`.

Games start with two random plies, and each opening is played from both seats. The positions were
labelled by the BitBully solver, and are for measuring only.
"""

import argparse
import csv
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pettingzoo
import torch

import gymleague
from gymleague.arena.schedule import Schedule, play_out
from gymleague.parallel.resources import usable_cores

GAME = "connect_four_v3"


def score(player, opponent, games):
    """The player's share of the points against one of our search players."""
    game, side = gymleague.find_game(GAME), np.arange(games) % 2
    players = [gymleague.load(one, game) for one in (player, opponent)]
    schedule = Schedule(np.stack([side, 1 - side], axis=1), np.arange(games) // 2, opening=2)
    outcome = play_out(game.open(games), players.__getitem__, schedule)
    return (outcome.returns[np.arange(games), side].mean() + 1) / 2


def score_against_openspiel(player, simulations, games):
    """The same against OpenSpiel's MCTS with its usual settings, solver included, in its game."""
    halves = [range(seat, games, 2) for seat in (0, 1)]
    with ProcessPoolExecutor(min(usable_cores(), 2), get_context("spawn")) as pool:
        return sum(pool.map(partial(_points_against_mcts, player, simulations), halves)) / games


def accuracy(player):
    """The share of the labelled positions in which its move keeps the result of perfect play."""
    player, env = gymleague.load(player, GAME), pettingzoo.make("aec", "classic/connect_four-v3")
    with Path(__file__).with_name("connect_four_positions.csv").open() as file:
        positions = list(csv.DictReader(file))
    kept = 0
    for position in positions:
        env.reset()
        player.reset()
        for column in position["moves"]:
            env.step(int(column))
        kept += str(player.act(env.last()[0], {})) in position["keeping"]
    return kept / len(positions)


def _points_against_mcts(player, simulations, numbers):
    import pyspiel

    torch.set_num_threads(1)
    player, game, points = gymleague.load(player, GAME), pyspiel.load_game("connect_four"), 0
    env = pettingzoo.make("aec", "classic/connect_four-v3")
    for number in numbers:
        rollouts = pyspiel.RandomRolloutEvaluator(1, number)
        bot = pyspiel.MCTSBot(game, rollouts, 2.0, simulations, 1000, True, number, False)
        state, opening = game.new_initial_state(), list(divmod(number // 2 % 49, 7))
        env.reset()
        player.reset()
        while not state.is_terminal():
            if opening:
                column = opening.pop()
            elif state.current_player() == number % 2:
                column = int(player.act(env.last()[0], {}))
            else:
                column = bot.step(state)
            state.apply_action(column)
            env.step(column)
        points += (state.returns()[number % 2] + 1) / 2
    return points


def report(player, mcts_games=0, games=2000):
    """One line of all the figures."""
    figures = {name: score(player, name, games) for name in ("alphabeta:4", "alphabeta:6") if games}
    if mcts_games:
        figures["MCTS 10,000"] = score_against_openspiel(player, 10_000, mcts_games)
    figures["positions"] = accuracy(player)
    return ", ".join(f"{name} {figure:.3f}" for name, figure in figures.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("players", nargs="+")
    parser.add_argument("--mcts-games", type=int, default=196, help="98 play every opening once")
    parser.add_argument("--games", type=int, default=2000, help="against each alphabeta")
    options = parser.parse_args()
    for name in options.players:
        print(f"{name}: {report(name, options.mcts_games, options.games)}")
