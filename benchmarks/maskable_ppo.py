"""How soon MaskablePPO with a PFSP league scores 0.95 against random at Connect Four.

`python benchmarks/maskable_ppo.py` trains agents/maskable_ppo.py's learner on one thread. It stops
when a check reaches the goal, and reports the score of fresh games, which stopping cannot flatter.
"""

import argparse
import runpy
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch

example = runpy.run_path(str(Path(__file__).parents[1] / "agents" / "maskable_ppo.py"))


def score(policy, games, seed):
    """The greedy policy's score against random, over one game in each of `games` environments."""
    envs = gym.make_vec("gymleague/ConnectFour-v0", games, opponent="random")
    observations, _ = envs.reset(seed=seed)
    returns, playing = np.zeros(games), np.ones(games, bool)
    while playing.any():
        actions = example["greedy"](policy, observations, envs.action_masks())
        observations, rewards, terminated, _, _ = envs.step(actions)
        returns += rewards * playing
        playing &= ~terminated
    return (returns.mean() + 1) / 2


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300, help="the most to train for")
    parser.add_argument("--goal", type=float, default=0.96, help="for the checks on the way")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    model, callback = example["learner"](seed=options.seed)
    start, reached = time.perf_counter(), 0.0
    while reached < options.goal and time.perf_counter() - start < options.seconds:
        model.learn(100_000, callback=callback, reset_num_timesteps=False)
        reached = score(model.policy, 2000, seed=model.num_timesteps)
        print(
            f"{time.perf_counter() - start:6.1f} s {model.num_timesteps:>10,} steps  {reached:.3f}"
        )
    print(f"{score(model.policy, 10_000, seed=1):.3f} against random over 10,000 fresh games")
    print(f"{len(callback.envs.win_rates())} opponents in the league")
