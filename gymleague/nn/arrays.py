"""Conversion between tensors and NumPy arrays, the form in which weights are saved and sent."""

from collections.abc import Mapping

import numpy as np
import torch


def as_arrays(tensors: Mapping[str, torch.Tensor]) -> dict[str, np.ndarray]:
    """Return a NumPy copy of each tensor, for saving."""
    return {name: tensor.numpy(force=True).copy() for name, tensor in tensors.items()}


def as_tensors(arrays: Mapping[str, np.ndarray]) -> dict[str, torch.Tensor]:
    """Return a tensor copy of each saved array, for loading."""
    return {name: torch.tensor(array) for name, array in arrays.items()}
