"""The policy of PPO: an actor, with a critic of its own unless the learner has a central one."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from gymleague.algorithms.advice import PRIOR_TEMPERATURE, Advice
from gymleague.algorithms.contract import Decision, Inputs, Policy
from gymleague.algorithms.parts.imitation import known_error, smoothed
from gymleague.algorithms.ppo.distributions import ILLEGAL, ActionHead, Noise
from gymleague.algorithms.ppo.networks import MAX_INPUT, MIN_INPUT_VARIANCE, Critic, Memory, mlp
from gymleague.errors import InputError
from gymleague.games.spec import GameSpec
from gymleague.nn.inference import to_device
from gymleague.nn.inputs import ModuleFactory, ScaledInputs
from gymleague.nn.running_scale import RunningScale
from gymleague.nn.sources import Sources
from gymleague.nn.torsos import initialise, seeded


class ActorCritic(ScaledInputs, Policy):
    """An actor and a critic over shared features: convolved or normalised inputs, and any memory.

    A user's own `module` is built twice, as the actor and as the critic.
    """

    def __init__(
        self,
        spec: GameSpec,
        group: int,
        hidden: Sequence[int],
        *,
        frames: int = 1,
        grids: bool = False,
        memory: int = 0,
        critic: bool = True,
        samples: bool = False,
        module: ModuleFactory | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(spec, group, frames, own=module is not None, grids=grids)
        self.architecture = {
            "hidden": list(hidden),
            "frames": frames,
            "grids": grids,
            "memory": memory,
            "critic": critic,
            "samples": samples,
            "custom": module is not None,
        }
        self.memory_size, self.deterministic = memory, not samples
        self.head = ActionHead(spec.groups[group].actions)
        with seeded(seed):
            layers, width = ([], self.input_shape[0]) if module else self.new_front()
            initialise(layers)
            self.front = nn.Sequential(*layers)
            flat = not layers and len(self.input_shape) == 1
            self.input_scale = RunningScale(width, MIN_INPUT_VARIANCE) if flat else None
            self.memory = Memory(width, memory) if memory else None
            self.feature_width = width + memory
            self.actor = self._body(module, hidden, self.head.outputs, last_gain=0.01)
            self.critic = Critic(self._body(module, hidden, 1, last_gain=0.3)) if critic else None

    def act(
        self, inputs: Inputs, rng: np.random.Generator, explore: Mapping[str, Any] | None = None
    ) -> Decision:
        noise = None if explore is None and self.deterministic else Noise(rng)
        with torch.inference_mode():
            features, memory = self.features(tensors := self._tensors(inputs))
            distribution = self.head(self.actor(features).float(), tensors.masks)
            sample = distribution.sample(noise)
            actions = self.head.actions(sample).numpy(force=True)
            after = memory.numpy(force=True) if self.memory_size else None
            if explore is None:
                return Decision(actions, memory=after)
            extras = sample._asdict() | {"log_probability": distribution.log_prob(sample)}
            arrays = {name: tensor.numpy(force=True) for name, tensor in extras.items()}
            return Decision(actions, arrays | {"memory": inputs.memory}, after)

    def advice(self, inputs: Inputs) -> Advice | None:
        if not self.head.numbered:
            return None
        with torch.inference_mode():
            features, _ = self.features(tensors := self._tensors(inputs))
            logits = self._logits(self.actor(features).float(), tensors.masks).numpy(force=True)
            value = self.critic(features).numpy(force=True) if self.critic else None
        legal = np.where(inputs.masks, logits.astype(np.float64), ILLEGAL)
        best = legal.argmax(axis=1)[:, None] == np.arange(legal.shape[1])
        weights = np.float64(best) if self.deterministic else np.exp(legal - legal.max(1)[:, None])
        probabilities = weights / weights.sum(axis=1, keepdims=True)
        return Advice(probabilities, logits=logits, value=value, unit=float(self.value_unit))

    def graph(self, inputs: Inputs) -> dict[str, torch.Tensor]:
        features, memory = self.features(inputs)
        outputs = self.actor(features).float()
        sample = self.head(outputs, inputs.masks).sample(
            None if self.deterministic else Noise(None)
        )
        graph = {"action": self.head.actions(sample)}
        if self.head.numbered:  # As `Advice.scores`.
            value = self.critic(features)[:, None] if self.critic else 0
            scores = value + PRIOR_TEMPERATURE * self._logits(outputs, inputs.masks)
            graph["q_values"] = scores * self.value_unit.float()
        return graph | ({"next_memory": memory} if self.memory_size else {})

    def imitation_loss(
        self, inputs: Inputs, actions: torch.Tensor, returns: torch.Tensor, starts: torch.Tensor
    ) -> torch.Tensor:
        if self.input_scale:
            self.input_scale.update(self.inputs(inputs.observations, inputs.seats))
        features, _ = self.features(inputs, starts)
        # The Gaussian keeps its width, which self-play needs to explore.
        distribution = self.head(self.actor(features).float(), inputs.masks)
        distribution = distribution._replace(log_std=distribution.log_std.detach())
        chosen, log_probs = (
            distribution.log_prob(self.head.sample_of(actions)),
            distribution.log_probs,
        )
        loss = (
            -chosen.mean()
            if log_probs is None
            else smoothed(chosen, log_probs, log_probs > ILLEGAL / 2)
        )
        if self.critic:
            loss = loss + known_error(
                self.critic(features), returns.gather(1, inputs.seats[:, None])[:, 0]
            )
        return loss

    def exploring(self) -> Policy | None:
        if self.head.numbered:
            return None
        form = copy.copy(self)
        form.architecture, form.deterministic = {**self.architecture, "samples": True}, False
        return form

    def output_labels(self, sources: Sources) -> Mapping[nn.Module, Sequence[Any]]:
        means = sources.continuous.tolist()
        return {self.actor: [*sources.options, *means], self.head: means}

    def features(
        self, inputs: Inputs, starts: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the features that the actor and the critic read, and the memory after each row.

        With `starts` ([N] bool), the rows are sequences, and memory is carried along each.
        """
        seen = self.front(self.inputs(inputs.observations, inputs.seats))
        if self.input_scale:
            seen = self.input_scale(seen).clamp(-MAX_INPUT, MAX_INPUT)
        if self.memory is None:
            return seen, inputs.memory
        if starts is None:
            memory = self.memory.step(seen, inputs.memory)
        else:
            memory = self.memory.unroll(seen, inputs.memory, starts)
        return torch.cat([seen, memory], dim=1), memory

    def _logits(self, outputs: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        logits = self.head.logits(outputs)
        return logits - torch.where(masks, logits, logits.amin(1, True)).amax(1, True)

    def _tensors(self, inputs: Inputs) -> Inputs:
        device = self.value_unit.device
        return Inputs(*(to_device(array, device) for array in inputs))

    def _body(
        self, module: ModuleFactory | None, hidden: Sequence[int], outputs: int, last_gain: float
    ) -> nn.Sequential:
        if module is None:
            return mlp(self.feature_width, hidden, outputs, last_gain)
        body, shape = module(self.input_shape, outputs).eval(), (2, *self.input_shape)
        with torch.no_grad():
            if (found := tuple(body(torch.zeros(shape)).shape)) != (2, outputs):
                raise InputError(
                    f"your network turns inputs of shape {shape} into {found}; "
                    f"it must give as many outputs as it is asked for, {(2, outputs)}"
                )
        return nn.Sequential(body, mlp(outputs, [], outputs, last_gain))
