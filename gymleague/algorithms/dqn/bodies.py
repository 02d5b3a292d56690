"""The built-in layers of a Q-network: scaled inputs in, one value for each action out."""

from collections.abc import Sequence

import torch
from torch import nn

from gymleague.algorithms.dqn.foresight import HORIZONS
from gymleague.games.board.layout import BoardLayout
from gymleague.nn.board import ActionReader, BoardTower
from gymleague.nn.patterns import LinePatterns
from gymleague.nn.torsos import dense, initialise, normalise


def plain_body(
    front: list[nn.Module],
    features: int,
    hidden: Sequence[int],
    actions: int,
    normalised: bool = False,
) -> nn.Sequential:
    """Build a Q-network: the `front` layers with `features` outputs, dense layers, dueling head."""
    sizes = [features, *hidden]
    layers, head = front + dense(sizes), _Dueling(sizes[-1], actions + 1)
    head.weight.data *= 0.1
    nn.init.zeros_(head.bias)
    initialise(layers)
    if normalised and hidden:
        normalise(layers, len(front))
    return nn.Sequential(*layers, head)


class _Dueling(nn.Linear):
    """A dueling head: Q = state value + advantage, so that every update informs all actions."""

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        outputs = super().forward(features).float()
        return outputs[:, :1] + outputs[:, 1:]


class BoardBody(nn.Module):
    """A Q-network for boards: line patterns, then dense layers. An action that is a cell or a
    column also reads the features there, with weights that the dense layers give all actions."""

    def __init__(
        self,
        board: Sequence[int],
        features: int,
        code: int,
        hidden: Sequence[int],
        actions: int,
        normalised: bool = False,
    ) -> None:
        super().__init__()
        rows, columns = board[:2]
        # Actions beyond the places are a pass, or were added to the game.
        fitting = [count for count in (columns, rows * columns) if count <= actions <= 2 * count]
        self.lines = LinePatterns(rows, columns, features, max(fitting, default=0))
        inputs = rows * columns * features + code
        self.dense = plain_body([], inputs, hidden, actions, normalised)
        self.weighing = nn.Linear([inputs, *hidden][-1], features)
        self.weighing.weight.data *= 0.1

    def forward(self, boards: torch.Tensor, code: torch.Tensor) -> torch.Tensor:
        cells, places = self.lines(boards)
        *layers, head = self.dense
        hidden = torch.cat([cells, code], dim=1) if code.shape[1] else cells
        hidden = layers.pop(0)(hidden).float() if layers else hidden
        with torch.autocast(boards.device.type, enabled=False):  # The rest is too small to gain.
            for layer in layers:
                hidden = layer(hidden)
            values, local = head(hidden), (places * self.weighing(hidden)[:, None]).sum(dim=2)
        spare = values.shape[1] - self.lines.places
        return values + (nn.functional.pad(local, (0, spare)) if spare else local)


class TowerBody(nn.Module):
    """A dueling Q-network for any board: a residual tower, in which actions read their cells."""

    def __init__(
        self,
        layout: BoardLayout,
        code: int,
        channels: int,
        layers: int,
        hidden: Sequence[int],
        others: int,
        foresees: bool = False,
    ) -> None:
        super().__init__()
        self.tower = BoardTower(layout, code, channels, layers)
        sizes = [channels + code, *hidden]
        self.summary = nn.Sequential(*dense(sizes))
        self.value = nn.Linear(sizes[-1], 1)
        self.reader = ActionReader(layout, others, channels, sizes[-1])
        if foresees:
            self.later_boards = nn.Linear(channels, len(HORIZONS) * len(layout.sources))

    def forward(
        self,
        observations: torch.Tensor,  # [N, D]
        seats: torch.Tensor,  # [N] int64
        code: torch.Tensor,  # [N, code] float32, the inputs that are not on the board
        rows: torch.Tensor,  # [K] int64
        actions: torch.Tensor,  # [K] int64
    ) -> torch.Tensor:
        """Return the value of each of the `actions` in its one of the `rows`: [K] float32."""
        return self.read(self.tower(observations, seats, code), seats, code, rows, actions)

    def surprise(
        self, cells: torch.Tensor, later: torch.Tensor, seats: torch.Tensor
    ) -> torch.Tensor:
        """Return each row's error in predicting the boards of `later` ([N, H, D]): [N] float32."""
        boards = torch.cat([self.tower.planes(one, seats) for one in later.unbind(1)], dim=2)
        return (self.later_boards(cells).float() - boards).square().mean(dim=(1, 2))

    def read(
        self,
        cells: torch.Tensor,  # [N, cells, F], from the tower
        seats: torch.Tensor,
        code: torch.Tensor,
        rows: torch.Tensor,
        actions: torch.Tensor,
    ) -> torch.Tensor:
        """Return what `forward` does, from the features of the cells."""
        with torch.autocast(cells.device.type, enabled=False):  # Close values need the precision.
            mean = cells.sum(dim=1).float() / cells.shape[1]  # `mean` would first copy to float32.
            summary = self.summary(torch.cat([mean, code], dim=1))
            values = self.value(summary).squeeze(1).index_select(0, rows)
            return values + self.reader(cells, summary, seats, rows, actions)
