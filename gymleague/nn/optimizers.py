"""The optimizers by name, and their state as arrays."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

import torch

from gymleague.nn.arrays import as_arrays, as_tensors
from gymleague.nn.soap import Soap

OptimizerName = Literal["soap", "adam", "adamw", "rmsprop", "sgd"]

OPTIMIZERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "soap": Soap,
    "adam": partial(torch.optim.Adam, fused=True),
    "adamw": partial(torch.optim.AdamW, fused=True),
    "rmsprop": torch.optim.RMSprop,
    "sgd": partial(torch.optim.SGD, momentum=0.9),
}


def optimizer_for(name: OptimizerName, batch_size: int) -> Callable[..., torch.optim.Optimizer]:
    """Return the named optimizer's factory. SOAP is limited so that it costs less than a batch."""
    return partial(Soap, widest=max(2 * batch_size, 384)) if name == "soap" else OPTIMIZERS[name]


def optimizer_state(optimizer: torch.optim.Optimizer) -> dict[str, Any]:
    """Return each parameter's optimizer state as arrays, keyed by the parameter's index."""
    moments = optimizer.state_dict()["state"]
    return {str(index): as_arrays(values) for index, values in moments.items()}


def restore_optimizer(optimizer: torch.optim.Optimizer, state: Mapping[str, Any]) -> None:
    """Load into `optimizer` a state that `optimizer_state` returned."""
    moments = {int(index): as_tensors(values) for index, values in state.items()}
    optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
