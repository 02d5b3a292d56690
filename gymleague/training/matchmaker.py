"""Seats the league's players in training games, and tells the league how the games ended."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gymleague.arena.loop import PlayLoop
from gymleague.games.profile import Sides, side_returns
from gymleague.league.manager import LeagueManager
from gymleague.players.contract import by_value

HOLD_OUT_EVERY = 64
GOLDEN_RATIO = (5**0.5 - 1) / 2


class Matchmaker:
    """In each game a learner takes one side, by turns, and one opponent takes all the others.

    Opponents come from a short lineup, which is drawn again after each batch's worth of games.
    """

    def __init__(
        self, league: LeagueManager, loop: PlayLoop, sides: Sides, opening: int, lineup: int
    ) -> None:
        self._league, self._loop, self._sides, self._opening = league, loop, sides, opening
        self._side_of = side_of_seats(sides)
        size = loop.games.size
        self._lineup_size = lineup
        shares = np.cumsum([league.role_of(learner).games for learner in league.learners])
        self._shares = shares / shares[-1]
        self._lineups: list[tuple[np.ndarray, np.ndarray]] = []  # by learner, then side
        self._matches = np.zeros((size, 3), np.int64)  # [B, (learner, opponent, side)] int64
        self.held_out = np.zeros(loop.seating.shape, np.bool_)  # [B, P] bool
        self._unreported: list[np.ndarray] = []  # each [N, 3 + S] float64, matches and returns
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
        seating = np.where(self._side_of == side[:, None], learner[:, None], opponent[:, None])
        openings = np.maximum(rng.integers(-self._opening, self._opening + 1, len(free)), 0)
        self._loop.start(free, seating, rng.integers(2**31, size=len(free)), openings)

    def settle(self, ended: np.ndarray) -> np.ndarray:
        """Note games that have ended: [N, 3 + S], the learner, opponent, side and each return."""
        returns = side_returns(self._loop.returns[ended], self._sides)
        self._unreported.append(np.concatenate([self._matches[ended], returns], axis=1))
        return self._unreported[-1]

    def report(self) -> None:
        """Enter the games noted so far in the payoff table."""
        results, members = self._results(), len(self._league.members)
        self._unreported = []
        learner, opponent, side = results[:, :3].astype(np.int64).T
        for pair, rows in by_value(learner * members + opponent):
            self._league.record(*divmod(pair, members), side[rows], results[rows, 3:])

    def redraw(self) -> None:
        """Draw new lineups from the latest results."""
        self.report()
        self._next_draw = self._started + max(self._loop.games.size, 32)
        draw = self._league.rng.random()  # One for all, so that lineups share their opponents.
        lineups = (
            self._league.lineup(learner, side, self._lineup_size, draw)
            for learner in self._league.learners
            for side in range(len(self._sides))
        )
        self._lineups = [(ids, np.cumsum(chances)) for ids, chances in lineups]

    def state(self) -> dict[str, Any]:
        """All that `restore` needs."""
        return {
            "lineups": self._lineups,
            "matches": self._matches,
            "held_out": self.held_out,
            "unreported": self._results(),
            "started": self._started,
            "next_draw": self._next_draw,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        """Go on from a `state`."""
        self._lineups, self._unreported = state["lineups"], [state["unreported"]]
        self._matches[:], self.held_out[:] = state["matches"], state["held_out"]
        self._started, self._next_draw = state["started"], state["next_draw"]

    def _results(self) -> np.ndarray:
        return np.concatenate([np.zeros((0, 3 + len(self._sides))), *self._unreported])


def side_of_seats(sides: Sides) -> np.ndarray:
    """The side that each seat is on: [P] int64."""
    side_of = {seat: side for side, seats in enumerate(sides) for seat in seats}
    return np.array([side_of[seat] for seat in sorted(side_of)])
