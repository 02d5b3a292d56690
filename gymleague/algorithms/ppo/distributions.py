"""The policy's distribution: a masked categorical for each discrete choice, and a Gaussian for each
continuous value. N counts rows, C choices, W a choice's options, V continuous values."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from gymleague.games.actions.contract import Actions
from gymleague.nn.inference import to_device

ILLEGAL = -1e30
"""The logit of an illegal option. It is finite, so that p * log p is 0 and not NaN."""
INITIAL_STD = 0.6
"""The Gaussian's initial standard deviation, where an action's range is scaled to [-1, 1]."""
MAX_LOG_STD = 1.0


class Noise:
    """Draws standard noise like a tensor: from `rng` or, for ONNX export, with torch's ops."""

    def __init__(self, rng: np.random.Generator | None) -> None:
        self._rng = rng

    def gumbel(self, like: torch.Tensor) -> torch.Tensor:
        if self._rng is None:
            return torch.rand_like(like).clamp(1e-20, 1 - 1e-7).log().neg().log().neg()
        return to_device(self._rng.gumbel(size=like.shape).astype(np.float32), like.device)

    def normal(self, like: torch.Tensor) -> torch.Tensor:
        if self._rng is None:
            return torch.randn_like(like)
        return to_device(self._rng.standard_normal(like.shape, np.float32), like.device)


class Sample(NamedTuple):
    """Sampled actions, before continuous values are rescaled and clipped to their bounds."""

    options: torch.Tensor  # [N, C] int64
    values: torch.Tensor  # [N, V] float32


class Distribution(NamedTuple):
    """N action distributions. The field of a discrete or continuous part is None if absent."""

    log_probs: torch.Tensor | None  # [N, C, W]
    means: torch.Tensor | None  # [N, V]
    log_std: torch.Tensor  # [V]

    def sample(self, noise: Noise | None) -> Sample:
        """Return a sample of each distribution or, without `noise`, its mode."""
        scores, values = self.log_probs, self.means
        if scores is not None and noise:
            scores = scores + noise.gumbel(scores)
        if values is not None and noise:
            values = values.addcmul(self.log_std.exp(), noise.normal(values))
        if scores is None:
            assert values is not None
            return Sample(values[:, :0].long(), values)
        return Sample(scores.argmax(dim=2), scores[:, 0, :0] if values is None else values)

    def log_prob(self, sample: Sample) -> torch.Tensor:
        """Return the log-probability of each sampled action, up to a constant: [N]."""
        parts = []
        if self.log_probs is not None:
            parts.append(self.log_probs.gather(2, sample.options[:, :, None]).sum(dim=(1, 2)))
        if self.means is not None:
            errors = (sample.values - self.means) * self.log_std.neg().exp()
            parts.append(-(errors.square() / 2 + self.log_std).sum(dim=1))
        return sum(parts[1:], parts[0])

    def entropy(self) -> torch.Tensor:
        """Return the mean entropy of the discrete part over the rows."""
        if self.log_probs is None:
            return self.log_std.new_zeros(())
        return -(self.log_probs.exp() * self.log_probs).sum() / len(self.log_probs)

    def overshoot(self, bounded: torch.Tensor) -> torch.Tensor:
        """Return a penalty on `bounded` means ([V] bool) outside [-1, 1], where samples clip."""
        if self.means is None:
            return self.log_std.new_zeros(())
        return ((self.means.abs() - 1).relu() * bounded).square().sum() / len(self.means)


class ActionHead(nn.Module):
    """Turns a network's `outputs` (each choice's logits, then the means) into a distribution.

    Numbered actions are one choice. If they are combinations, the logit of each is the sum of those
    of its parts, so a mask may rule out any combination.
    """

    places: torch.Tensor  # [C, W] int64, each option's place among the outputs and in a mask
    valid: torch.Tensor  # [C, W] bool, false for padding
    centre: torch.Tensor  # [V] float32
    half_range: torch.Tensor  # [V] float32
    bounded: torch.Tensor  # [V] bool

    def __init__(self, actions: Actions) -> None:
        super().__init__()
        sizes, (centre, half_range) = np.array(actions.choices, np.int64), actions.extent()
        self.numbered, self._options = bool(actions.count), int(sizes.sum())
        self._sizes, self.outputs = actions.choices, self._options + len(centre)
        self.log_std = nn.Parameter(torch.full((len(centre),), math.log(INITIAL_STD)))
        firsts, columns = sizes.cumsum() - sizes, np.arange(sizes.max(initial=0))
        valid = columns < sizes[:, None]
        tables = {"places": (firsts[:, None] + columns) * valid, "valid": valid}
        bounded = np.maximum(np.abs(actions.low), np.abs(actions.high)) < 1e30
        tables |= {"centre": centre, "half_range": half_range, "bounded": bounded}
        for name, table in tables.items():
            self.register_buffer(name, torch.from_numpy(table), persistent=False)

    def forward(self, outputs: torch.Tensor, masks: torch.Tensor) -> Distribution:
        """Return the distribution for `outputs` ([N, outputs]) and `masks` ([N, M] bool)."""
        log_probs = None
        if self.numbered:
            log_probs = torch.where(masks, self.logits(outputs), ILLEGAL).log_softmax(1)[:, None]
        elif self._options:
            legal = masks[:, self.places] & self.valid
            log_probs = torch.where(legal, outputs[:, self.places], ILLEGAL).log_softmax(2)
        means = outputs[:, self._options :] if self.outputs > self._options else None
        return Distribution(log_probs, means, self.log_std)

    def logits(self, outputs: torch.Tensor) -> torch.Tensor:
        """Return the unmasked logit of each numbered action: [N, A]."""
        logits, *parts = outputs.split(self._sizes, dim=1)
        for part in parts:
            logits = (logits[:, :, None] + part[:, None]).flatten(1)
        return logits

    def sample_of(self, actions: torch.Tensor) -> Sample:
        """Return the sample that stands for `actions`, which are in the form that games take."""
        options, values = actions.reshape(len(actions), -1).tensor_split([len(self.places)], dim=1)
        return Sample(options.long(), (values - self.centre) / self.half_range.clamp(min=1e-30))

    def actions(self, sample: Sample) -> torch.Tensor:
        """Return samples in the form that games take: [N] int64, or [N, K] float32."""
        if self.numbered:
            return sample.options[:, 0]
        return torch.cat(
            [sample.options.float(), self.centre + self.half_range * sample.values], dim=1
        )
