"""Moves a network's weights into one for a changed game, where they compute what they did."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from gymleague.nn.grids import planes_of
from gymleague.nn.inputs import ScaledInputs
from gymleague.nn.sources import NEW, Sources, matched, overlap, shifted

Axis = tuple[np.ndarray, int]
"""A tensor axis in a warm start: the source of each index, and the axis's old length."""
_SEAT_PLANE = -2
"""The label of the channel that tells seats apart. Those of single seats lie below it."""


class Transplant:
    """Fills tensors of the `new` network, and counts the weights that it keeps."""

    def __init__(self, new: nn.Module, old: nn.Module, sources: Sources) -> None:
        self.new, self.old, self.sources = new, old, sources
        self._kept: dict[int, int] = {}

    @property
    def kept(self) -> int:
        """The number of weights in the new network that were copied from the old one."""
        return sum(self._kept.get(id(weights), 0) for weights in self.new.parameters())

    @torch.no_grad()
    def take(
        self,
        new: torch.Tensor,
        old: torch.Tensor,
        rows: np.ndarray | None = None,
        columns: np.ndarray | None = None,
    ) -> None:
        """Fill `new` from the sources of its `rows` and `columns`, which are by default the same.

        A new row stays as it is. In the others a new column is 0, so that it changes nothing yet.
        """
        old, count = old.to(new.device), new.numel()
        if columns is not None:
            old = old[:, torch.from_numpy(columns)]
            old[:, torch.from_numpy(columns == NEW)] = 0
            count = count // len(columns) * int((columns != NEW).sum())
        if rows is None:
            new.copy_(old)
        else:
            new[torch.from_numpy(rows != NEW)] = old[torch.from_numpy(rows[rows != NEW])]
            count = count // max(len(rows), 1) * int((rows != NEW).sum())
        self._kept[id(new)] = count

    def take_dense(
        self, new: nn.Module, old: nn.Module, inputs: np.ndarray, outputs: np.ndarray | None
    ) -> nn.Linear:
        """Fill a chain of linear layers, given the sources of its ends. Gives the last layer."""
        pairs = list(zip(_of_kind(new, nn.Linear), _of_kind(old, nn.Linear), strict=True))
        for place, (layer, was) in enumerate(pairs):
            rows = outputs if place == len(pairs) - 1 else None
            self.take(layer.weight, was.weight, rows, None if place else inputs)
            self.take(layer.bias, was.bias, rows)
        return pairs[-1][0]

    def take_scaling(self, new: ScaledInputs, old: ScaledInputs) -> None:
        """Scale the old observed values as they were, and the new ones as they are."""
        for own, was in ((new.shift, old.shift), (new.gain, old.gain)):
            rows = self.sources.values
            rows = rows[[np.argmax(rows != NEW)]] if new.planes else rows
            self.take(own, was.expand(old.width), rows)

    def take_front(self, new: ScaledInputs, old: ScaledInputs) -> np.ndarray:
        """Fill the built-in convolutions. Gives the source of each feature that follows them."""
        towers, flat = _labelled(new, self.sources.values, self.sources.seats)
        old_towers, old_flat = _labelled(old, np.arange(old.width), np.arange(len(old.seat_code)))
        starts = np.cumsum([0, *(tower.places.size for tower in old_towers)]).tolist()
        parts = []
        for tower in towers:
            parts.append(np.full(tower.places.size, NEW))
            for was, start in zip(old_towers, starts, strict=False):
                channels = matched(tower.channels, was.channels)
                if (np.array(tower.channels)[channels != NEW] >= 0).any() and tower.fits(was):
                    for place, (layer, other) in enumerate(
                        zip(tower.layers, was.layers, strict=True)
                    ):
                        self.take(layer.weight, other.weight, columns=None if place else channels)
                        self.take(layer.get_parameter("bias"), other.get_parameter("bias"))
                    parts[-1][tower.places] = overlap(tower.places.shape, was.places + start)
        return np.concatenate([*parts, shifted(matched(flat, old_flat), starts[-1])])

    def take_own(self, new: nn.Module, old: nn.Module, inputs: Axis, outputs: Axis) -> None:
        """Fill a user's layers, which show only their shapes.

        A first axis that has the lengths of the `outputs` is taken to hold them, and a second that
        has those of the `inputs` to hold these.
        """
        for tensor, was in self._left(new, old):
            lengths = list(zip(tensor.shape, was.shape, strict=True))
            rows, columns = (
                sources if lengths[axis : axis + 1] == [(len(sources), length)] else None
                for axis, (sources, length) in enumerate((outputs, inputs))
            )
            mapped = {axis for axis, by in enumerate((rows, columns)) if by is not None}
            if all(a == b or axis in mapped for axis, (a, b) in enumerate(lengths)):
                self.take(tensor, was, rows, columns)

    def finish(self) -> None:
        """Fill each tensor that is left from the old one of its name, if it has the same shape."""
        for tensor, was in self._left(self.new, self.old):
            if tensor.shape == was.shape:
                self.take(tensor, was)
        self.new.load_state_dict(self.new.state_dict())  # For the hooks that follow loading.

    def own_inputs(self, new: ScaledInputs, old: ScaledInputs) -> Axis:
        """Return the input axis of a user's module: its features, or its channels for images."""
        before = _inputs(old, np.arange(old.width), np.arange(len(old.seat_code)))
        return matched(_inputs(new, self.sources.values, self.sources.seats), before), len(before)

    def _left(self, new: nn.Module, old: nn.Module) -> list[tuple[torch.Tensor, torch.Tensor]]:
        olds = old.state_dict()
        return [
            (tensor, olds[name])
            for name, tensor in new.state_dict(keep_vars=True).items()
            if id(tensor) not in self._kept and name in olds and olds[name].ndim == tensor.ndim
        ]


@torch.no_grad()
def start_as_mean(layer: nn.Linear, first: int, sources: np.ndarray) -> None:
    """Among the outputs from `first` on, make each new one the mean of any old ones."""
    places, added = first + torch.arange(len(sources)), torch.from_numpy(sources == NEW)
    new, old = places[added], places[~added]
    if len(old):
        layer.weight[new], layer.bias[new] = layer.weight[old].mean(dim=0), layer.bias[old].mean()


def seat_labels(network: ScaledInputs, seats: np.ndarray) -> list[int]:
    """Return a label for each input of the seat code, given each seat's source."""
    told = seats[network.seat_code.numpy(force=True).argmax(axis=0)]
    return np.where(told == NEW, NEW, _SEAT_PLANE - 1 - told).tolist()


class _Tower(NamedTuple):
    """The convolutions over one grid."""

    channels: list[int]
    """The labels of what the grid's first cell holds."""
    layers: list[nn.Conv2d]
    places: np.ndarray  # [H, W, filters] int64, where each feature is among the tower's

    def fits(self, other: "_Tower") -> bool:
        forms = (
            [(c.out_channels, c.kernel_size, c.stride) for c in t.layers] for t in (self, other)
        )
        return next(forms) == next(forms)


def _labelled(
    network: ScaledInputs, values: np.ndarray, seats: np.ndarray
) -> tuple[list[_Tower], list[int]]:
    """A network's towers, and the labels of the inputs that pass them by."""
    layers = _of_kind(network, nn.Conv2d)
    if network.planes:
        return [_tower(_inputs(network, values, seats), layers, network.input_shape[1:])], []
    if not network.grids:
        return [], _inputs(network, values, seats)
    rows, towers = _frames(network, values), []
    for grid in network.grids:
        cells = planes_of(grid, torch.from_numpy(rows[None]))[0].flatten(2)
        own, layers = layers[: (depth := 3 if grid.is_image else 1)], layers[depth:]
        towers.append(_tower(cells[0, 0].tolist(), own, cells.shape[:2]))
    others = rows[:, network.others.numpy(force=True)]
    return towers, [*others.ravel().tolist(), *seat_labels(network, seats)]


def _inputs(network: ScaledInputs, values: np.ndarray, seats: np.ndarray) -> list[int]:
    rows = _frames(network, values)
    if network.planes:
        channels = rows[:, : network.planes[2]].ravel().tolist()
        return channels + [_SEAT_PLANE] * network.seat_code.shape[1]
    return [*rows.ravel().tolist(), *seat_labels(network, seats)]


def _frames(network: ScaledInputs, values: np.ndarray) -> np.ndarray:
    """A label for each old value in each frame: [frames, D]."""
    return np.where(
        values == NEW, NEW, values * network.frames + np.arange(network.frames)[:, None]
    )


def _tower(channels: list[int], layers: list[nn.Conv2d], sides: Sequence[int]) -> _Tower:
    size = np.array(sides)
    for layer in layers:
        size = (size + 2 * np.array(layer.padding) - layer.kernel_size) // layer.stride + 1
    filters = layers[-1].out_channels
    places = np.arange(filters * size.prod())
    if len(layers) == 1:  # A small grid's features come cell by cell, and an image's by filter.
        return _Tower(channels, layers, places.reshape(*size, filters))
    return _Tower(channels, layers, places.reshape(filters, *size).transpose(1, 2, 0))


def _of_kind(module: nn.Module, kind: type) -> list:
    return [part for part in module.modules() if isinstance(part, kind)]
