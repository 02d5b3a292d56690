"""Vector environments side by side: `python benchmarks/vector_envs.py`.

Contenders take turns over several rounds, and each is given its median.
"""

import argparse
import statistics
import time
from contextlib import ExitStack, closing
from functools import partial
from tempfile import TemporaryDirectory

import gymnasium as gym
import numpy as np
import pettingzoo

import gymleague
from gymleague.gym.vector.shared import SharedVectorEnv


def race(contenders, seconds, rounds=5):
    """Units a second for each of `contenders`: functions that work and say how much they did."""
    rates = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, work in contenders.items():
            work()
            done, start = 0, time.perf_counter()
            while (elapsed := time.perf_counter() - start) < seconds / rounds:
                done += work()
            rates[name].append(done / elapsed)
    return {name: statistics.median(found) for name, found in rates.items()}


def report(title, unit, rates):
    ours = next(iter(rates.values()))
    print(title)
    for name, rate in rates.items():
        print(f"  {name:<18}{rate:>12,.0f} {unit}/s   ours is {ours / rate:.2f} times this")


def cartpoles(count, seconds):
    rng = np.random.default_rng(0)

    def step(envs):
        envs.step(rng.integers(2, size=count))
        return count

    with ExitStack() as stack:
        contenders = {}
        for kind in (SharedVectorEnv, gym.vector.SyncVectorEnv, gym.vector.AsyncVectorEnv):
            envs = stack.enter_context(closing(kind([partial(gym.make, "CartPole-v1")] * count)))
            envs.reset(seed=0)
            contenders[kind.__name__] = partial(step, envs)
        report(f"{count} CartPoles", "steps", race(contenders, seconds))


def connect_four(count, seconds):
    rng = np.random.default_rng(0)
    envs = gym.make_vec("gymleague/ConnectFour-v0", num_envs=count, opponent="random")
    envs.reset(seed=0)
    bare = pettingzoo.make("aec", "classic/connect_four-v3")

    def step_ours():
        before = envs.moves
        envs.step((envs.action_masks() * (1 + rng.random((count, 7), np.float32))).argmax(axis=1))
        return envs.moves - before

    def play_bare():
        bare.reset()
        moves = 0
        for _ in bare.agent_iter():
            observation, _, terminated, truncated, _ = bare.last()
            if terminated or truncated:
                return moves
            legal = np.flatnonzero(observation["action_mask"])
            bare.step(int(legal[int(rng.random() * len(legal))]))
            moves += 1
        return moves

    rates = race({"make_vec": step_ours, "PettingZoo loop": play_bare}, seconds)
    report(f"Connect Four, {count} games at once, random moves by both seats", "moves", rates)


def training(seconds):
    games = {"the vector": partial(gym.make_vec, "CartPole-v1"), "the single game": "CartPole-v1"}
    rates = {}
    for name, game in games.items():
        with TemporaryDirectory() as out:
            result = gymleague.train(game, out, time=seconds, seed=0)
        rates[name] = result.moves_per_second
        print(f"Trained on {name}, it gets {result.evaluation.mean_return:.0f}")
    report("Training at CartPole", "moves", rates)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="for each contender")
    parser.add_argument("--cartpoles", type=int, default=64)
    parser.add_argument("--games", type=int, default=1024)
    options = parser.parse_args()
    cartpoles(options.cartpoles, options.seconds)
    connect_four(options.games, options.seconds)
    training(4 * options.seconds)
