"""An actor-critic in plain torch learns tic-tac-toe against a league of its own past selves.

python agents/torch_loop.py
gymleague tournament tictactoe_v3 agents/torch_loop.py:player random alphabeta:9
"""

import argparse

import gymnasium as gym
import torch
from torch import nn

import gymleague

GAME = "tictactoe_v3"
WEIGHTS_FILE = "torch_loop.pt"
GAMMA = 0.95


class ActorCritic(nn.Sequential):
    def __init__(self, inputs=18, actions=9):
        hidden = [nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU()]
        super().__init__(nn.Flatten(), *hidden, nn.Linear(128, 1 + actions))

    def forward(self, observations, masks):
        """The choice among legal actions, and the value of each observation."""
        outputs = super().forward(torch.as_tensor(observations).float())
        logits = outputs[:, 1:].masked_fill(~torch.as_tensor(masks), -1e9)
        return torch.distributions.Categorical(logits=logits, validate_args=False), outputs[:, 0]


def sampled(network, observations, masks):
    return network(observations, masks)[0].sample()


def greedy(network, observations, masks):
    return network(observations, masks)[0].mode


def train(updates=1000, period=200, seed=0):
    """The trained network, and its win rate against each member of the league."""
    torch.manual_seed(seed)
    envs = gym.make_vec("gymleague/SelfPlay-v0", 512, game=GAME, autoreset_mode="SameStep")
    network = ActorCritic()
    optimizer = torch.optim.Adam(network.parameters(), lr=3e-3)
    observations, _ = envs.reset(seed=seed)
    for update in range(1, updates + 1):
        choice, values = network(observations, envs.action_masks())
        actions = choice.sample()
        observations, rewards, terminated, truncated, _ = envs.step(actions.numpy())
        with torch.no_grad():
            future = network(observations, envs.action_masks())[1]
            future[terminated | truncated] = 0
        errors = torch.as_tensor(rewards).float() + GAMMA * future - values
        loss = errors**2 - errors.detach() * choice.log_prob(actions) - 0.05 * choice.entropy()
        optimizer.zero_grad()
        loss.mean().backward()
        optimizer.step()
        if update % period == 0 and update < updates:
            envs.add_policy(f"update-{update}", network, sampled)
    envs.close()
    return network, envs.win_rates()


def player():
    """The saved network, as a PLAYER."""
    network = ActorCritic()
    network.load_state_dict(torch.load(WEIGHTS_FILE, weights_only=True))
    return gymleague.PolicyPlayer(GAME, network, greedy)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=1000)
    network, win_rates = train(parser.parse_args().updates)
    torch.save(network.state_dict(), WEIGHTS_FILE)
    for name, rate in win_rates.items():
        print(f"{rate:.2f} against {name}")
