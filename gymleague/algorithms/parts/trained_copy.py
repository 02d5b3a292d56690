"""A copy of a policy that is trained while the policy itself goes on playing."""

import copy
from typing import Generic, TypeVar

from gymleague.algorithms.contract import Policy

Trained = TypeVar("Trained", bound=Policy)


class TrainedCopy(Generic[Trained]):
    """Holds `module`, a copy of a policy that can be trained without changing the policy."""

    def __init__(self, policy: Trained) -> None:
        self.module = copy.deepcopy(policy)
        self.module.value_unit = policy.value_unit  # One tensor, which the trainer sets.
        policy.eval()
        playing, trained = policy.state_dict().values(), self.module.state_dict().values()
        self._pairs = list(zip(playing, trained, strict=True))

    def publish(self) -> None:
        """Copy the trained weights into the policy that plays."""
        for playing, trained in self._pairs:
            playing.copy_(trained)
