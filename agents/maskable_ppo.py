"""sb3-contrib's MaskablePPO learns Connect Four against a league of its own past selves.

python agents/maskable_ppo.py
gymleague tournament connect_four_v3 agents/maskable_ppo.py:player random
"""

import argparse

import gymnasium as gym
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

import gymleague

GAME = "connect_four_v3"
MODEL_FILE = "maskable_ppo.zip"


class LeagueVecEnv(VecEnv):
    """Stable-Baselines3's kind of vector environment, over gymleague's batched one."""

    def __init__(self, game, count):
        self.envs = gym.make_vec(
            "gymleague/SelfPlay-v0", count, game=game, opponent="random", autoreset_mode="SameStep"
        )
        super().__init__(count, self.envs.single_observation_space, self.envs.single_action_space)

    def reset(self):
        observations, _ = self.envs.reset(seed=self._seeds)
        self._reset_seeds()
        return observations

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, terminated, truncated, told = self.envs.step(self.actions)
        infos = [{} for _ in range(self.num_envs)]
        for game in np.flatnonzero(truncated & ~terminated):
            infos[game]["terminal_observation"] = told["final_obs"][game]
            infos[game]["TimeLimit.truncated"] = True
        return observations, rewards.astype(np.float32), terminated | truncated, infos

    def env_method(self, method_name, *args, indices=None, **kwargs):
        return getattr(self.envs, method_name)(*args, **kwargs)

    def get_attr(self, attr_name, indices=None):
        return [getattr(self.envs, attr_name)] * self.num_envs

    def set_attr(self, attr_name, value, indices=None):
        setattr(self.envs, attr_name, value)

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False] * self.num_envs

    def close(self):
        self.envs.close()


def sampled(policy, observations, masks):
    return policy.predict(observations, action_masks=masks)[0]


def greedy(policy, observations, masks):
    return policy.predict(observations, action_masks=masks, deterministic=True)[0]


class JoinLeague(BaseCallback):
    """Every `period` steps, a frozen copy of the policy joins the league."""

    def __init__(self, envs, period):
        super().__init__()
        self.envs, self.period, self.joined = envs, period, 0

    def _on_step(self):
        if self.num_timesteps >= self.joined + self.period:
            self.joined = self.num_timesteps
            self.envs.add_policy(f"ppo-{self.joined}", self.model.policy, sampled)
        return True


def learner(game=GAME, count=256, period=100_000, seed=0):
    """A model, and the callback that feeds its league."""
    env = LeagueVecEnv(game, count)
    model = MaskablePPO(
        "MlpPolicy",
        env,
        learning_rate=2e-3,
        n_steps=16,
        batch_size=4 * count,
        n_epochs=2,
        gamma=0.95,
        gae_lambda=0.8,
        ent_coef=0.01,
        policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
        seed=seed,
        device="cpu",
    )
    return model, JoinLeague(env.envs, period)


def player():
    """The saved model, as a PLAYER."""
    return gymleague.PolicyPlayer(GAME, MaskablePPO.load(MODEL_FILE, device="cpu").policy, greedy)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    model, callback = learner()
    model.learn(parser.parse_args().steps, callback=callback)
    model.save(MODEL_FILE)
    for name, rate in callback.envs.win_rates().items():
        print(f"{rate:.2f} against {name}")
