"""Rates the players of doubles, where a side is as strong as the mean of its members.

Letters: N players, M games. The games cannot tell apart two who always play together, so each
rating has a wide normal prior. It gives such partners equal ratings and wide intervals.
"""

from itertools import pairwise

import numpy as np

from gymleague.rating.elo import ELO_PER_LOGIT, Ratings, expected_score
from gymleague.rating.notes import notes_on
from gymleague.rating.pairs import PairTotals
from gymleague.rating.ranking import CLEAR, find_anchor
from gymleague.rating.results import ALONE, bare_games, enough_games
from gymleague.rating.standings import Standing, Standings

PRIOR_ELO = 400
"""The standard deviation of the prior on each rating."""


def rank_doubles(
    names: list[str],
    sides: np.ndarray,
    games: np.ndarray,
    anchor: tuple[str, float] | None,
    min_games: int | None,
) -> Standings:
    """Rate `games` ([M] GAME) by their `sides` ([M, 2, 2]: a player and a partner, or ALONE)."""
    size, seated, scores = len(names), sides != ALONE, games["score_a"]
    ratings = _fit(size, sides, scores, find_anchor(anchor, names))
    by_side = [(scores, 1 - scores), (games["forfeit_a"], games["forfeit_b"])]
    points, forfeits = (
        np.bincount(sides[seated], np.column_stack(pair)[np.nonzero(seated)[:2]])
        for pair in by_side
    )
    played, elo, margin = np.bincount(sides[seated]), ratings.elo, ratings.margin
    columns = elo, elo - margin, elo + margin, played, points / played, forfeits.astype(int)
    players = list(map(Standing, names, *(c.tolist() for c in (*columns, ratings.group))))
    min_games = enough_games(played.tolist()) if min_games is None else min_games
    for player in players:
        player.provisional = player.games < min_games
    order = sorted(range(size), key=lambda p: (players[p].provisional, -round(elo[p], 6), names[p]))
    for better, worse in pairwise(order):
        if len({(players[p].provisional, players[p].group) for p in (better, worse)}) == 1:
            players[better].superiority = ratings.superiority(better, worse)
    ranked = [p for p in order if players[p].provisional == players[order[0]].provisional]
    met = bare_games(sides[:, 0].repeat(2), np.tile(sides[:, 1], 2).ravel(), scores.repeat(4))
    standings = Standings(
        [players[p] for p in order],
        PairTotals.of(met[(met["a"] != ALONE) & (met["b"] != ALONE)], size).listed(names, order),
        games=len(games),
        contenders=[names[p] for p in ranked if ratings.superiority(order[0], p) < CLEAR],
        anchor=anchor,
    )
    standings.notes = ["In doubles a side is rated as the mean of its two players."]
    standings.notes += notes_on(standings, ratings.tier[order], 0, min_games)
    return standings


def _fit(
    size: int, sides: np.ndarray, scores: np.ndarray, anchor: tuple[int, float] | None
) -> Ratings:
    """Return the most probable ratings, with the covariance of the Laplace approximation."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    seated, precision = sides != ALONE, (ELO_PER_LOGIT / PRIOR_ELO) ** 2
    shares = np.array([[1], [-1]]) * seated / seated.sum(axis=2, keepdims=True)
    design = csr_array((shares[seated], (np.nonzero(seated)[0], sides[seated])))  # [M, N]
    strength, step = np.zeros(size), np.ones(size)
    while np.abs(step).max() > 1e-7:
        expected = expected_score(ELO_PER_LOGIT * (design @ strength))
        hessian = (design.T @ design.multiply((expected * (1 - expected))[:, None])).toarray()
        hessian.flat[:: size + 1] += precision
        step = np.linalg.solve(hessian, design.T @ (scores - expected) - precision * strength)
        # No gap moves by more than 1.5 logits, within which a Newton step always gains.
        strength += step / max(1.0, np.abs(design @ step).max() / 1.5)
    group = connected_components(abs(design).T @ abs(design))[1]
    # Each rating is measured from the mean of its group, or from the anchor.
    contrast = np.eye(size) - (group[:, None] == group) / np.bincount(group)[group]
    shift = np.zeros(size)
    if anchor is not None:
        moved = group == group[anchor[0]]
        contrast[moved] -= contrast[anchor[0]]
        shift[moved] = anchor[1]
    factors = contrast, np.linalg.solve(hessian, contrast.T).T
    return Ratings(ELO_PER_LOGIT * contrast @ strength + shift, factors, group, tier=group)
