"""PPO's building blocks: an MLP, a critic and a recurrent memory."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from gymleague.nn.running_scale import RunningScale
from gymleague.nn.torsos import normalise

MAX_INPUT = 8.0
"""The bound on normalised inputs, in standard deviations, so that no outlier swamps the rest."""
MIN_INPUT_VARIANCE = 0.02


def mlp(inputs: int, hidden: Sequence[int], outputs: int, last_gain: float) -> nn.Sequential:
    """Return an orthogonally initialised ReLU network whose first hidden layer is normalised."""
    sizes, layers = [inputs, *hidden], list[nn.Module]()
    for pair in pairwise(sizes):
        layers += [_linear(*pair, gain=2**0.5), nn.ReLU()]
    if hidden:
        normalise(layers, 0)
    return nn.Sequential(*layers, _linear(sizes[-1], outputs, last_gain))


class Critic(nn.Module):
    """A value function of a seat's features and, if central, of `width` inputs about the game.

    Its `body` ends in a linear layer, and predicts normalised returns.
    """

    def __init__(self, body: nn.Sequential, width: int = 0) -> None:
        super().__init__()
        self.body = body
        self.view_scale = RunningScale(width, MIN_INPUT_VARIANCE)
        self.return_scale = RunningScale(1, floor=1e-4, least_share=0.05)

    def forward(self, features: torch.Tensor, view: torch.Tensor | None = None) -> torch.Tensor:
        """Return each row's value, in the policy's value unit: [N] float32."""
        if view is not None:
            view = self.view_scale(view).clamp(-MAX_INPUT, MAX_INPUT)
            features = torch.cat([features, view], dim=1)
        return self.return_scale.undo(self.body(features).float())[:, 0]

    @torch.no_grad()
    def rescale(self, returns: torch.Tensor) -> None:
        """Normalise for `returns` ([N]), preserving outputs (PopArt, van Hasselt et al. 2016)."""
        scale, (weight, bias) = self.return_scale, self.body[-1].parameters()
        gain, offset = scale.gain.clone(), scale.undo(bias)
        scale.update(returns[:, None])
        weight.mul_(scale.gain / gain)
        bias.copy_(scale(offset))


class Memory(nn.GRU):
    """A GRU whose update gates are initialised for time scales of 1 to 30 steps."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs, width, batch_first=True)
        with torch.no_grad():
            nn.init.normal_(self.get_parameter("weight_ih_l0"), std=inputs**-0.5)
            self.get_parameter("bias_hh_l0")[width : 2 * width] = torch.linspace(-2, 3.4, width)

    def step(self, inputs: torch.Tensor, hidden: torch.Tensor) -> torch.Tensor:
        """Return each row's hidden state after one step: [N, H]."""
        weight_ih, weight_hh, bias_ih, bias_hh = self.parameters()
        from_input = nn.functional.linear(inputs, weight_ih, bias_ih).chunk(3, dim=1)
        from_state = nn.functional.linear(hidden, weight_hh, bias_hh).chunk(3, dim=1)
        new = (from_input[2] + (from_input[0] + from_state[0]).sigmoid() * from_state[2]).tanh()
        return new + (from_input[1] + from_state[1]).sigmoid() * (hidden - new)

    def unroll(
        self, inputs: torch.Tensor, hidden: torch.Tensor, starts: torch.Tensor
    ) -> torch.Tensor:
        """Return the hidden states along sequences laid end to end, which begin at `starts`."""
        firsts, sequence = starts.nonzero()[:, 0], starts.cumsum(0) - 1
        place = torch.arange(len(starts), device=starts.device) - firsts[sequence]
        padded = inputs.new_zeros(len(firsts), int(place.max()) + 1, inputs.shape[1])
        padded[sequence, place] = inputs
        return self.train()(padded, hidden[firsts][None])[0][sequence, place]


def _linear(inputs: int, outputs: int, gain: float) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer
