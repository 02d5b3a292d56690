"""Other libraries' learners in Connect Four self-play, each through its own public API.

Each is a generator that trains a little and yields the moves so far, by both seats, and its greedy
policy: a function from boards [N, 6, 7, 2] and masks [N, 7] to actions. Send it the share of the
time that is used, for its schedules.
"""

import logging
import runpy
from pathlib import Path

import numpy as np
import torch

SAME_WORK = {"hidden": [256, 256], "batch": 256, "samples": 4}


def openspiel_dqn(seed, hidden, batch, samples, rate=1e-3, capacity=20_000):
    """An agent for each seat, in OpenSpiel's own game. Its sampling costs time per row held."""
    from open_spiel.python import rl_environment
    from open_spiel.python.pytorch import dqn

    env = rl_environment.Environment("connect_four")
    agents = [
        dqn.DQN(
            seat,
            env.observation_spec()["info_state"][0],
            7,
            hidden,
            batch,
            replay_buffer_capacity=capacity,
            learning_rate=rate,
            learn_every=batch // samples,
            discount_factor=0.95,
            epsilon_decay_duration=20_000,
            epsilon_decay_schedule_str="linear",
            optimizer_str="adam",
            seed=seed,
        )
        for seat in (0, 1)
    ]

    def greedy(boards, masks):
        actions = []
        for board, mask in zip(boards, masks, strict=True):
            seat = int(board.sum()) % 2
            # OpenSpiel's planes are each seat's discs, then the empty cells, from the bottom up.
            planes = [board[::-1, :, seat], board[::-1, :, 1 - seat], 1 - board[::-1].sum(axis=2)]
            choice = agents[seat].act_epsilon_greedy(np.ravel(planes), np.flatnonzero(mask), 0)
            actions.append(choice[0])
        return np.array(actions)

    moves = 0
    while True:
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.observations["current_player"]].step(step).action])
            moves += 1
        for agent in agents:
            agent.step(step)
        yield moves, greedy


def tianshou_dqn(seed, hidden, batch, samples, rate=1e-3, games=64):
    """One Double DQN in both seats of PettingZoo's game, without its checking wrappers."""
    import pettingzoo
    from tianshou.algorithm import DQN, MultiAgentOffPolicyAlgorithm
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv, PettingZooEnv
    from tianshou.utils.net.common import Net
    from tianshou.utils.torch_utils import policy_within_training_step

    def make():
        return PettingZooEnv(pettingzoo.make("aec", "classic/connect_four-v3").unwrapped)

    logging.getLogger("tianshou").setLevel(logging.ERROR)  # It warns at every collection.
    torch.manual_seed(seed)
    network = Net(state_shape=(6, 7, 2), action_shape=7, hidden_sizes=hidden)
    policy = DiscreteQLearningPolicy(
        model=network, action_space=make().action_space, eps_training=0.1
    )
    # Its returns count the plies of both seats, so two of them lead to the seat's next decision.
    learner = DQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=rate),
        gamma=0.98,
        n_step_return_horizon=2,
        target_update_freq=50,
    )
    both = MultiAgentOffPolicyAlgorithm(algorithms=[learner, learner], env=make())
    buffer = VectorReplayBuffer(100_000, games)
    collector = Collector(both, DummyVectorEnv([make] * games), buffer, exploration_noise=True)
    collector.reset()

    def greedy(boards, masks):
        with torch.no_grad():
            return np.where(masks, network(boards)[0].numpy(), -np.inf).argmax(axis=1)

    moves = 0
    while True:
        with policy_within_training_step(both.policy):
            moves += collector.collect(n_step=2 * batch // samples).n_collected_steps
            both.update(buffer, 2 * batch)  # A batch for each seat.
        yield moves, greedy


def maskable_ppo(seed, hidden, batch, samples, rate=1e-3, games=512, entropy=0.01, period=100_000):
    """It has no self-play of its own, so it gets gymleague's compiled game and PFSP league."""
    from sb3_contrib import MaskablePPO

    example = runpy.run_path(str(Path(__file__).parents[1] / "agents" / "maskable_ppo.py"))
    env, used = example["LeagueVecEnv"]("connect_four_v3", games), 0.0
    model = MaskablePPO(
        "MlpPolicy",
        env,
        learning_rate=lambda _: rate * max(1 - used, 0.02),
        n_steps=16,
        batch_size=batch,
        n_epochs=samples,
        gamma=0.98,
        gae_lambda=0.8,
        ent_coef=entropy,
        policy_kwargs={"net_arch": hidden, "activation_fn": torch.nn.ReLU},
        seed=seed,
        device="cpu",
    )
    callback = example["JoinLeague"](env.envs, period)
    while True:
        model.learn(16 * games, callback=callback, reset_num_timesteps=False)
        used = yield 2 * model.num_timesteps, lambda *seen: example["greedy"](model.policy, *seen)


PEERS = {"OpenSpiel DQN": openspiel_dqn, "Tianshou DQN": tianshou_dqn, "MaskablePPO": maskable_ppo}
