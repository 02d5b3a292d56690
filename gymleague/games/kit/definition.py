"""The rules of a compiled game, checked as they are declared."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from gymleague.errors import InputError
from gymleague.games.kit.basics import Board

MAX_STATE_SIZE = 65_536
MAX_ACTIONS = 65_536

_PARAMETERS = {
    "start": ("state", "state, dice"),
    "turn": ("state",),
    "legal": ("state, mask",),
    "play": ("state, action, rewards", "state, action, rewards, dice"),
    "observe": ("state, seat, observation",),
    "restore": ("state, seat, observation",),
}

Rearrangement = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, kw_only=True, eq=False)
class RulesDefinition:
    """The fields of `Rules`, and their checks: all that compiling and rendering depend on."""

    name: str
    state_size: int
    actions: int
    observation_space: spaces.Box
    """The space of the array that `observe` fills: int8, uint8 or float32, of any shape."""
    agents: Sequence[str] = ("player_0", "player_1")

    start: Callable[..., None]
    """`start(state)` or `start(state, dice)` sets up a new game."""
    turn: Callable[..., int]
    """`turn(state)` returns the seat to move, or `OVER`."""
    legal: Callable[..., None]
    """`legal(state, mask)` marks the actions that the seat to move may take."""
    play: Callable[..., None]
    """`play(state, action, rewards)`, or with `dice` last, makes a move and writes any rewards."""
    observe: Callable[..., None]
    """`observe(state, seat, observation)` writes the observation of any one seat."""
    restore: Callable[..., None] | None = None
    """`restore(state, seat, observation)` rebuilds the state from the mover's observation."""

    symmetric: bool = False
    """Whether an observation calls for the same move in every seat."""
    symmetries: Sequence[tuple[Rearrangement, Rearrangement]] = ()
    """Pairs of functions that map an observation, and its mask, to an equivalent position's. A
    board that can be mirrored, with an action for each column, has `[(np.fliplr, np.flip)]`."""
    perfect_information: bool = False
    """Whether every seat may know the whole state. Search players refuse other games."""
    action_names: Sequence[str] | None = None
    """A label for each action, for people."""
    board: Board | None = None
    text: Callable[[np.ndarray], str] | None = None
    """`text(state)`, in ordinary Python, returns the game as text for rendering."""
    observation_string: Callable[[np.ndarray, int], str] | None = None
    """`observation_string(state, seat)`, in ordinary Python, returns one seat's view as text."""

    def __post_init__(self) -> None:
        for field, limit in ("state_size", MAX_STATE_SIZE), ("actions", MAX_ACTIONS):
            value = getattr(self, field)
            if not isinstance(value, int | np.integer) or not 1 <= value <= limit:
                self._refuse(f"{field} must be a whole number from 1 to {limit:,}, not {value!r}")
        agents = self.agents
        if not isinstance(agents, list | tuple) or not 0 < len(set(agents)) == len(agents):
            self._refuse(f"agents must be a list of different names, not {agents!r}")
        if self.action_names is not None and len(self.action_names) != self.actions:
            self._refuse(f"action_names must hold one name for each of {self.actions} actions")
        space = self.observation_space
        if not (
            isinstance(space, spaces.Box)
            and space.dtype in (np.int8, np.uint8, np.float32)
            and min(space.shape, default=0) > 0
        ):
            self._refuse(
                "observation_space must be a Box of int8, uint8 or float32 with at least one "
                f"axis, not {' '.join(repr(space).split())}"
            )
        for orders in self.symmetry_orders():
            if any(sorted(order.tolist()) != list(range(len(order))) for order in orders):
                self._refuse("a symmetry must only rearrange the observation and the mask")
        for rule, function in self.functions.items():
            forms = _PARAMETERS[rule]
            if _arity(function) not in [len(form.split()) for form in forms]:
                wanted = " or ".join(f"{rule}({form})" for form in forms)
                self._refuse(f"{rule} must be a function of the form {wanted}")

    @property
    def functions(self) -> dict[str, Any]:
        """The functions to compile, by the name of their rule."""
        rules = [rule for rule in _PARAMETERS if rule != "restore" or self.restore is not None]
        return {rule: getattr(self, rule) for rule in rules}

    def symmetry_orders(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return each symmetry as permutations of the flat observation ([D]) and actions ([A])."""
        shape = self.observation_space.shape
        cells, actions = np.arange(np.prod(shape)).reshape(shape), np.arange(self.actions)
        return [
            (
                np.resize(of_observation(cells), cells.size),
                np.resize(of_mask(actions), self.actions),
            )
            for of_observation, of_mask in self.symmetries
        ]

    def rolls_in(self, rule: Literal["start", "play"]) -> bool:
        """Return whether the function of this rule has a `dice` parameter."""
        return _arity(getattr(self, rule)) == len(_PARAMETERS[rule][1].split())

    def _refuse(self, reason: str) -> None:
        raise InputError(f"rules of {self.name}: {reason}")


def _arity(function: Any) -> int | None:
    function = getattr(function, "py_func", function)
    if not inspect.isfunction(function):
        return None
    return function.__code__.co_argcount - len(function.__defaults__ or ())
