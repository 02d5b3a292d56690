"""The two terms of the built-in policies' imitation losses."""

import torch

LABEL_SMOOTHING = 0.05
"""The probability that a copy leaves to all legal actions, so that self-play still tries them."""


def smoothed(chosen: torch.Tensor, log_probs: torch.Tensor, legal: torch.Tensor) -> torch.Tensor:
    """Return the cross-entropy, with label smoothing, of actions whose log-probabilities are
    `chosen` ([N]). `log_probs` and `legal` ([N, ..., A]) cover all the options of each choice."""
    uniform = torch.where(legal, log_probs, 0).sum(dim=-1) / legal.sum(dim=-1).clamp(min=1)
    return -(chosen.sum() + LABEL_SMOOTHING * uniform.sum()) / len(chosen)


def known_error(values: torch.Tensor, returns: torch.Tensor) -> torch.Tensor:
    """Return the mean squared error of `values`, in which a return of NaN counts as no error."""
    return ((values - returns.nan_to_num()) * returns.isfinite()).square().mean()
