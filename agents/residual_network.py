"""A network of your own: residual blocks, convolutional on a board and dense on anything else.

gymleague train connect_four_v3 --network agents/residual_network.py:ResidualNetwork
"""

import math

import torch
from torch import nn


class ResidualNetwork(nn.Module):
    """Made from the shape of one input, (features,) or (channels, H, W), and the action count."""

    def __init__(self, shape: tuple[int, ...], actions: int, blocks: int = 2) -> None:
        super().__init__()
        inputs, *board = shape
        width = 32 if board else 128

        def layer(inputs: int) -> nn.Module:
            return nn.Conv2d(inputs, width, 3, padding=1) if board else nn.Linear(inputs, width)

        self.stem = layer(inputs)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.ReLU(), layer(width), nn.ReLU(), layer(width)) for _ in range(blocks)
        )
        self.head = nn.Linear(width * math.prod(board), actions)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        features = self.stem(inputs)
        for block in self.blocks:
            features = features + block(features)
        return self.head(features.relu().flatten(1))
