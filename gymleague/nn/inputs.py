"""Scaling, frame stacking and seat encoding, which turn raw observations into network inputs."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from torch import nn

from gymleague.games.board.layout import BoardLayout
from gymleague.games.spec import GameSpec
from gymleague.nn.grids import GridFront, grid_gain, image_stride, planes_of, planes_shape
from gymleague.nn.torsos import convolutions

ModuleFactory = Callable[[tuple[int, ...], int], nn.Module]
"""A function that builds a user's module from the shape of one input and the number of actions."""


class ScaledInputs(nn.Module):
    """The base class of a group's network: it scales observations and appends a code for the seat.

    Inputs are [N, features], or [N, channels, H, W] for images (and, for a user's `own` module, for
    any observation with three axes). Stacked frames and the seat are further features or channels.
    With `grids`, the features start with each grid of the row, for `new_front` to convolve.
    """

    shift: torch.Tensor  # [D] float32, or [1] for an image
    gain: torch.Tensor  # float32, shaped as `shift`
    seat_code: torch.Tensor  # [P, code] float32
    observed: np.ndarray | None = None  # as `Policy.observed`, for an image that is subsampled
    others: torch.Tensor  # [O] int64, with `grids`: the indices of the values outside every grid
    beside: torch.Tensor  # [O] int64, with a board network: the indices of the values off the board
    layout: BoardLayout | None = None  # with the residual network for boards
    convolutions: Sequence[list[nn.Conv2d]] = ()  # those that `new_front` made for each grid

    def __init__(
        self, spec: GameSpec, group: int, frames: int, own: bool = False, grids: bool = False
    ) -> None:
        super().__init__()
        seats = spec.groups[group]
        self.frames, self.width = frames, seats.width
        self.planes: tuple[int, ...] | None = seats.image
        if own and not self.planes and len(seats.sensor.shape) == 3:
            self.planes = tuple(seats.sensor.shape)
        self.stride, self.scaled = 1, False
        self.register_buffer("shift", torch.zeros(1 if self.planes else self.width))
        self.register_buffer("gain", torch.ones_like(self.shift))
        code = _seat_code(len(spec.agents), () if spec.symmetric else seats.seats, self.planes)
        self.register_buffer("seat_code", code, persistent=False)
        self.input_shape: tuple[int, ...] = (frames * self.width + code.shape[1],)
        if self.planes:
            height, width, channels = self.planes
            self.stride = 1 if own else image_stride(height, width)
            sides = (math.ceil(height / self.stride), math.ceil(width / self.stride))
            self.input_shape = (frames * channels + code.shape[1], *sides)
            if self.stride > 1:
                pixels = np.arange(self.width).reshape(self.planes)[:: self.stride, :: self.stride]
                self.observed = pixels.ravel()
        self.grids = seats.grids if grids and not own else ()
        if self.grids:
            others = np.ones(self.width, np.bool_)
            for grid in self.grids:
                others[grid.start : grid.stop] = False
            self.register_buffer("others", torch.tensor(others.nonzero()[0]), persistent=False)
            cells = sum(math.prod(planes_shape(grid, frames)) for grid in self.grids)
            self.input_shape = (cells + frames * len(self.others) + code.shape[1],)
        self.register_load_state_dict_post_hook(_note_scaling)

    def new_front(self) -> tuple[list[nn.Module], int]:
        """Return new layers that turn `inputs` into flat features, and the number of features."""
        if self.grids:
            shapes = [planes_shape(grid, self.frames) for grid in self.grids]
            others = self.input_shape[0] - sum(map(math.prod, shapes))
            front = GridFront(shapes, [grid.is_image for grid in self.grids], others)
            self.convolutions = [_convolutions_in(tower.modules()) for tower in front.towers]
            return [front], front.features
        if not self.planes:
            return [], self.input_shape[0]
        layers, features = convolutions(self.input_shape)
        self.convolutions = [_convolutions_in(layers)]
        return layers, features

    def fit_inputs(self, samples: np.ndarray) -> None:
        """Scale inputs to about unit size, given observations of the game: [N, D]."""
        if not len(samples):
            return
        if self.planes:
            largest = max(abs(float(samples.max())), abs(float(samples.min())))
            # A game may open with more blank pictures than there are samples.
            self.gain.fill_(1 / (largest or (255 if samples.dtype == np.uint8 else 1)))
        else:
            for grid in self.grids:
                self.gain[grid.start : grid.stop] = torch.tensor(grid_gain(grid, samples))
            places = self.others.numpy(force=True) if self.grids else slice(None)
            samples = samples[:, places]
            values = samples.astype(np.float64)
            flags = np.isin(samples, (-1, 0, 1)).all(axis=0)
            mean, std = values.mean(axis=0), values.std(axis=0)
            # Random play sees little of a game: leave room for what it found nearly constant.
            std = np.maximum(std, np.abs(values - mean).max(axis=0) / 4)
            std = np.where(std > 1e-6 * np.abs(mean), std, np.maximum(np.abs(mean), 1))
            self.shift[places] = self.shift.new_tensor(np.where(flags, 0, mean))
            self.gain[places] = self.gain.new_tensor(np.where(flags, 1, 1 / std))
        _note_scaling(self)

    def inputs(self, observations: torch.Tensor, seats: torch.Tensor) -> torch.Tensor:
        """Return [N, *input_shape] float32 from `observations` [N, frames * D] and `seats` [N]."""
        rows = observations.shape[0]
        if self.planes:
            inputs = self._planes(observations)
        elif self.grids:
            inputs = self._grids_first(observations.reshape(rows, self.frames, self.width))
        elif self.scaled:
            inputs = observations.reshape(rows, self.frames, self.width).float()
            inputs = ((inputs - self.shift) * self.gain).flatten(1)
        else:
            inputs = observations.float()
        if self.seat_code.shape[1]:
            code = self.seat_code[seats]
            if self.planes:
                code = code[:, :, None, None].expand(-1, -1, *inputs.shape[2:])
            inputs = torch.cat([inputs, code], dim=1)
        return inputs

    def _planes(self, observations: torch.Tensor) -> torch.Tensor:
        assert self.planes
        frames = observations.shape[0], self.frames
        if observations.shape[1] == self.frames * self.width:
            pixels = observations.reshape(*frames, *self.planes)
            pixels = pixels[:, :, :: self.stride, :: self.stride]
        else:
            pixels = observations.reshape(*frames, *self.input_shape[1:], self.planes[2])
        # With the channels last, joining the frames would copy three bytes at a time.
        return pixels.permute(0, 1, 4, 2, 3).flatten(1, 2).float() * self.gain

    def _grids_first(self, rows: torch.Tensor) -> torch.Tensor:
        parts = []
        for grid in self.grids:
            planes = planes_of(grid, rows).flatten(1).float()
            if self.scaled:
                gain = self.gain.expand(1, self.frames, -1)
                planes = planes * planes_of(grid, gain).flatten(1)
            parts.append(planes)
        if len(places := self.others):
            parts.append(((rows[:, :, places] - self.shift[places]) * self.gain[places]).flatten(1))
        return torch.cat(parts, dim=1) if len(parts) > 1 else parts[0]


def _convolutions_in(parts: Iterable[nn.Module]) -> list[nn.Conv2d]:
    return [part for part in parts if isinstance(part, nn.Conv2d)]


def _seat_code(count: int, distinct: Sequence[int], planes: object) -> torch.Tensor:
    """Return each seat's code: a one-hot vector, or for images the value of one extra channel."""
    if len(distinct) < 2:
        return torch.zeros(count, 0)
    return torch.linspace(0, 1, count)[:, None] if planes else torch.eye(count)[:, list(distinct)]


def _note_scaling(network: ScaledInputs, *_: object) -> None:
    network.scaled = bool(network.shift.any() or (network.gain != 1).any())
