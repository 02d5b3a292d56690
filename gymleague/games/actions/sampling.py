"""Uniform sampling from given seeds and draws, with no generator state."""

import numpy as np


def pick_legal(masks: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """For each row of `masks` ([N, A] bool), pick a legal action by its uniform draw in [0, 1)."""
    from gymleague.games.actions import kernels  # Workers that only step games never need numba.

    return kernels.pick_legal(masks, draws)


def uniform(seeds: np.ndarray, counters: np.ndarray) -> np.ndarray:
    """Hash each seed and counter to a uniform number in [0, 1), with SplitMix64."""
    bits = seeds.astype(np.uint64) + (counters.astype(np.uint64) + 1) * 0x9E3779B97F4A7C15
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return ((bits ^ (bits >> 31)) >> 11) / 2.0**53
