"""Draws opponents for training games from the league, and reports the results back to it."""

import numpy as np

from gymleague.league.manager import LeagueManager
from gymleague.league.results import GameResults
from gymleague.players.contract import by_value

Lineups = list[tuple[np.ndarray, np.ndarray]]
"""The opponents of each (learner, side), in that order, as (ids, cumulative probabilities)."""


class Matchmaker:
    """Draws short lineups of opponents, so that few networks play at a time."""

    def __init__(self, league: LeagueManager, lineup: int) -> None:
        self._league, self._lineup_size = league, lineup
        self._unreported: list[GameResults] = []

    def note(self, results: list[GameResults]) -> None:
        """Buffer the results of finished games until the next `report`."""
        self._unreported += results

    def report(self) -> None:
        """Enter the buffered results in the payoff table."""
        if not self._unreported:
            return
        results, members = self.unreported(), len(self._league.members)
        self._unreported = []
        for pair, rows in by_value(results.learner * members + results.opponent):
            self._league.record(*divmod(pair, members), results.side[rows], results.returns[rows])

    def lineups(self) -> Lineups:
        """Draw new lineups of opponents, given all results so far."""
        self.report()
        league = self._league
        draw = league.rng.random()  # One for all, so that lineups share their opponents.
        lineups = (
            league.lineup(learner, side, self._lineup_size, draw)
            for learner in league.learners
            for side in range(league.payoffs.sides)
        )
        return [(ids, np.cumsum(probabilities)) for ids, probabilities in lineups]

    def unreported(self) -> GameResults:
        """Return the results that are not yet in the payoff table."""
        return GameResults.joined(self._unreported, self._league.payoffs.sides)
