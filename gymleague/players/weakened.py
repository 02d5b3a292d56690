"""Weakens a trained policy, so that it makes mistakes, and small ones most often."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import nn

from gymleague.algorithms.advice import PRIOR_TEMPERATURE, Advice
from gymleague.algorithms.contract import Decision, Inputs, Policy
from gymleague.errors import InputError
from gymleague.games.spec import SeatGroup


class Weakened(Policy):
    """Samples actions from a softmax of the `full` policy's scores, at a `temperature` above 0.

    Actions without scores get noise of `epsilon = temperature / (1 + temperature)`: each discrete
    choice is random with that probability, and each continuous value moves that fraction of the way
    to a random one. Either way, play tends to random as the temperature grows.
    """

    deterministic = False
    centre: torch.Tensor  # [V] float32, the middle of each continuous value's range
    reach: torch.Tensor  # [V] float32, half the width of that range

    def __init__(self, full: Policy, group: SeatGroup, temperature: float) -> None:
        super().__init__()
        self.full, self.value_unit, self._actions = full, full.value_unit, group.actions
        self.frames, self.memory_size = full.frames, full.memory_size
        # A parameter, so that the checksum of a player's weights tells its levels apart.
        self.temperature = nn.Parameter(torch.tensor(temperature), requires_grad=False)
        # A stochastic policy's scores reproduce its own probabilities at the prior's temperature.
        self._softmax_temperature = temperature + (0 if full.deterministic else PRIOR_TEMPERATURE)
        self._epsilon = temperature / (1 + temperature)
        for name, values in zip(("centre", "reach"), group.actions.extent(), strict=True):
            self.register_buffer(name, torch.from_numpy(values))
        blank = Inputs(
            np.zeros((1, full.frames * group.width), group.sensor.dtype),
            np.ones((1, group.actions.mask_width), np.bool_),
            np.array(group.seats[:1]),
            np.zeros((1, full.memory_size), np.float32),
        )
        self._scored = _scores(full.advice(blank)) is not None

    def act(
        self, inputs: Inputs, rng: np.random.Generator, explore: Mapping[str, Any] | None = None
    ) -> Decision:
        if self._scored:
            weights = self._logits(self.full.advice(inputs), inputs.masks)
            memory = self.full.act(inputs, rng).memory if self.memory_size else None
            return Decision((weights + rng.gumbel(size=weights.shape)).argmax(1), memory=memory)
        intended = self.full.act(inputs, rng)
        random = self._actions.sample(inputs.masks, rng.random(len(inputs.masks)))
        actions = np.where(rng.random(random.shape) < self._epsilon, random, intended.actions)
        if values := len(self.centre):
            clipped = intended.actions[:, -values:].clip(self._actions.low, self._actions.high)
            actions[:, -values:] = clipped + self._epsilon * (random[:, -values:] - clipped)
        return Decision(actions, memory=intended.memory)

    def advice(self, inputs: Inputs) -> Advice | None:
        advice = self.full.advice(inputs)
        if advice is None or not (self._scored or advice.probabilities is not None):
            return advice
        if self._scored:
            weights = np.exp(self._logits(advice, inputs.masks))
        else:
            uniform = inputs.masks / inputs.masks.sum(axis=1, keepdims=True)
            weights = advice.probabilities + self._epsilon * (uniform - advice.probabilities)
        return advice._replace(probabilities=weights / weights.sum(axis=1, keepdims=True))

    def graph(self, inputs: Inputs) -> dict[str, torch.Tensor] | None:
        if (outputs := self.full.graph(inputs)) is None:
            return None
        if not self._scored:
            return outputs | {"action": self._with_noise(outputs["action"], inputs.masks)}
        if "q_values" not in outputs:
            raise InputError("a level samples from q_values; make its policy's graph return them")
        weights = outputs["q_values"] / (self.value_unit.float() * self._softmax_temperature)
        gumbel = torch.rand_like(weights).clamp(1e-20, 1 - 1e-7).log().neg().log().neg()
        drawn = torch.where(inputs.masks, weights + gumbel, -torch.inf).argmax(dim=1)
        return outputs | {"action": drawn}

    def _logits(self, advice: Advice | None, masks: np.ndarray) -> np.ndarray:
        """Return the softmax's logits, which are 0 for the best legal action: [N, A] float64."""
        scores = np.nan_to_num(np.asarray(_scores(advice), np.float64))
        legal = np.where(masks, scores, -np.inf)
        return (legal - legal.max(axis=1, keepdims=True)) / self._softmax_temperature

    def _with_noise(self, intended: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        randomised = torch.rand_like(intended.float()) < self._epsilon
        noise = torch.where(masks, torch.rand_like(masks.float()), -1)
        if self._actions.count:
            return torch.where(randomised, noise.argmax(dim=1), intended)
        parts, choices = [], len(self._actions.choices)
        if choices:
            options = [part.argmax(dim=1) for part in noise.split(self._actions.choices, dim=1)]
            random = torch.stack(options, dim=1).float()
            parts.append(torch.where(randomised[:, :choices], random, intended[:, :choices]))
        if len(self.centre):
            low, high = map(torch.from_numpy, (self._actions.low, self._actions.high))
            clipped = torch.minimum(torch.maximum(intended[:, choices:], low), high)
            random = self.centre + self.reach * (2 * torch.rand_like(clipped) - 1)
            parts.append(clipped + self._epsilon * (random - clipped))
        return torch.cat(parts, dim=1)


def _scores(advice: Advice | None) -> np.ndarray | None:
    """Return each action's value in value units, up to a constant for each row: [N, A]."""
    if advice is None:
        return None
    if advice.q_values is None and advice.logits is not None:
        return PRIOR_TEMPERATURE * advice.logits
    return advice.q_values
