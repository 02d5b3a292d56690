"""The Double DQN target, as a pure function of tensors."""

import torch


def double_q_targets(
    reward: torch.Tensor,  # [N] float32
    discount: torch.Tensor,  # [N] float32, 0 at a terminal state
    online_q: torch.Tensor,  # [N, A] float32, of the next state
    target_q: torch.Tensor,  # [N, A] float32, of the next state
    mask: torch.Tensor | None = None,  # [N, A] bool, legal in the next state
    temperature: float = 0.0,
) -> torch.Tensor:
    """Return the reward plus the discounted target-network value of the online network's best legal
    action or, with a `temperature`, the expected value under its softmax."""
    if mask is not None:
        online_q = online_q.masked_fill(~mask, -torch.inf)
    if temperature:
        value = (target_q * (online_q / temperature).softmax(dim=1)).sum(dim=1)
    else:
        value = target_q.gather(1, online_q.argmax(dim=1, keepdim=True)).squeeze(1)
    return torch.where(discount != 0, reward + discount * value, reward)
