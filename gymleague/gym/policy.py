"""A frozen copy of a policy that another library trains, as a player."""

import copy
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from gymleague.errors import GameError, InputError
from gymleague.games.lookup import find_game
from gymleague.games.spec import GameSpec
from gymleague.gym.observations import from_rows, numbered_actions, rows_are_observations, stacked
from gymleague.players.contract import Player, Turn

Choose = Callable[[Any, Any, np.ndarray], Any]
"""From a policy, a batch of observations and their masks ([N, A] bool) to N actions."""


class PolicyPlayer(Player):
    """Plays a deep copy of `policy`, which further training leaves alone.

    It is shown what the self-play environment shows, for many games at once.

    Args:
        game: A GAME string or a factory.
        policy: Your model.
        choose: `choose(policy, observations, masks)` gives an action for each row. It is handed
            the copy. Without it, the policy itself is called as `policy(observations, masks)`.
    """

    def __init__(self, game: Any, policy: Any, choose: Choose | None = None) -> None:
        super().__init__(game if isinstance(game, GameSpec) else find_game(game).spec)
        if not callable(choose or policy):
            raise InputError("say how the policy acts: choose(policy, observations, masks)")
        self.policy = _frozen(policy)
        self._choose = choose

    def choose(self, turn: Turn) -> np.ndarray:
        group, count = self.spec.groups[turn.group], len(turn.slots)
        if rows_are_observations(group):
            observations = from_rows(group, turn.observations)
        else:
            views = (turn.view(row)[0] for row in range(count))
            observations = stacked(group.observation_space, views)
        if self._choose is None:
            given = self.policy(observations, turn.masks.copy())
        else:
            given = self._choose(self.policy, observations, turn.masks.copy())
        actions = np.asarray(given.cpu() if hasattr(given, "cpu") else given)
        if actions.size != count or actions.dtype.kind not in "iu":
            raise GameError(
                f"a policy gave {actions.dtype} of shape {actions.shape} for {count} observations; "
                "it must give one whole-number action for each"
            )
        indices = actions.ravel().astype(np.int64) - int(numbered_actions(group).start)
        legal = (indices >= 0) & (indices < group.actions.count)
        legal[legal] = turn.masks[legal, indices[legal]]
        if not legal.all():
            raise GameError(
                f"a policy chose the illegal action {actions.ravel()[legal.argmin()]} in "
                f"{self.spec.name}; it must follow the masks that it is given"
            )
        return indices


def _frozen(policy: Any) -> Any:
    if (torch := sys.modules.get("torch")) is None:
        return copy.deepcopy(policy)

    # Torch refuses to copy a tensor that is part of a graph, and policies such as
    # Stable-Baselines3's hold on to their last outputs.
    def detaching(_: Any, function: Any, __: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return function(*args, **kwargs or {})

    mode = type(
        "Detaching", (torch.overrides.TorchFunctionMode,), {"__torch_function__": detaching}
    )
    with mode():
        frozen = copy.deepcopy(policy)
    return frozen.eval().requires_grad_(False) if isinstance(frozen, torch.nn.Module) else frozen
