"""A replay column stored on the networks' device, so that each row is transferred only once."""

import numpy as np
import torch

from gymleague.nn.inference import to_device


class DeviceColumn:
    """A device tensor with the array methods that the ring buffer uses. `take` gives a tensor."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype, device: torch.device) -> None:
        self.shape, self.dtype = shape, dtype
        self._rows = torch.from_numpy(np.zeros(0, dtype)).new_zeros(shape, device=device)

    def __getitem__(self, rows: slice) -> np.ndarray:
        return self._rows[rows].numpy(force=True)

    def __setitem__(self, rows: slice, values: np.ndarray) -> None:
        self._rows[rows] = to_device(np.ascontiguousarray(values), self._rows.device)

    def take(self, places: np.ndarray, axis: int) -> torch.Tensor:
        return self._rows[to_device(places, self._rows.device)]
