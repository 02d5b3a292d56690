"""The batched game contract, which hides from other code what library a game comes from.

Letters: B games, P seats, D values in one observation, M in one mask. D and M belong to a group of
seats with equal spaces. A *slot* is one seat of one game, numbered `game * P + seat`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from gymleague.games.global_dice import DiceUse
from gymleague.games.kit import Rules
from gymleague.games.plain.codec import Codec
from gymleague.games.spec import GameSpec
from gymleague.games.words.declarations import Declarations

Allocator = Callable[[tuple[int, ...], Any], np.ndarray]
"""A function that returns a zeroed, C-ordered array of a shape and dtype, as `np.zeros` does."""


class GameBatch(ABC):
    """B games with P seats, which fill preallocated arrays and never reset by themselves.

    A seat's observation and mask are current while it is acting, and on the step that truncates
    it. A game is over when no seat is acting. `reward`, `terminated` and `truncated` tell of the
    latest step alone: each seat that took part gets exactly one of the two flags, once.
    """

    def __init__(self, spec: GameSpec, size: int, allocate: Allocator = np.zeros) -> None:
        self.spec = spec
        self.size = size
        table = (size, len(spec.agents))
        # One array per group, with a row for every seat so that slots index them all alike.
        self.observations = [  # [B, P, D], the sensor's dtype
            allocate((*table, group.width), group.sensor.dtype) for group in spec.groups
        ]
        self.masks = [  # [B, P, M] bool
            allocate((*table, group.actions.mask_width), np.bool_) for group in spec.groups
        ]
        self.acting = allocate(table, np.bool_)  # [B, P] bool
        self.reward = allocate(table, np.float32)  # [B, P] float32
        self.terminated = allocate(table, np.bool_)  # [B, P] bool
        self.truncated = allocate(table, np.bool_)  # [B, P] bool

    @abstractmethod
    def reset(self, which: np.ndarray, seeds: np.ndarray) -> None:
        """Restart the games `which` ([N] int64). `seeds` ([N] int64) fix all their randomness."""

    @abstractmethod
    def step(self, actions: np.ndarray, moving: np.ndarray | None = None) -> None:
        """Play the acting seats' legal `actions` (a `GameSpec.action_table`).

        A game that is over, or that `moving` ([B] bool) leaves out, stays as it is, with no reward
        and no flags.
        """

    @abstractmethod
    def view(self, game: int, seat: int) -> tuple[Any, dict[str, Any]]:
        """Return a copy of a seat's observation and info, in the environment's own form.

        The seat must be acting, or have ended its episode.
        """

    def positions(self, which: np.ndarray) -> Any:
        """Return copies of the full states of the games `which`, or None if that is unsupported."""
        return None

    def global_states(self, which: np.ndarray) -> np.ndarray | None:
        """Return the flat `state()` of the games `which` ([N, S] float32), or None without one."""
        return None

    def info_numbers(self, which: np.ndarray) -> list[list[dict[str, float]]]:
        """Return the numbers in the last info of each seat, for each of the ended games `which`."""
        return [[{} for _ in self.spec.agents] for _ in which]

    def live(self, game: int) -> Any:
        """Return a game's environment or state, to read only; None if another process holds it."""
        return None

    def render(self, game: int) -> np.ndarray | str | None:
        """Return one game as a picture ([H, W, 3] uint8) or as text; None if it cannot render."""
        return None

    def close(self) -> None:  # noqa: B027
        """Release environments and processes."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Game(ABC):
    """A game that `find_game` has found. It opens batches of itself, and can go to a worker."""

    spec: GameSpec
    rules: Rules | None = None
    """The compiled rules of this game or of its twin, for search players and boards."""
    plain: Codec | None = None
    """The codec of a game that is given as plain rules, for search players and boards."""
    compiled: bool = False
    """Whether the game's batches run compiled rules."""
    teams: Any = None
    """The declared teams: "together", "apart" or lists of agents. With None they are guessed."""
    declared = Declarations()
    """The game's optional action names, text observations and `perfect_information`."""
    dice: DiceUse | None = None
    """What is known of the game's draws from the global generators, if it runs Python here."""
    bulk: "Game | None" = None
    """A faster form for the games of a run, if the game is a vector environment."""
    replayable = True
    """False for a `bulk` form, whose games move together. One seed fixes its whole batch, a game
    that is reset may wait some steps for its first move, and one left out of a step is dropped."""

    @abstractmethod
    def open(self, size: int, allocate: Allocator = np.zeros) -> GameBatch:
        """Return a batch of `size` games, none of which has an acting seat until it is reset."""
