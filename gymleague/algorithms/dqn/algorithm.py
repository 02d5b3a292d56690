"""Double DQN (van Hasselt et al. 2016) as an `Algorithm`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, cast

from gymleague.algorithms.contract import Algorithm
from gymleague.algorithms.dqn import defaults
from gymleague.algorithms.dqn.exploration import epsilon_at, temperature_at
from gymleague.algorithms.dqn.learner import DQNLearner
from gymleague.algorithms.dqn.network_defaults import coded_stones
from gymleague.algorithms.dqn.policy import QPolicy
from gymleague.algorithms.dqn.settings import DQNConfig
from gymleague.algorithms.parts.own_module import own_module
from gymleague.algorithms.task import Progress, Task
from gymleague.errors import InputError
from gymleague.games.spec import GameSpec
from gymleague.nn.inputs import ModuleFactory


class DQN(Algorithm):
    """Learns the value of each numbered action, from fresh and replayed transitions."""

    Config = DQNConfig

    def __init__(self, given: DQNConfig, task: Task) -> None:
        if not task.game.spec.numbered:
            raise InputError(
                "DQN needs numbered actions, and these are continuous or too many; use "
                "--algorithm ppo and its settings, or --set game.action_bins=N for N levels (at "
                "least 2) in each dimension"
            )
        if given.learner.mixing and task.may_average and len(task.profile.sides) == 1:
            raise InputError(
                f"learner.mixing is for contests, and {task.game.spec.name} has one side; "
                "leave it out"
            )
        plan, self.task = defaults.plan(given, task), task
        self._config = cast(DQNConfig, plan.config)
        # Store "auto" itself, so that each machine that resumes the run chooses its own precision.
        stored = self._config.learner.model_copy(update={"precision": given.learner.precision})
        self.plan = replace(plan, config=self._config.model_copy(update={"learner": stored}))

    def new_policy(self, group: int, seed: int) -> QPolicy:
        game, layout, settings = self.task.game, self.task.layout, self._config.learner
        seats, tower = game.spec.groups[group], None
        # A sensor of the user's may lay the board out in another way than the rules do.
        symmetries = game.rules.symmetry_orders() if game.rules and not seats.custom_sensor else []
        if layout and settings.channels:
            tower = {
                "layout": asdict(layout),
                "channels": settings.channels,
                "layers": settings.layers,
                "foresees": settings.foresight > 0,
            }
        policy = QPolicy(
            game.spec,
            group,
            settings.hidden,
            settings.frames,
            self.task.network,
            seed,
            symmetries or (layout.symmetry_orders(seats.width) if layout else []),
            settings.patterns,
            settings.grids,
            settings.normalised,
            tower=tower,
            sides=self.task.profile.sides if settings.zero_sum_targets else (),
            stones=coded_stones(self.task) if settings.patterns else None,
        )
        policy.fit_inputs(self.task.profile.observations[group])
        policy.bf16 = settings.precision == "bf16"
        policy.memory_size = 2 if settings.persistence > 1 else 0  # For the action that it holds.
        return policy

    def new_learner(self, policies: Sequence[QPolicy], seed: int) -> DQNLearner:
        return DQNLearner(policies, self._config, seed)

    def exploration(self, progress: Progress) -> Mapping[str, Any]:
        settings = self._config.learner
        return {
            "epsilon": epsilon_at(settings, progress.run),
            "temperature": temperature_at(settings, progress.run),
            "gap_share": 0 if settings.soft else settings.gap_share,
            "persistence": settings.persistence,
            "soft": settings.soft,
        }

    def snapshot(self, policy: Any, number: int, progress: Progress) -> QPolicy:
        settings = self._config.learner
        temperature = temperature_at(settings, progress.run)
        return policy.perturbed(number, temperature) if settings.mixing else policy

    @staticmethod
    def load_policy(
        spec: GameSpec, group: int, architecture: Mapping[str, Any], network: ModuleFactory | None
    ) -> QPolicy:
        shape = dict(architecture)
        module = own_module(shape.pop("custom"), network)
        policy = QPolicy(spec, group, module=module, **shape)
        policy.averaging = True
        return policy
