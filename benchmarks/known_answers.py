"""CartPole, tiny games and the kit, with default settings: `python benchmarks/known_answers.py`."""

import argparse
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
from measuring import machine, trained

import gymleague

ENVS = Path(__file__).parents[1] / "envs"


def cartpole():
    env = gymnasium.make("CartPole-v1")
    for seed in range(5):
        with trained("CartPole-v1", "--time", "20s", "--seed", seed) as run:
            player, total = gymleague.load(run["run"]), 0
        for episode in range(50):
            (seen, info), ended, cut = env.reset(seed=10**6 + episode), False, False
            while not (ended or cut):
                seen, reward, ended, cut, info = env.step(player.act(seen, info))
                total += reward
        print(f"CartPole, 20 s, seed {seed}: {total / 50:.1f} after {run['moves']:,} moves")


def stalls():
    for game, moves in ("MountainCar-v0", 500_000), (f"{ENVS}/cue.py:Cue", 20_000):
        for seed in range(5):
            with trained(game, "--moves", moves, "--seed", seed, "--workers", 0) as run:
                chosen = [trial["chosen"] for trial in run["trials"]]
            print(f"{game}, seed {seed}: {run['evaluation']['mean_return']:.4g}, after {chosen}")


def nim():
    with trained(f"{ENVS}/nim.py:env", "--time", "30s", "--seed", 0) as run:
        player = gymleague.load(run["run"])
    # The first player never has 9 stones before it, nor the second 10.
    turns = [
        (s, p) for s in range(1, 11) for p in (0, 1) if s % 4 and (s, p) not in [(9, 0), (10, 1)]
    ]
    right = sum(
        player.act(stones, {"action_mask": np.arange(3) < stones}, f"player_{seat}") + 1
        == stones % 4
        for stones, seat in turns
    )
    print(f"Nim, 30 s: {right} of {len(turns)} winning moves found")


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


def tic_tac_toe():
    with trained("tictactoe_v3", "--no-compiled", "--time", "60s", "--seed", 0) as run:
        members = gymleague.load(run["run"]).members
    env = pettingzoo.make("aec", "classic/tictactoe-v3")
    ends = [r for _, one in members for s in (0, 1) for r in lines_of_tic_tac_toe(one, s, env)]
    print(f"Tic-tac-toe, 60 s: {ends.count(-1)} of {len(ends)} lines lost; {run['moves']:,} moves")


def kit():
    speeds = []
    for name in ("kalah", "kalah_compiled"):
        with trained(f"{ENVS}/{name}.py:env", "--time", "20s", "--seed", 0) as run:
            speeds.append(run["moves_per_second"])
    plain, compiled = speeds
    print(
        f"Kalah: {compiled:,.0f} moves/s through the kit, {compiled / plain:.1f} times {plain:,.0f}"
    )


if __name__ == "__main__":
    parts = {"cartpole": cartpole, "tic-tac-toe": tic_tac_toe, "nim": nim, "kit": kit}
    parts["stalls"] = stalls
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    print(machine())
    for part in parser.parse_args().parts:
        parts[part]()
