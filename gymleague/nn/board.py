"""A residual network for any board, whose actions read the cells that they leave and reach.

Letters: N rows, P seats, A actions, C input planes and F channels.
"""

import numpy as np
import torch
from torch import nn

from gymleague.games.board.geometry import ranks_among_equals
from gymleague.games.board.layout import BoardLayout
from gymleague.nn.torsos import initialise

MANY_PLANES = 32
"""With more input planes, the first convolution looks at one cell only."""
REACH, RANKS = 7, 16
"""Moves further than so many cells, and later actions on the same cells, share their embedding."""


class BoardTower(nn.Module):
    """Computes the features of each cell, from a seat's view and `code` other inputs."""

    places: torch.Tensor  # [P, cells * C] int64, where each input is in an observation
    codes: torch.Tensor  # [P, 1, C] float32, the value that each plane marks, or NaN
    scales: torch.Tensor  # [P, 1, C] float32, for the planes that mark no value

    def __init__(self, layout: BoardLayout, code: int, channels: int, layers: int) -> None:
        super().__init__()
        self.grid, planes, views = layout.grid, len(layout.sources), layout.view_planes[:, None]
        by_cell = layout.places.reshape(self.grid.cells, -1)[:, layout.sources]
        places = by_cell[layout.view_cells[:, :, None], views].reshape(len(views), -1)
        _constants(self, places=places, codes=layout.codes[views], scales=layout.scales[views])
        self.coded, self.scaled = not np.isnan(layout.codes).all(), bool((layout.scales != 1).any())
        size = 1 if planes > MANY_PLANES else 3
        self.stem = nn.Conv2d(planes, channels, size, padding=size // 2)
        # Flat, since an optimizer has no common axes to rotate among its rows.
        self.cell_bias = nn.Parameter(torch.zeros(self.grid.cells * channels))
        self.code = nn.Linear(code, channels, bias=False) if code else None
        self.blocks = nn.ModuleList(
            nn.Conv2d(channels, channels, 3, padding=1) for _ in range(layers)
        )
        initialise([self.stem, self.blocks])
        for weights in self.blocks.parameters():
            weights.data *= (2 * len(self.blocks)) ** -0.5

    def planes(self, observations: torch.Tensor, seats: torch.Tensor) -> torch.Tensor:
        """Return the boards of `observations` ([N, D]) in the seats' views: [N, cells, C]."""
        values = (
            observations.gather(1, self.places[seats]).float().unflatten(1, (self.grid.cells, -1))
        )
        planes = values * self.scales[seats] if self.scaled else values
        if self.coded:
            codes = self.codes[seats]
            planes = torch.where(codes.isnan(), planes, (values == codes).float())
        return planes

    def forward(
        self, observations: torch.Tensor, seats: torch.Tensor, code: torch.Tensor
    ) -> torch.Tensor:
        """Return the features ([N, cells, F]) of `observations` ([N, D]) and their `code`."""
        planes = self.planes(observations, seats)
        features = self.stem(planes.unflatten(1, self.grid).permute(0, 3, 1, 2))
        features += self.cell_bias.view(1, *self.grid, -1).permute(0, 3, 1, 2).to(features.dtype)
        if self.code:
            features += self.code(code)[:, :, None, None]
        features = features.relu_()
        for block in self.blocks:
            features = block(features).add_(features).relu_()
        return features.permute(0, 2, 3, 1).flatten(1, 2)


class ActionReader(nn.Module):
    """Scores an action from the features at its two sites, its direction and the whole position.

    After the layout's actions come `extra` outputs, which refer to no cell.
    """

    sites: torch.Tensor  # [P * A, 2] int64, in each seat's view
    kinds: torch.Tensor  # [P * A, 2] int64, the embeddings of its direction and of its rank
    lines: torch.Tensor  # [sites - cells, cells] float32, pools the cells of the other sites

    def __init__(self, layout: BoardLayout, extra: int, channels: int, summary: int) -> None:
        super().__init__()
        grid, self.actions = layout.grid, layout.action_sites.shape[1] + extra
        sites, kinds, span = [], [], 2 * REACH + 1
        for own, view in zip(layout.action_sites, layout.view_cells, strict=True):
            own = np.concatenate([own, np.full((extra, 2), grid.nowhere)])
            sites.append(seen := grid.destinations(view)[own])
            down, across = (grid.offsets(seen).clip(-REACH, REACH) + REACH).T
            ranks = ranks_among_equals(seen[:, 0] * (grid.nowhere + 1) + seen[:, 1])
            # An action on no cell has nothing but its embedding to tell it from the others.
            ranks = np.where(seen[:, 0] == grid.nowhere, RANKS + ranks, ranks.clip(max=RANKS - 1))
            kinds.append(np.stack([down * span + across, span**2 + ranks], axis=1))
        members = np.float32(grid.members()[grid.cells : np.max(sites) + 1])
        lines = members / np.sqrt(members.sum(axis=1, keepdims=True).clip(1))
        _constants(self, sites=np.concatenate(sites), kinds=np.concatenate(kinds), lines=lines)
        self.channels = channels
        self.embedding = nn.Parameter(0.1 * torch.randn((np.max(kinds) + 1) * channels))
        self.local = nn.Linear(2 * channels, channels)
        self.context = nn.Linear(summary, channels, bias=False)
        self.score = nn.Linear(channels, 1, bias=False)
        self.score.weight.data *= 0.1

    def forward(
        self,
        cells: torch.Tensor,  # [N, cells, F]
        summary: torch.Tensor,  # [N, summary] float32
        seats: torch.Tensor,  # [N] int64
        rows: torch.Tensor,  # [K] int64
        actions: torch.Tensor,  # [K] int64
    ) -> torch.Tensor:
        """Return the score of each of the `actions` in its one of the `rows`: [K] float32."""
        if len(self.lines):
            cells = torch.cat([cells, self.lines.to(cells.dtype) @ cells], dim=1)
        entries = seats[rows] * self.actions + actions
        places = rows[:, None] * cells.shape[1] + self.sites.index_select(0, entries)
        pairs = cells.flatten(0, 1).index_select(0, places.flatten()).view(-1, 2 * self.channels)
        hidden = self.local(pairs.float())
        hidden += self.context(summary).index_select(0, rows)
        for kinds in self.kinds.index_select(0, entries).unbind(1):
            hidden += self.embedding.view(-1, self.channels).index_select(0, kinds)
        return self.score(hidden.relu_()).squeeze(1)


def _constants(module: nn.Module, **arrays: np.ndarray) -> None:
    for name, array in arrays.items():
        module.register_buffer(name, torch.tensor(array), persistent=False)
