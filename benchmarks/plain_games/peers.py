"""The peers' settings that are tried for each game, and one run of a peer.

Those named "Zoo" have the figures of RL Baselines3 Zoo (MIT licence), for the games that it covers.
"""

import math
import time

from peer_env import PeerEnv, PeerPlayer
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn


class SmallConvolution(BaseFeaturesExtractor):
    """MinAtar's network, over a grid of `shape` (H, W, C) at the start of a row."""

    def __init__(self, space, shape):
        super().__init__(space, 128)
        self.shape, features = shape, 16 * (shape[0] - 2) * (shape[1] - 2)
        self.layers = nn.Sequential(
            nn.Conv2d(shape[2], 16, 3), nn.ReLU(), nn.Flatten(), nn.Linear(features, 128), nn.ReLU()
        )

    def forward(self, rows):
        grids = rows[:, : math.prod(self.shape)].unflatten(1, self.shape)
        return self.layers(grids.permute(0, 3, 1, 2))


def layers(*widths, **more):
    return {"policy_kwargs": {"net_arch": [*widths], "activation_fn": nn.ReLU, **more}}


def convolved(*shape):
    extractor = {"features_extractor_kwargs": {"shape": shape}}
    return layers(features_extractor_class=SmallConvolution, **extractor) | {"scaled": False}


def ppo(rows, n_steps, batch_size, n_epochs, gamma, gae_lambda, **more):
    given = {"n_steps": n_steps, "batch_size": batch_size, "n_epochs": n_epochs}
    return {"learner": PPO, "rows": rows, "gamma": gamma, "gae_lambda": gae_lambda, **given, **more}


DECAYED = {"learning_rate": 1e-3, "decays": True}
TUNED_PPO = ppo(16, 128, 256, 4, 0.99, 0.95, ent_coef=0.01, scaled=True, **DECAYED)
SHORT_PPO = TUNED_PPO | {"gamma": 0.95, "gae_lambda": 0.7, **layers(128, 128)}
TEAM_PPO = SHORT_PPO | {"team_reward": True}
TUNED_DQN = {"learner": DQN, "rows": 16, "train_freq": 1, "batch_size": 128, "n_steps": 3}
TUNED_DQN |= {"buffer_size": 100_000, "target_update_interval": 2000, "exploration_fraction": 0.2}
TUNED_DQN |= DECAYED | layers(256, 256)
MASKED = ppo(128, 32, 512, 3, 1.0, 0.9, learner=MaskablePPO, **DECAYED, **layers(128, 128))
PARTICLES = {"PPO": SHORT_PPO, "PPO, team reward": TEAM_PPO, "DQN": TUNED_DQN | {"gamma": 0.95}}
TURNS = {
    "MaskablePPO": MASKED | {"ent_coef": 0.01},
    "MaskablePPO, more entropy": MASKED | {"ent_coef": 0.1},
}

ZOO_LANDER_DQN = {"learner": DQN, "rows": 1, "learning_rate": 6.3e-4, "batch_size": 128}
ZOO_LANDER_DQN |= {"buffer_size": 50_000, "learning_starts": 0, "target_update_interval": 250}
ZOO_LANDER_DQN |= {"gradient_steps": -1, "exploration_fraction": 0.12, "exploration_final_eps": 0.1}
ZOO_WALKER_SAC = {"learner": SAC, "rows": 1, "learning_rate": 7.3e-4, "buffer_size": 300_000}
ZOO_WALKER_SAC |= {"gamma": 0.98, "tau": 0.02, "train_freq": 64, "gradient_steps": 64}
ZOO_WALKER_SAC |= {"learning_starts": 10_000, "use_sde": True, **layers(400, 300, log_std_init=-3)}
ZOO_HOPPER_PPO = ppo(1, 512, 32, 5, 0.999, 0.99, learning_rate=9.80828e-5, ent_coef=0.00229519)
ZOO_HOPPER_PPO |= {"max_grad_norm": 0.7, "vf_coef": 0.835671, "scaled": True}
ZOO_HOPPER_PPO |= layers(256, 256, log_std_init=-2, ortho_init=False)

CANDIDATES = {
    "LunarLander": {
        "PPO, Zoo": ppo(16, 1024, 64, 4, 0.999, 0.98, ent_coef=0.01),
        "DQN, Zoo": ZOO_LANDER_DQN | layers(256, 256),
        "PPO": TUNED_PPO | {"gamma": 0.995},
        "DQN": TUNED_DQN,
    },
    "MountainCar": {
        "PPO, Zoo": ppo(16, 16, 64, 4, 0.99, 0.98, scaled=True),
        "PPO": TUNED_PPO,
        "DQN": TUNED_DQN,
    },
    "BipedalWalker": {
        "PPO, Zoo": ppo(32, 2048, 64, 10, 0.999, 0.95, clip_range=0.18, scaled=True),
        "SAC, Zoo": ZOO_WALKER_SAC,
        "PPO": TUNED_PPO,
    },
    "MinAtar Breakout": {
        "PPO": TUNED_PPO | convolved(10, 10, 4),
        "DQN": TUNED_DQN | convolved(10, 10, 4),
    },
    "simple_spread": PARTICLES,
    "simple_reference": {"PPO": SHORT_PPO, "PPO, team reward": TEAM_PPO},
    "Knights Archers Zombies": {"PPO": TUNED_PPO, "DQN": TUNED_DQN},
    "Pursuit": {"PPO": SHORT_PPO | convolved(7, 7, 3), "DQN": TUNED_DQN | convolved(7, 7, 3)},
    "Leduc poker": TURNS,
    "Hopper": {
        "PPO, Zoo": ZOO_HOPPER_PPO,
        "SAC, Zoo": {"learner": SAC, "rows": 1, "learning_starts": 10_000},
        "PPO": TUNED_PPO,
    },
    "simple_tag": {"PPO": SHORT_PPO, "DQN": PARTICLES["DQN"]},
    "Breakthrough": TURNS,
    "Oh Hell": TURNS,
    "MinAtar Asterix": {
        "PPO": TUNED_PPO | convolved(10, 10, 4),
        "DQN": TUNED_DQN | convolved(10, 10, 4),
    },
    "Reacher": {"PPO": TUNED_PPO, "PPO, short horizon": SHORT_PPO},
    "Hearts": TURNS,
}


def train_peer(judge, settings, seed, marks):
    """(seconds, moves, score) at each of the `marks`, in seconds. Scoring stops the clock."""
    settings, game, curve = dict(settings), judge.game, []
    learner = settings.pop("learner")
    masked = learner is MaskablePPO
    player, rival = (PeerPlayer(game.spec, masked, samples) for samples in (False, True))
    shared = settings.pop("team_reward", False)
    env = games = PeerEnv(game, judge.sides, settings.pop("rows"), seed, shared, masked and rival)
    if settings.pop("scaled", False):
        env = VecNormalize(env, gamma=settings["gamma"])

    def left():  # The library's own schedules count moves, and here their total is not known.
        return max(1 - (time.monotonic() - began) / marks[-1], 0.02)

    def goes_on(*_):
        nonlocal began
        if (seconds := time.monotonic() - began) >= marks[len(curve)]:
            score = judge.score(player, finished=len(curve) + 1 == len(marks))
            curve.append((seconds, games.loop.moves, score))
            began = time.monotonic() - seconds
        return len(curve) < len(marks)

    if settings.pop("decays", False):
        rate = settings["learning_rate"]
        settings["learning_rate"] = lambda _: rate * left()
    began = time.monotonic()
    model = player.model = rival.model = learner("MlpPolicy", env, seed=seed, **settings)
    if learner is DQN:
        epsilon = model.exploration_schedule
        model.exploration_schedule = lambda _: epsilon(left())
    began = time.monotonic()
    model.learn(10**12, callback=goes_on)
    env.close()
    return curve
