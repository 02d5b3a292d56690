"""The layers of an actor, of a critic and of a memory."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from gymleague.nn.running_scale import RunningScale
from gymleague.nn.torsos import normalise

LARGEST_INPUT = 8.0
"""In standard deviations. A rarer value says no more, and would swamp the others."""
LEAST_INPUT_VARIANCE = 0.02


def perceptron(inputs: int, hidden: Sequence[int], outputs: int, last_gain: float) -> nn.Sequential:
    """Dense layers, of which the first is normalised."""
    sizes, layers = [inputs, *hidden], list[nn.Module]()
    for pair in pairwise(sizes):
        layers += [_linear(*pair, gain=2**0.5), nn.ReLU()]
    if hidden:
        normalise(layers, 0)
    return nn.Sequential(*layers, _linear(sizes[-1], outputs, last_gain))


class Critic(nn.Module):
    """Values a seat's features, and if it is central, a view of the whole game of that `width`.

    Its `body` ends in a linear layer, and works on returns of about unit size.
    """

    def __init__(self, body: nn.Sequential, width: int = 0) -> None:
        super().__init__()
        self.body = body
        self.view_scale = RunningScale(width, LEAST_INPUT_VARIANCE)
        self.return_scale = RunningScale(1, floor=1e-4, least_share=0.05)

    def forward(self, features: torch.Tensor, view: torch.Tensor | None = None) -> torch.Tensor:
        """[N] float32, in the policy's value unit."""
        if view is not None:
            view = self.view_scale(view).clamp(-LARGEST_INPUT, LARGEST_INPUT)
            features = torch.cat([features, view], dim=1)
        return self.return_scale.undo(self.body(features).float())[:, 0]

    @torch.no_grad()
    def rescale(self, returns: torch.Tensor) -> None:
        """Adapt to the size of `returns` ([N]), with every value kept (van Hasselt et al. 2016)."""
        scale, (weight, bias) = self.return_scale, self.body[-1].parameters()
        gain, offset = scale.gain.clone(), scale.undo(bias)
        scale.update(returns[:, None])
        weight.mul_(scale.gain / gain)
        bias.copy_(scale(offset))


class Memory(nn.GRU):
    """A gated recurrent unit, whose units start out keeping what they hold for 1 to 30 steps."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs, width, batch_first=True)
        with torch.no_grad():
            nn.init.normal_(self.get_parameter("weight_ih_l0"), std=inputs**-0.5)
            self.get_parameter("bias_hh_l0")[width : 2 * width] = torch.linspace(-2, 3.4, width)

    def step(self, inputs: torch.Tensor, before: torch.Tensor) -> torch.Tensor:
        """Each row's memory after one step from its own: [N, H]."""
        weights_in, weights_own, bias_in, bias_own = self.parameters()
        given = nn.functional.linear(inputs, weights_in, bias_in).chunk(3, dim=1)
        own = nn.functional.linear(before, weights_own, bias_own).chunk(3, dim=1)
        new = (given[2] + (given[0] + own[0]).sigmoid() * own[2]).tanh()
        return new + (given[1] + own[1]).sigmoid() * (before - new)

    def unroll(
        self, inputs: torch.Tensor, before: torch.Tensor, starts: torch.Tensor
    ) -> torch.Tensor:
        """The same for sequences laid end to end. Only rows that `starts` marks read `before`."""
        firsts, sequence = starts.nonzero()[:, 0], starts.cumsum(0) - 1
        place = torch.arange(len(starts), device=starts.device) - firsts[sequence]
        padded = inputs.new_zeros(len(firsts), int(place.max()) + 1, inputs.shape[1])
        padded[sequence, place] = inputs
        return self.train()(padded, before[firsts][None])[0][sequence, place]


def _linear(inputs: int, outputs: int, gain: float) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer
