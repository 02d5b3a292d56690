"""Cross-play: a team's mean return for each pairing of players as teammates."""

import numpy as np

from gymleague.rating.results import ALONE, Results
from gymleague.rating.returns import mean_returns
from gymleague.rating.standings import CrossPlay


def cross_play(results: Results) -> list[CrossPlay]:
    """Return each pairing's mean return in a cooperative game. A lone player had every seat."""
    games, names = results.games.copy(), results.names
    games["b"] = np.where(games["b"] == ALONE, games["a"], games["b"])
    teams, team, counts = np.unique(games[["a", "b"]], return_inverse=True, return_counts=True)
    games["a"], games["b"] = team, ALONE
    earned, entries = mean_returns(games, solo=True), []
    for number, ((a, b), count) in enumerate(zip(teams.tolist(), counts.tolist(), strict=True)):
        mean = earned.get(number)
        low, high = mean.interval if mean else (None, None)
        entries.append(CrossPlay(names[a], names[b], mean.mean if mean else None, low, high, count))
    return sorted(entries, key=lambda entry: (entry.a, entry.b))
