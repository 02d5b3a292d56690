"""PPO players with random weights, large enough that every input matters."""

import torch

from gymleague.algorithms.ppo.policy import ActorCritic
from gymleague.players.lookup import load
from gymleague.players.saved import save_player


def ppo_player(path, spec, recipe=(), spread=0.5, **architecture):
    snapshots, generator = {}, torch.Generator().manual_seed(0)
    for name in "xy" if recipe else "x":
        groups = range(len(spec.groups))
        snapshots[name] = [ActorCritic(spec, group, [8], **architecture) for group in groups]
        for policy in snapshots[name]:
            policy.value_unit.fill_(3)
            for weights in policy.parameters():
                weights.data.normal_(0, spread, generator=generator)
    save_player(path, spec, "ppo", snapshots, recipe)
    return load(path, seed=0)
