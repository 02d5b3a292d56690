"""Copies a network's weights into one for a changed game, by one rule.

Tensors are paired by name. An axis that holds inputs or outputs has a label for each entry, made
from its source, and entries with equal labels are copied. Any other axis must keep its length.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import nn

from gymleague.nn.board import ActionReader, BoardTower
from gymleague.nn.grids import planes_of
from gymleague.nn.inputs import ScaledInputs
from gymleague.nn.patterns import LinePatterns
from gymleague.nn.running_scale import RunningScale
from gymleague.nn.sources import NEW, Option, Sources, matched

Labels = Sequence[Any]


@torch.no_grad()
def copy_weights(new: "Labelled", old: "Labelled") -> int:
    """Fill the `new` network from the `old`, and return the number of weights copied.

    A new input gets zero weights, so it changes nothing yet. A new option starts as the mean of the
    old options of its choice, and any other new output stays as it was initialised.
    """
    olds, kept = {name: (tensor, axes) for name, tensor, axes in old.tensors()}, 0
    for name, tensor, axes in new.tensors():
        if name not in olds or not tensor.numel():
            continue
        was, old_axes = olds[name]
        rows, columns = (a and b and matched(a, b) for a, b in zip(axes, old_axes, strict=True))
        was, share = was.to(tensor.device), 1.0
        if columns is not None and (share := (columns != NEW).mean()):
            was = was[:, columns]
            was[:, columns == NEW] = 0
        if share and rows is None and was.shape == tensor.shape:
            tensor.copy_(was)
        elif share and rows is not None and was.shape[1:] == tensor.shape[1:]:
            _copy_rows(tensor, was, rows, axes[0])
            share *= (rows != NEW).mean()
        else:
            continue
        kept += round(share * tensor.numel()) * isinstance(tensor, nn.Parameter)
    new.network.load_state_dict(new.network.state_dict())  # For the hooks that follow loading.
    return kept


def _copy_rows(tensor: torch.Tensor, old: torch.Tensor, rows: np.ndarray, labels: Labels) -> None:
    known = rows != NEW
    tensor[known] = old[rows[known]]
    choices = np.array([label.choice if isinstance(label, Option) else NEW for label in labels])
    for choice in set(choices[known]) - {NEW}:
        tensor[~known & (choices == choice)] = tensor[known & (choices == choice)].mean(dim=0)


class Labelled:
    """A policy's network, with labels for the first two axes of its layers' tensors."""

    def __init__(self, network: Any, sources: Sources) -> None:
        self.network, self._sources = network, sources
        self._names: dict[nn.Module, Any] = {part: name for name, part in network.named_modules()}
        self._rows: dict[nn.Module, Labels] = {network: sources.values.tolist()}
        self._columns: dict[nn.Module, Labels] = {}
        inputs, outputs = self._inputs(), network.output_labels(sources)
        with_memory = [*inputs, *product(["memory"], range(network.memory_size))]
        for parent in network.modules():
            if isinstance(parent, RunningScale | nn.RNNBase):
                (self._rows if isinstance(parent, RunningScale) else self._columns)[parent] = inputs
            layers = [part for part in parent.children() if isinstance(part, nn.Linear | nn.Conv2d)]
            for at, layer in enumerate(layers):
                width = layer.weight.shape[1]
                if all(len(earlier.weight) != width for earlier in layers[:at]):
                    self._columns.setdefault(layer, inputs if width == len(inputs) else with_memory)
            # Counted, since a change of the convolutions before them moves their places.
            dense = (layer for layer in layers if isinstance(layer, nn.Linear))
            if isinstance(parent, nn.Sequential):
                self._names |= {layer: (self._names[parent], at) for at, layer in enumerate(dense)}
        for module, labels in outputs.items():
            self._label_outputs(module, labels)

    def tensors(self) -> Iterator[tuple[Any, torch.Tensor, list[Any]]]:
        """Yield each saved tensor with its name, and the labels or None for two axes."""
        for name, tensor in self.network.state_dict(keep_vars=True).items():
            path, _, own = name.rpartition(".")
            module = self.network.get_submodule(path)
            reads = own in ("weight", "weight_ih_l0")
            axes = self._rows.get(module), self._columns.get(module) if reads else None
            fitting = [
                labels if labels and tensor.shape[axis : axis + 1] == (len(labels),) else None
                for axis, labels in enumerate(axes)
            ]
            yield (self._names[module], own), tensor, fitting

    def _label_outputs(self, module: nn.Module, labels: Labels) -> None:
        """Label each layer of `module` that has as many outputs and feeds none of its siblings."""
        if isinstance(module, ActionReader):  # Only an action on no cell has weights of its own.
            kinds = module.kinds[: len(labels), 1].tolist()
            nowhere = (module.sites[: len(labels), 0] == self.network.layout.grid.nowhere).tolist()
            own = {kind: one for kind, one, off in zip(kinds, labels, nowhere, strict=True) if off}
            entries = np.ndindex(len(module.embedding) // module.channels, module.channels)
            self._rows[module] = [(own.get(kind, kind), channel) for kind, channel in entries]
            return
        self._rows.setdefault(module, labels)
        after_outputs = False
        for parent in module.modules():
            layers = [part for part in parent.children() if isinstance(part, nn.Linear)]
            for at, layer in enumerate(layers, start=1):
                widths = {later.in_features for later in layers[at:]}
                if layer.out_features == len(labels) and len(labels) not in widths:
                    self._rows[layer] = labels
                    if after_outputs and len(layers) == 1 and layer.in_features == len(labels):
                        self._columns[layer] = labels
                    after_outputs = True

    def _inputs(self) -> Labels:
        """Label the layers that read grids, and return the labels of the features after them."""
        network, values = self.network, self._sources.values
        stacked = values * network.frames + np.arange(network.frames)[:, None]
        rows = np.where(values == NEW, NEW, stacked)
        if not isinstance(network, ScaledInputs):
            return rows.ravel().tolist()
        told = self._sources.seats[network.seat_code.numpy(force=True).argmax(axis=0)]
        seats = [("seat", 0 if network.planes else seat) for seat in told]
        for part in network.modules():
            if isinstance(part, BoardTower | LinePatterns):
                return self._board(part, [*values[network.beside.tolist()], *seats])
        if network.planes:
            channels = [*rows[:, : network.planes[2]].ravel(), *seats]
            if not network.convolutions:
                return channels
            return self._convolved(channels, network.convolutions[0], network.input_shape[1:])
        features: list[Any] = []
        for grid, layers in zip(network.grids, network.convolutions, strict=False):
            cells = planes_of(grid, torch.from_numpy(rows[None]))[0].flatten(2)
            features += self._convolved(cells[0, 0].tolist(), layers, cells.shape[:2])
        others = rows[:, network.others.tolist()] if network.grids else rows
        return [*features, *others.ravel(), *seats]

    def _convolved(self, channels: Labels, layers: list[nn.Conv2d], sides: Sequence[int]) -> Labels:
        name, size = (channels[0], *(layer.kernel_size for layer in layers)), np.array(sides)
        for depth, layer in enumerate(layers):
            self._names[layer], self._columns[layer] = (name, depth), () if depth else channels
            size = (size + 2 * np.array(layer.padding) - layer.kernel_size) // layer.stride + 1
        cells, filters = list(np.ndindex(*size)), range(layers[-1].out_channels)
        # A small grid's features come cell by cell, and an image's filter by filter.
        return list(product([name], *((cells, filters) if len(layers) == 1 else (filters, cells))))

    def _board(self, part: BoardTower | LinePatterns, code: Labels) -> Labels:
        if isinstance(part, LinePatterns):
            self._rows[part] = part.entries()
            return [*np.ndindex(*self.network.board.shape[:2], part.features), *code]
        layout, channels = self.network.layout, part.stem.out_channels
        planes = self._sources.values[layout.places[0, 0, layout.sources]]
        self._columns[part.stem] = list(zip(planes, map(str, layout.codes), strict=True))
        self._columns |= dict.fromkeys(part.blocks, ()) | {part.code or part: code}
        self._rows[part] = list(np.ndindex(*layout.grid, channels))
        return [*product(["channel"], range(channels)), *code]
