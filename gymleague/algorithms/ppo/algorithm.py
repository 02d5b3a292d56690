"""PPO as an `Algorithm`."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from gymleague.algorithms.contract import Algorithm
from gymleague.algorithms.parts.own_module import own_module
from gymleague.algorithms.ppo import defaults
from gymleague.algorithms.ppo.learner import PPOLearner
from gymleague.algorithms.ppo.policy import ActorCritic
from gymleague.algorithms.ppo.settings import PPOConfig
from gymleague.algorithms.task import Task
from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.games.spec import GameSpec
from gymleague.nn.inputs import ModuleFactory


class PPO(Algorithm):
    """Proximal policy optimisation, for discrete, continuous and mixed actions."""

    Config = PPOConfig

    def __init__(self, given: PPOConfig, task: Task) -> None:
        if task.network and (given.learner.memory or given.ppo.critic != "own"):
            raise InputError(
                "a memory and a central critic need the built-in network; leave out --network, "
                "or learner.memory and ppo.critic"
            )
        self.plan, self.task = defaults.plan(given, task), task
        self._config = cast(PPOConfig, self.plan.config)
        self._central_width = _central_width(task.game, self._config.ppo.critic)

    def new_policy(self, group: int, seed: int) -> ActorCritic:
        learner, ppo = self._config.learner, self._config.ppo
        policy = ActorCritic(
            self.task.game.spec,
            group,
            learner.hidden,
            frames=learner.frames,
            grids=learner.grids,
            memory=learner.memory,
            critic=ppo.critic == "own",
            samples=ppo.play == "sample",
            module=self.task.network,
            seed=seed,
        )
        policy.fit_inputs(self.task.profile.observations[group])
        return policy

    def new_learner(self, policies: Sequence[ActorCritic], seed: int) -> PPOLearner:
        return PPOLearner(policies, self._config, self._central_width, seed)

    @staticmethod
    def load_policy(
        spec: GameSpec, group: int, architecture: Mapping[str, Any], network: ModuleFactory | None
    ) -> ActorCritic:
        shape = dict(architecture)
        module = own_module(shape.pop("custom"), network)
        return ActorCritic(spec, group, module=module, **shape)


def _central_width(game: Game, critic: str) -> int:
    if critic != "state":
        return (critic == "seats") * sum(g.width * len(g.seats) for g in game.spec.groups)
    with game.open(1) as games:
        first = np.zeros(1, np.int64)
        games.reset(first, first)
        states = games.global_states(first)
    if states is None:
        raise InputError(f"{game.spec.name} has no state(); define it, or set ppo.critic=seats")
    return states.shape[1]
