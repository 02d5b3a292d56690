"""Other libraries, and the examples in agents/, train on the self-play environment."""

import importlib
import runpy
from pathlib import Path

import gymnasium as gym
import pytest
import torch

import gymleague

AGENTS = Path(__file__).parents[2] / "agents"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def flat(module):
    return torch.nn.utils.parameters_to_vector(module.parameters()).detach().clone()


def score_against_random(game, player, games):
    result = gymleague.tournament(
        game, [f"ours={player}", "random"], games=games, seed=0, opening=0
    )
    return next(one for one in result.to_json()["players"] if one["name"] == "ours")


@pytest.mark.parametrize("game", ["connect_four", "classic/rps-v2", "kuhn_poker"])
def test_stable_baselines_checker_passes(game):
    from stable_baselines3.common.env_checker import check_env

    check_env(gym.make("gymleague/SelfPlay-v0", game=game))


def test_stable_baselines_checker_passes_on_the_wrappers():
    from stable_baselines3.common.env_checker import check_env

    env = gymleague.WriteObservation(gym.make("CartPole-v1"), torch.zeros(4))
    check_env(gymleague.RecordTransitions(env, gymleague.MultiAgentMixInReplayBuffer(100)))


def test_maskable_ppo_trains_on_a_single_environment_and_its_copy_stays_frozen():
    from sb3_contrib import MaskablePPO

    env = gym.make("gymleague/TicTacToe-v0", illegal="raise")
    model = MaskablePPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0).learn(64)
    frozen = env.unwrapped.add_policy(
        "past",
        model.policy,
        lambda policy, seen, masks: policy.predict(seen, action_masks=masks)[0],
    )
    before = flat(model.policy)
    model.learn(64)
    assert torch.equal(flat(frozen.policy), before)
    assert not torch.equal(flat(model.policy), before)
    assert env.unwrapped.league.payoffs.between([0], [2]).games.sum() > 0


def test_tianshou_collects_and_trains(monkeypatch):
    with monkeypatch.context() as patch:  # Compiling its buffers takes far longer than this test.
        patch.setattr("numba.config.DISABLE_JIT", 1)
        importlib.import_module("tianshou.algorithm")

    from tianshou.algorithm import DQN
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv
    from tianshou.utils.net.common import Net
    from tianshou.utils.torch_utils import policy_within_training_step

    envs = DummyVectorEnv([lambda: gym.make("gymleague/TicTacToe-v0")] * 2)
    network = Net(state_shape=(3, 3, 2), action_shape=9, hidden_sizes=[16])
    policy = DiscreteQLearningPolicy(model=network, action_space=envs.action_space[0])
    algorithm = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-2))
    buffer, before = VectorReplayBuffer(200, 2), flat(network)
    collected = Collector(algorithm, envs, buffer).collect(n_step=100, reset_before_collect=True)
    with policy_within_training_step(policy):
        algorithm.update(buffer, 32)
    assert collected.n_collected_episodes > 10
    assert not torch.equal(flat(network), before)


def test_the_maskable_ppo_example_feeds_its_league_and_enters_a_tournament(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = runpy.run_path(str(path := AGENTS / "maskable_ppo.py"))
    model, callback = example["learner"](count=16, period=200)
    model.learn(512, callback=callback).save(example["MODEL_FILE"])
    assert list(callback.envs.win_rates()) == ["random", "ppo-208", "ppo-416"]
    assert score_against_random("connect_four_v3", f"{path}:player", 20)["games"] == 20


def test_the_torch_example_learns_and_enters_a_tournament(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = runpy.run_path(str(path := AGENTS / "torch_loop.py"))
    network, win_rates = example["train"](updates=200, period=100)
    torch.save(network.state_dict(), example["WEIGHTS_FILE"])
    assert list(win_rates) == ["random", "update-100"]
    assert score_against_random("tictactoe_v3", f"{path}:player", 400)["score"] > 0.75
