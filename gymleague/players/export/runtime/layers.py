"""The operations of a network that take more than one expression in NumPy."""

import random
from typing import Any

import numpy as np


def conv2d(images: np.ndarray, weight: np.ndarray, bias: Any, *geometry: Any) -> np.ndarray:
    """Convolve `images` ([N, C, H, W]) as torch does, by one product for each group of channels."""
    (down, across), (top, left), gaps, groups = geometry
    count, channels, height, width = images.shape
    padded = np.zeros((count, height + 2 * top, width + 2 * left, channels), images.dtype)
    padded[:, top : top + height, left : left + width] = images.transpose(0, 2, 3, 1)
    spans = [(size - 1) * gap + 1 for size, gap in zip(weight.shape[2:], gaps, strict=True)]
    windows = np.lib.stride_tricks.sliding_window_view(padded, spans, (1, 2))
    windows = windows[:, ::down, ::across, :, :: gaps[0], :: gaps[1]].transpose(0, 1, 2, 4, 5, 3)
    patches = windows.reshape(-1, weight[0, 0].size, groups, channels // groups)
    filters = weight.transpose(0, 2, 3, 1).reshape(groups, len(weight) // groups, -1)
    found = [patches[:, :, g].reshape(len(patches), -1) @ filters[g].T for g in range(groups)]
    features = np.hstack(found) if bias is None else np.hstack(found) + bias
    return features.reshape(*windows.shape[:3], -1).transpose(0, 3, 1, 2)


def layer_norm(values: np.ndarray, shape: Any, weight: Any, bias: Any, eps: float) -> np.ndarray:
    """Standardise `values` over their last axes, which have this `shape`."""
    axes = tuple(range(-len(shape), 0))
    centred = values - values.mean(axes, keepdims=True)
    scaled = centred / np.sqrt((centred * centred).mean(axes, keepdims=True) + eps)
    return scaled * (1 if weight is None else weight) + (0 if bias is None else bias)


def batch_norm(values: np.ndarray, weight: Any, bias: Any, *statistics: Any) -> np.ndarray:
    """Standardise each channel of `values` ([N, C, ...]) by its stored mean and variance."""
    mean, variance, eps = statistics
    scaled = (values.swapaxes(1, -1) - mean) / np.sqrt(variance + eps)
    return (scaled * (1 if weight is None else weight) + (0 if bias is None else bias)).swapaxes(
        1, -1
    )


def log_softmax(logits: np.ndarray, axis: int) -> np.ndarray:
    """Return the logarithm of the softmax along an axis."""
    gaps = logits - logits.max(axis, keepdims=True)
    return gaps - np.log(np.exp(gaps).sum(axis, keepdims=True))


def pad(values: np.ndarray, amounts: Any, fill: Any) -> np.ndarray:
    """Pad the last axes. `amounts` has two numbers for each, starting with the last axis."""
    pairs = np.reshape([*amounts, *[0] * (2 * values.ndim - len(amounts))], (-1, 2))
    return np.pad(values, pairs[::-1], constant_values=fill or 0) if pairs.any() else values


def put(values: np.ndarray, index: Any, new: Any, axis: int | None = None) -> np.ndarray:
    """Return a copy of `values` that has `new` at `index`, which runs along `axis` if given."""
    values = values.copy()
    if axis is None:
        values[index] = new
    else:
        np.put_along_axis(values, index, new, axis)
    return values


def noise() -> np.random.Generator:
    """Return a new generator, whose draws `random.seed` repeats."""
    return np.random.default_rng(random.getrandbits(64))
