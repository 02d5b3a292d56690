"""Game results as structured arrays, one row for each game. Letters: M games, S sides."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gymleague.errors import InputError
from gymleague.rating.elo import Evidence

MAX_PLAYERS = 4_000
MAX_GAMES = 10_000_000
MAX_SIDES = 256
ENOUGH_GAMES = 10
ALONE = -1
"""Nobody: an empty seat at a table, a missing partner, or player `b` of a game played alone.

A game of one side has no score, and any `b` in it is a teammate.
"""

GAME = np.dtype(
    [
        ("a", np.int32),
        ("b", np.int32),
        ("score_a", np.float64),
        ("return_a", np.float64),  # NaN if unknown or forfeited
        ("return_b", np.float64),
        ("forfeit_a", np.bool_),
        ("forfeit_b", np.bool_),
        ("a_first", np.bool_),  # whether `a` had the game's first seat
        ("game_number", np.int64),  # within the match; 2k and 2k + 1 share a deal and an opening
        ("start_id", np.int64),  # equal for games with the same start, seating included
        ("play_id", np.int64),  # equal for games with the same moves
    ]
)


def table_dtype(sides: int) -> np.dtype:
    """Return the dtype of a game in which each of three or more sides has its own player."""
    return np.dtype(
        [
            ("players", np.int32, (sides,)),  # an entrant may sit twice; ALONE in an empty seat
            ("returns", np.float64, (sides,)),  # NaN if unknown
            ("forfeits", np.bool_, (sides,)),
            ("game_number", np.int64),
            ("deal", np.int64),  # equal for the games that the same players played on one seed
            ("start_id", np.int64),
            ("play_id", np.int64),
        ]
    )


def table_size(dtype: np.dtype) -> int | None:
    """Return the number of sides in a `table_dtype`, or None for GAME."""
    return None if dtype == GAME else dtype["players"].shape[0]


def by_side(games: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the players, returns and forfeits ([M, S] each) of games of either dtype."""
    if table_size(games.dtype):
        return games["players"], games["returns"], games["forfeits"]
    players, returns, forfeits = (
        np.stack([games[f"{prefix}a"], games[f"{prefix}b"]], axis=1)
        for prefix in ("", "return_", "forfeit_")
    )
    return players, returns, forfeits


def renumbered(games: np.ndarray, numbers: ArrayLike) -> np.ndarray:
    """Return a copy of games of either dtype in which player i has become `numbers[i]`."""
    games, lookup = games.copy(), np.append(numbers, ALONE)
    for field in ["players"] if table_size(games.dtype) else ["a", "b"]:
        games[field] = lookup[games[field]]
    return games


@dataclass(frozen=True)
class Results:
    """The results of games, with the names of their players."""

    names: list[str]
    games: np.ndarray  # [M] GAME or a `table_dtype`; players index `names`
    favoured: np.ndarray | None = None  # [M] bool: `a` was at home or moved first, if that is known
    ordinal: bool = False
    """Whether the returns at tables only give the order of finish, so their mean says nothing."""

    @property
    def table_size(self) -> int | None:
        """The number of sides at a table; None if the games are between two players."""
        return table_size(self.games.dtype)

    @cached_property
    def solo(self) -> bool:
        """Whether the players played alone or as teammates, not against each other."""
        return not self.table_size and bool(np.isnan(self.games["score_a"]).any())

    def canonical(self) -> "Results":
        """Return the results with only the players that have played, in alphabetical order."""
        played = np.flatnonzero(np.bincount(by_side(self.games)[0].ravel() - ALONE)[1:]).tolist()
        played.sort(key=self.names.__getitem__)
        numbers = np.full(len(self.names), ALONE)
        numbers[played] = np.arange(len(played))
        names = [self.names[player] for player in played]
        return replace(self, names=names, games=renumbered(self.games, numbers))


def bare_games(a: np.ndarray, b: np.ndarray, score_a: ArrayLike) -> np.ndarray:
    """Return independent games ([M] GAME) of which only the players and scores are known."""
    games = np.zeros(len(a), GAME)
    games["a"], games["b"], games["score_a"] = a, b, score_a
    games["return_a"] = games["return_b"] = np.nan
    games["start_id"] = np.arange(len(a))
    games["game_number"] = 2 * games["start_id"]
    return games


def score_of(games: np.ndarray) -> np.ndarray:
    """Return `a`'s score [M] from the returns and forfeits. Two forfeits make a draw."""
    lead = np.where(
        games["forfeit_a"] | games["forfeit_b"],
        games["forfeit_b"].astype(int) - games["forfeit_a"],
        np.sign(games["return_a"] - games["return_b"]),
    )
    return (1 + lead) / 2


def without_repeats(games: np.ndarray) -> np.ndarray:
    """Drop the repeated games of deterministic players, since those add no evidence.

    Players that ever differed from one start are stochastic, so all their games are kept.
    """
    if (np.diff(games["start_id"]) > 0).all():
        return games
    match = _match_of(games)
    order = np.lexsort((games["game_number"], games["start_id"], match))
    match, start, play = match[order], games["start_id"][order], games["play_id"][order]
    again = (match[1:] == match[:-1]) & (start[1:] == start[:-1])
    stochastic = np.isin(match[1:], match[1:][again & (play[1:] != play[:-1])])
    return np.delete(games, order[1:][again & ~stochastic])


def evidence_in(games: np.ndarray) -> Evidence:
    """Return the evidence in two-player games. The two games on an opening are one sample."""
    if (np.diff(games["game_number"] // 2) > 0).all():
        return Evidence.from_samples(games["a"], games["b"], 1, games["score_a"])
    _, match = np.unique(_match_of(games), return_inverse=True)
    samples = match << 32 | games["game_number"] // 2
    _, first, sample = np.unique(samples, return_index=True, return_inverse=True)
    points = np.bincount(sample, games["score_a"])
    return Evidence.from_samples(games["a"][first], games["b"][first], np.bincount(sample), points)


def compared(episodes: np.ndarray) -> np.ndarray:
    """Turn solo episodes into a game between each two players on each seed that both played."""
    episodes = episodes[np.lexsort((episodes["a"], episodes["game_number"]))]
    numbers = episodes["game_number"]
    later = np.searchsorted(numbers, numbers, side="right") - np.arange(len(numbers)) - 1
    if later.sum() > MAX_GAMES:
        raise InputError(f"these episodes need over {MAX_GAMES:,} comparisons; rate fewer players")
    first = np.repeat(np.arange(len(numbers)), later)
    second = first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later)
    games, others = episodes[first], episodes[second]
    games["b"], games["return_b"] = others["a"], others["return_a"]
    games["forfeit_b"] = others["forfeit_a"]
    games["game_number"] *= 2
    games["play_id"] = games["play_id"] << 32 | others["play_id"]
    games["score_a"] = score_of(games)
    return games


def enough_games(played: list[int]) -> int:
    """Return the default `min_games`: ten, or half the game-weighted median if that is less."""
    games = np.sort(played)
    typical = games[np.searchsorted(games.cumsum(), games.sum() / 2)]
    return min(ENOUGH_GAMES, math.ceil(typical / 2))


def _match_of(games: np.ndarray) -> np.ndarray:
    if table_size(games.dtype):
        return np.unique(games["players"], axis=0, return_inverse=True)[1].ravel()
    return games["a"].astype(np.int64) * (MAX_PLAYERS + 1) + games["b"]
