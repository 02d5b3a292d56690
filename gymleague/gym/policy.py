"""Makes a player from a frozen copy of a policy that another library trains."""

import copy
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from gymleague.errors import GameError, InputError
from gymleague.games.lookup import find_game
from gymleague.games.spec import GameSpec
from gymleague.gym.actions import caller_actions
from gymleague.gym.observations import from_rows, rows_are_observations, stacked
from gymleague.players.contract import Player, Turn
from gymleague.players.random import RandomPlayer

Choose = Callable[[Any, Any, np.ndarray], Any]
"""A function from a policy, N observations and their masks ([N, M] bool) to N actions."""


class PolicyPlayer(Player):
    """Plays a deep copy of `policy`, which further training leaves alone.

    The policy gets batches of observations and masks in the self-play environment's form.

    Args:
        game: A GAME string or a factory.
        policy: Your model.
        choose: `choose(policy, observations, masks)` gives an action for each row. It is handed
            the copy. Without it, the policy itself is called as `policy(observations, masks)`.
        seat: A seat's number or agent name. The policy then plays only seats with that one's
            spaces. A league finds others for the rest; anywhere else they move at random.
    """

    def __init__(
        self, game: Any, policy: Any, choose: Choose | None = None, *, seat: int | str | None = None
    ) -> None:
        super().__init__(game if isinstance(game, GameSpec) else find_game(game).spec)
        if not callable(choose or policy):
            raise InputError("say how the policy acts: choose(policy, observations, masks)")
        self.policy = _frozen(policy)
        self._choose = choose
        self._group = None if seat is None else self.spec.group_of[seat_number(self.spec, seat)]
        self._forms = [caller_actions(group) for group in self.spec.groups]

    def fits(self, group: int) -> bool:
        """Return whether the policy can play the seats of this group."""
        return self._group in (None, group)

    def choose(self, turn: Turn) -> np.ndarray:
        group, form, count = self.spec.groups[turn.group], self._forms[turn.group], len(turn.slots)
        if not self.fits(turn.group):
            agent = self.spec.agents[group.seats[0]]
            warnings.warn(f"a policy does not fit {agent}, who moves at random", stacklevel=1)
            return RandomPlayer(self.spec).choose(turn)
        if rows_are_observations(group):
            observations = from_rows(group, turn.observations)
        else:
            views = (turn.view(row)[0] for row in range(count))
            observations = stacked(group.observation_space, views)
        masks = form.masks(turn.masks.copy())
        if self._choose is None:
            given = self.policy(observations, masks)
        else:
            given = self._choose(self.policy, observations, masks)
        try:
            actions = form.encode(given, np.ones(count, np.bool_))
        except ValueError as error:
            raise GameError(f"a policy must give an action for each observation: {error}") from None
        if not (legal := group.actions.legal(turn.masks, actions)).all():
            raise GameError(
                f"a policy chose the illegal action {form.decode(actions[legal.argmin()])} in "
                f"{self.spec.name}; it must follow the masks that it is given"
            )
        return actions


def seat_number(spec: GameSpec, seat: int | str) -> int:
    """Return the index of a seat that is given by its index or by its agent's name."""
    if isinstance(seat, str):
        return spec.seat_of(seat)
    if not 0 <= seat < len(spec.agents):
        raise InputError(f"{spec.name} has no seat {seat}; give 0 to {len(spec.agents) - 1}")
    return int(seat)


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
