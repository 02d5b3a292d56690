"""Games of three or more sides, rated by their places. Letters: M games, S sides.

A game counts as a result between each two of its sides, so Elo keeps its meaning: the probability
of finishing above. The results of one deal are correlated, and the intervals allow for that.
"""

import numpy as np

from gymleague.errors import InputError
from gymleague.rating.elo import Evidence
from gymleague.rating.results import ALONE, MAX_GAMES, MAX_PLAYERS, bare_games, score_of

FULL_DEALS = 10
"""The number of a company's deals that always count in full. With fewer, noise outweighs bias."""


def company_weights(tables: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Return a weight ([N] float64) for each of the N games that are `counted` of all `tables`.

    A *company* is a set of players at one table. None weighs more than the rarest does, or than
    `FULL_DEALS` deals, so a player gains nothing from having met weak opponents more often. Tables
    at which someone sits twice weigh nothing, if all players have since sat at fuller ones.

    That is for a tournament's deals. Games that were played singly, as in a club, weigh alike,
    since one guest's visit would otherwise discount all the regulars' games.
    """
    if len(np.unique(tables["deal"])) == len(tables):
        return np.ones(len(counted))
    seated = np.sort(np.concatenate([tables["players"], counted["players"]]))
    companies, company = np.unique(seated, axis=0, return_inverse=True)
    played, kept = np.split(company.ravel(), [len(tables)])
    deals = np.bincount(np.unique(played << 32 | tables["deal"] & 0xFFFFFFFF) >> 32)
    twice = ((np.diff(companies) == 0) & (companies[:, 1:] != ALONE)).sum(axis=1)
    if not np.isin(companies[companies != ALONE], companies[full := twice == twice.min()]).all():
        full[:] = True
    shares = full * np.minimum(1, max(deals[full].min(), FULL_DEALS) / deals)
    weights = (shares * np.bincount(played) / np.bincount(kept))[kept]
    return weights / weights[weights > 0].mean()


def comparisons(tables: np.ndarray) -> np.ndarray:
    """Split games of many sides into pairwise results (GAME), with the game as `start_id`."""
    first, second = np.triu_indices(tables["players"].shape[1], 1)
    if len(tables) * len(first) > MAX_GAMES:
        raise InputError(f"these games need over {MAX_GAMES:,} comparisons; rate a part of them")
    players = tables["players"]
    games = bare_games(players[:, first].ravel(), players[:, second].ravel(), np.nan)
    for letter, sides in [("a", first), ("b", second)]:
        games[f"return_{letter}"] = tables["returns"][:, sides].ravel()
        games[f"forfeit_{letter}"] = tables["forfeits"][:, sides].ravel()
    games["score_a"] = score_of(games)
    games["start_id"] = np.repeat(np.arange(len(tables)), len(first))
    rivals = (games["a"] != games["b"]) & (games["b"] != ALONE)  # Empty seats come last.
    return games[rivals & ~np.isnan(games["score_a"])]


def evidence_at(tables: np.ndarray, weights: np.ndarray) -> Evidence:
    """Return the pairwise evidence of games with `weights` ([M]). Each deal is a cluster."""
    games = comparisons(tables := tables[weights > 0])
    weights = weights[weights > 0][games["start_id"]]
    company = np.column_stack([np.sort(tables["players"]), tables["deal"]])
    cluster = np.unique(company, axis=0, return_inverse=True)[1].ravel()[games["start_id"]]
    a, b = np.minimum(games["a"], games["b"]), np.maximum(games["a"], games["b"])
    keys = (cluster * MAX_PLAYERS + a) * MAX_PLAYERS + b
    _, first, row = np.unique(keys, return_index=True, return_inverse=True)
    n = np.bincount(row, weights)
    s = np.bincount(
        row, weights * np.where(games["a"] == a, games["score_a"], 1 - games["score_a"])
    )
    return Evidence(
        a[first].astype(np.int64),
        b[first].astype(np.int64),
        np.array([n, s, n * n, n * s, s * s], np.float64),
        cluster=cluster[first] if len(first) else None,
        overlap=((tables["players"] != ALONE).sum(axis=1).mean() + 1) / 3,  # as in Friedman's test
    )


def places_and_wins(tables: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each side's place from 1 and its share of the win, [M, S] each. Ties share both.

    A side that forfeits is last. Sides whose returns are unknown tie.
    """
    merit = _merit(tables)
    best = merit == np.nanmax(merit, axis=1, keepdims=True)
    beaten_by = sum(
        np.greater(side[:, None], merit) + (side[:, None] == merit) / 2 for side in merit.T
    )
    return np.add(beaten_by, 0.5), best / best.sum(axis=1, keepdims=True)


def first_two(tables: np.ndarray) -> np.ndarray:
    """Return the score [M] of each game's first side against its second. Unknown returns tie."""
    first, second = _merit(tables)[:, :2].T
    return (first > second) + (first == second) / 2


def _merit(tables: np.ndarray) -> np.ndarray:
    merit = np.where(tables["forfeits"], -np.inf, np.nan_to_num(tables["returns"]))
    return np.where(tables["players"] == ALONE, np.nan, merit)
