"""Seats a league's players in the training games of one play loop."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gymleague.arena.loop import CALLER, PlayLoop
from gymleague.games.teams import side_of_seats, side_returns
from gymleague.league.results import GameResults
from gymleague.players.contract import by_value
from gymleague.stateful import Stateful
from gymleague.training.rollout.matchmaker import Lineups

HOLD_OUT_EVERY = 64
GOLDEN_RATIO = (5**0.5 - 1) / 2


def as_rival(learner: Any) -> Any:
    """Map a learner's id to its id as an opponent in a play loop. The map is its own inverse."""
    return CALLER - 1 - learner


class Seating(Stateful):
    """Seats a learner on each side in turn, and one opponent on all other sides of its game.

    Learners get games in proportion to their `shares`. `draw` gives new lineups of opponents after
    each batch's worth of games. With `rivals`, opponents that are learners are seated `as_rival`.
    """

    saved = ("_lineups", "_matches", "held_out", "_started", "_next_draw")

    def __init__(
        self,
        loop: PlayLoop,
        sides: Sequence[Sequence[int]],
        shares: Sequence[float],
        opening: int,
        draw: Callable[[], Lineups],
        rivals: bool = False,
    ) -> None:
        self._rivals = len(shares) * rivals
        self._loop, self._sides, self._opening, self._draw = loop, sides, opening, draw
        self._side_of = side_of_seats(sides)
        self._shares = np.cumsum(shares) / np.cumsum(shares)[-1]
        self._lineups: Lineups = []
        self._matches = np.zeros((loop.games.size, 3), np.int64)  # [B, (learner, opponent, side)]
        self.held_out = np.zeros(loop.seating.shape, np.bool_)  # [B, P] bool
        self._started = self._next_draw = 0

    def fill(self) -> None:
        """Start a game wherever none is under way."""
        free, rng, sides = np.flatnonzero(~self._loop.live), self._loop.rng, len(self._sides)
        if not len(free):
            return
        if self._started >= self._next_draw:
            self.redraw()
        rounds, side = np.divmod(self._started + np.arange(len(free)), sides)
        self._started += len(free)
        learner = np.searchsorted(self._shares, rounds * GOLDEN_RATIO % 1, side="right")
        opponent, draws = np.empty_like(learner), rng.random(len(free))
        for index, rows in by_value(learner * sides + side):
            ids, totals = self._lineups[index]
            opponent[rows] = ids[np.searchsorted(totals, draws[rows] * totals[-1], side="right")]
        self._matches[free] = np.transpose([learner, opponent, side])
        self.held_out[free] = (rounds % HOLD_OUT_EVERY == 3)[:, None]
        opponent = np.where(opponent < self._rivals, as_rival(opponent), opponent)
        seating = np.where(self._side_of == side[:, None], learner[:, None], opponent[:, None])
        openings = np.maximum(rng.integers(-self._opening, self._opening + 1, len(free)), 0)
        self._loop.start(free, seating, rng.integers(2**31, size=len(free)), openings)

    def settle(self, ended: np.ndarray) -> GameResults:
        """Return the results of the games at the indices `ended`."""
        learner, opponent, side = self._matches[ended].T
        returns = side_returns(self._loop.returns[ended], self._sides)
        return GameResults(learner, opponent, side, returns)

    def redraw(self) -> None:
        """Draw new lineups of opponents for the next games."""
        self._next_draw = self._started + max(self._loop.games.size, 32)
        self._lineups = self._draw()
