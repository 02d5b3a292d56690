"""Seeds and restores torch's global generators, which a user's layers such as Dropout draw from."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch


def generators(device: torch.device) -> list[torch.Generator]:
    """Return the global generators that a network on this device can draw from."""
    if device.type != "cuda":
        return [torch.default_generator]
    index = torch.cuda.current_device() if device.index is None else device.index
    return [torch.default_generator, torch.cuda.default_generators[index]]


def states(device: torch.device) -> list[bytes]:
    """Return the state of each global generator, which changes with every draw."""
    return [generator.get_state().numpy().tobytes() for generator in generators(device)]


def reseed(device: torch.device, seed: int, moves: int) -> None:
    """Seed the global generators from the run's seed and its number of moves so far."""
    for generator in generators(device):
        # The CPU's generator uses only the low 32 bits.
        generator.manual_seed((seed * 0x9E3779B1 + moves) % 2**63)


@contextmanager
def borrowed(device: torch.device) -> Iterator[None]:
    """Restore the global generators' states when the block ends. Within it, a GPU repeats."""
    before = [(generator, generator.get_state()) for generator in generators(device)]
    try:
        with _deterministic_kernels() if device.type == "cuda" else nullcontext():
            yield
    finally:
        for generator, state in before:
            generator.set_state(state)


@contextmanager
def _deterministic_kernels() -> Iterator[None]:
    """Have cuDNN and the scattered sums add in a fixed order. A kernel that cannot will warn."""
    strict = torch.are_deterministic_algorithms_enabled()
    lenient = torch.is_deterministic_algorithms_warn_only_enabled()
    torch.use_deterministic_algorithms(True, warn_only=lenient or not strict)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(strict, warn_only=lenient)
