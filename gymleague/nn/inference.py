"""Inference without gradients, transfers to a device, and the choice of precision."""

import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import nn

FEWEST_INPUTS_FOR_BF16 = 2**15
"""The input size below which casting to bfloat16 costs more time than it saves."""


def precision_for(device: torch.device, bf16: bool) -> AbstractContextManager[Any]:
    """Return a context that autocasts to bfloat16 if `bf16` is set, and else does nothing."""
    return torch.autocast(device.type, torch.bfloat16) if bf16 else nullcontext()


def infer(
    network: Callable[..., torch.Tensor],
    *inputs: torch.Tensor,
    bf16: bool = False,
    costly: bool = False,
) -> torch.Tensor:
    """Return a network's outputs as float32, without gradients.

    Small inputs ignore `bf16`, unless the network is `costly` for their size, as convolutions are.
    """
    rows = len(inputs[0])
    bf16 = bf16 and (rows >= 16 if costly else inputs[0].numel() >= FEWEST_INPUTS_FOR_BF16)
    if bf16:
        # A bfloat16 kernel is compiled for each batch size, so round sizes up to a few.
        multiple = max(16, 1 << max(rows.bit_length() - 4, 0))
        if padding := -rows % multiple:
            inputs = tuple(torch.cat([x, x.new_zeros(padding, *x.shape[1:])]) for x in inputs)
    with torch.no_grad(), precision_for(inputs[0].device, bf16):
        return network(*inputs)[:rows].float()


def to_device(array: np.ndarray | torch.Tensor, device: torch.device) -> torch.Tensor:
    """Return an array as a tensor on `device`. On the CPU it shares the array's memory."""
    if isinstance(array, torch.Tensor):
        return array
    tensor = torch.from_numpy(array)
    if device.type == "cpu":
        return tensor
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    # Apple's GPUs have neither pinned memory nor float64.
    return (tensor.float() if tensor.dtype == torch.float64 else tensor).to(device)


def bf16_helps(device: torch.device, may_measure: bool) -> bool:
    """Return whether the device supports bfloat16 and, if `may_measure`, is faster with it."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    on_x86 = bool(features.get("avx512_bf16") or features.get("amx_bf16"))
    if not (may_measure and (on_x86 or features.get("bf16"))):
        return on_x86  # Apple's chips have the flag, and are several times slower with it.
    return _layer_seconds(torch.bfloat16) < 0.8 * _layer_seconds(torch.float32)


def drop_slow_bf16(networks: Iterable[nn.Module]) -> None:
    """Switch off `bf16` in networks from another device, unless it is faster on this CPU."""
    using = [part for whole in networks for part in whole.modules() if getattr(part, "bf16", False)]
    if using and not bf16_helps(torch.device("cpu"), may_measure=True):
        for part in using:
            vars(part)["bf16"] = False


def _layer_seconds(dtype: torch.dtype) -> float:
    inputs, weights = torch.ones(512, 256, dtype=dtype), torch.ones(256, 256, dtype=dtype)
    times = []
    for _ in range(16):
        began = time.perf_counter()
        torch.nn.functional.linear(inputs, weights)
        times.append(time.perf_counter() - began)
    return min(times)


def keep_freed_memory() -> None:
    """Stop glibc from returning a batch's activations to the system, to be paged in again.

    It keeps freed blocks up to the size of the largest that it has released, or 32 MiB: mallopt(3).
    """
    np.empty(30 << 20, np.uint8)
