"""The main job, with default settings: `python benchmarks/main_job.py`.

Strength is measured in PettingZoo's own games, through `act`, with none of our play loop.
"""

import argparse
import time

import numpy as np
import pettingzoo
from measuring import machine, trained

import gymleague

CONNECT_FOUR, TIC_TAC_TOE = "classic/connect_four-v3", "classic/tictactoe-v3"


def bare_moves_per_second(seconds):
    """Random moves in PettingZoo's wrapped Connect Four."""
    env, rng, moves = pettingzoo.make("aec", CONNECT_FOUR), np.random.default_rng(0), 0
    began = time.perf_counter()
    while time.perf_counter() - began < seconds:
        env.reset()
        for _ in env.agent_iter():
            seen, _, ended, cut, _ = env.last()
            legal = np.flatnonzero(seen["action_mask"])
            env.step(None if ended or cut else legal[int(rng.random() * len(legal))])
            moves += not (ended or cut)
    return moves / (time.perf_counter() - began)


def score(player, opponent, games):
    """The player's score, with two random opening plies and alternating seats."""
    env, rng, points = pettingzoo.make("aec", CONNECT_FOUR), np.random.default_rng(0), 0
    for game in range(games):
        env.reset()
        player.reset()
        own = env.agents[game % 2]
        for ply, agent in enumerate(env.agent_iter()):
            seen, reward, ended, _, info = env.last()
            if ended:
                points += (reward + 1) / 2 * (agent == own)
            mover = player if agent == own else opponent
            env.step(None if ended else rng.integers(7) if ply < 2 else mover.act(seen, info))
    return points / games


def lines_of_tic_tac_toe(player, seat, env, moves=()):
    """The player's reward at the end of every line that an opponent can take."""
    env.reset()
    for move in moves:
        env.step(move)
    seen, _, ended, _, info = env.last()
    if ended:
        return [env.rewards[env.possible_agents[seat]]]
    own_turn = len(moves) % 2 == seat
    choices = [player.act(seen, info)] if own_turn else np.flatnonzero(seen["action_mask"])
    return [r for c in choices for r in lines_of_tic_tac_toe(player, seat, env, (*moves, c))]


def connect_four(budget, seed):
    before = bare_moves_per_second(3)
    with trained("connect_four_v3", "--time", budget, "--seed", seed) as run:
        bare, speed = (before + bare_moves_per_second(3)) / 2, run["moves_per_second"]
        print(
            f"Connect Four, {budget}: {run['moves']:,} moves, peak {run['peak_bytes'] / 1e9:.2f} GB"
        )
        print(f"  {speed:,.0f} moves/s, {speed / bare:.1f} times a bare loop's {bare:,.0f}")
        for name in ("random", "alphabeta:4", "alphabeta:6"):
            opponent = gymleague.load(name, CONNECT_FOUR, seed=seed)
            print(f"  against {name}: {score(gymleague.load(run['run']), opponent, 400):.3f}")


def tic_tac_toe(budget, seed):
    with trained("tictactoe_v3", "--no-compiled", "--time", budget, "--seed", seed) as run:
        env, members = pettingzoo.make("aec", TIC_TAC_TOE), gymleague.load(run["run"]).members
        ends = [r for _, one in members for s in (0, 1) for r in lines_of_tic_tac_toe(one, s, env)]
        print(f"Tic-tac-toe, not compiled, {budget}: {run['moves']:,} moves")
        print(f"  {ends.count(-1)} of {len(ends)} lines lost")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--connect-four", default="2m", help="the time; empty to skip")
    parser.add_argument("--tic-tac-toe", default="60s", help="the time; empty to skip")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(machine())
    if options.connect_four:
        connect_four(options.connect_four, options.seed)
    if options.tic_tac_toe:
        tic_tac_toe(options.tic_tac_toe, options.seed)
