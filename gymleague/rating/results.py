"""The games of a tournament, one row each, and the evidence in them. M is the number of games."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gymleague.errors import InputError
from gymleague.rating.elo import Evidence

MAX_PLAYERS = 4_000
MAX_GAMES = 10_000_000
ALONE = -1
"""In place of player `b`: the game has one side, so there was no opponent and there is no score."""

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
        ("start_id", np.int64),  # equal for games that began alike, seating included
        ("play_id", np.int64),  # equal for games that went on alike
    ]
)


@dataclass(frozen=True)
class Results:
    """Games among named players."""

    names: list[str]
    games: np.ndarray  # [M] GAME; `a` and `b` index `names`

    @cached_property
    def solo(self) -> bool:
        """Whether the players played alone, not against each other."""
        return bool((self.games["b"] == ALONE).any())

    def canonical(self) -> "Results":
        """The same results with only the players that have played, in alphabetical order."""
        played = np.setdiff1d([self.games["a"], self.games["b"]], [ALONE]).tolist()
        played.sort(key=self.names.__getitem__)
        renumbered = np.full(len(self.names) + 1, ALONE)
        renumbered[played] = np.arange(len(played))
        games = self.games.copy()
        games["a"], games["b"] = renumbered[games["a"]], renumbered[games["b"]]
        return Results([self.names[player] for player in played], games)


def bare_games(a: np.ndarray, b: np.ndarray, score_a: np.ndarray) -> np.ndarray:
    """Games of which only the score is known, and that are taken to be independent: [M] GAME."""
    games = np.zeros(len(a), GAME)
    games["a"], games["b"], games["score_a"] = a, b, score_a
    games["return_a"] = games["return_b"] = np.nan
    games["start_id"] = np.arange(len(a))
    games["game_number"] = 2 * games["start_id"]
    return games


def score_of(games: np.ndarray) -> np.ndarray:
    """Player `a`'s score, by the returns and forfeits: [M]. Two forfeits make a draw."""
    lead = np.where(
        games["forfeit_a"] | games["forfeit_b"],
        games["forfeit_b"].astype(int) - games["forfeit_a"],
        np.sign(games["return_a"] - games["return_b"]),
    )
    return (1 + lead) / 2


def without_repeats(games: np.ndarray) -> np.ndarray:
    """Leave out the replays of players that always went the same way from the same start.

    Players that once went two ways are drawing lots, so even their equal games are evidence.
    """
    match = _match_of(games)
    order = np.lexsort((games["game_number"], games["start_id"], match))
    match, start, play = match[order], games["start_id"][order], games["play_id"][order]
    again = (match[1:] == match[:-1]) & (start[1:] == start[:-1])
    drawing_lots = np.isin(match[1:], match[1:][again & (play[1:] != play[:-1])])
    return np.delete(games, order[1:][again & ~drawing_lots])


def evidence_in(games: np.ndarray) -> Evidence:
    """The evidence in games between players, the two games on one opening being one sample."""
    _, match = np.unique(_match_of(games), return_inverse=True)
    samples = match << 32 | games["game_number"] // 2
    _, first, sample = np.unique(samples, return_index=True, return_inverse=True)
    points = np.bincount(sample, games["score_a"])
    return Evidence.from_samples(games["a"][first], games["b"][first], np.bincount(sample), points)


def compared(episodes: np.ndarray) -> np.ndarray:
    """Episodes played alone, as games between each two players on each seed that both played."""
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


def _match_of(games: np.ndarray) -> np.ndarray:
    return games["a"].astype(np.int64) * (MAX_PLAYERS + 1) + games["b"]
