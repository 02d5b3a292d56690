"""Rates players from results files."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from gymleague.errors import InputError
from gymleague.rating.doubles import rank_doubles
from gymleague.rating.elo import Evidence, fit_advantage
from gymleague.rating.formatting import in_brackets, whole
from gymleague.rating.ranking import rank
from gymleague.rating.reading.columns import parse_columns
from gymleague.rating.reading.files import ParsedFiles, read_files
from gymleague.rating.results import ALONE
from gymleague.rating.standings import Advantage, Standings

Files = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_KINDS = {"home": "home", "host": "home", "white": "white", "first": "first"}
_WORDING = {"home": "Playing at home", "white": "Playing White", "first": "Being the first player"}
_WIDEST_SHOWN = 400
"""An advantage whose 95% margin in Elo is wider than this is shown only on request."""


def rate_files(
    files: Files,
    *,
    columns: str | Mapping[str, str] | None = None,
    encoding: str | None = None,
    anchor: tuple[str, float] | None = None,
    advantage: bool = False,
    min_games: int | None = None,
) -> Standings:
    """Rate the players in results files; `gymleague.rate` describes the arguments."""
    if min_games is not None and not (isinstance(min_games, int) and min_games >= 0):
        raise InputError(f"min_games is {min_games!r}; give a whole number, 0 or more")
    paths = paths_in(files)
    reading = read_files(paths, parse_columns(columns), encoding)
    results, unplayed = reading.results, sum(source.unplayed for source in reading.sources)
    if not len(results.games):
        only = f", only {unplayed:,} with no result" * bool(unplayed)
        raise InputError(f"{paths[0]} holds no games{only}; add a row for each under its header")
    kind, favoured = _favoured(reading, asked=advantage)
    if doubles := _doubles(reading):
        if advantage:
            raise InputError("the ratings of doubles cannot allow for an advantage; leave it out")
        favoured[:] = False
        standings = rank_doubles(*doubles, results.games, anchor, min_games)
    else:
        rated = replace(results, favoured=favoured) if advantage else results
        standings = rank(rated, anchor, min_games)
    standings.sources, standings.unplayed = reading.sources, unplayed
    standings.notes[:0] = reading.notes
    if favoured.any():
        games = results.games
        venues = Evidence.from_venues(games["a"], games["b"], games["score_a"], favoured)
        elo, margin = fit_advantage(len(results.names), venues)
        if advantage or margin < _WIDEST_SHOWN:
            standings.advantage = Advantage(kind, elo, elo - margin, elo + margin, advantage)
            standings.notes.append(_sentence(standings.advantage))
    return standings


def paths_in(files: Files) -> list[Path]:
    """Return one path or several as a list, which may not be empty."""
    paths = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
    if not paths:
        raise InputError("no file is given; name a file of results")
    return paths


def _doubles(reading: ParsedFiles) -> tuple[list[str], np.ndarray] | None:
    """Return the players and each game's sides ([M, 2, 2]) if there are partners, or else None.

    Names such as `Ann & Bob` are split if all are like that and somebody is in two of them.
    """
    results, names = reading.results, reading.results.names
    if results.table_size or results.solo:
        return None
    players = np.column_stack([results.games["a"], results.games["b"]])
    if ((partners := np.concatenate([part.partners for part in reading.parts])) != ALONE).any():
        return names, np.stack([players, partners], axis=2)
    pairs = [re.split(r"\s+[&/]\s+", name) for name in names]
    if any(len(pair) != 2 for pair in pairs):
        return None
    members, numbers = np.unique(pairs, return_inverse=True)
    sides = numbers.reshape(-1, 2)[players]
    distinct = np.diff(np.sort(sides.reshape(-1, 4))).all()
    return (members.tolist(), sides) if distinct and len(members) < 2 * len(pairs) else None


def _favoured(reading: ParsedFiles, asked: bool) -> tuple[str, np.ndarray]:
    """Return the kind of advantage, and whether `a` had it in each game ([M] bool).

    Files headed `player_a` often list the winner first, so there it counts only if `asked` for.
    """
    kinds, favoured = set(), []
    for part in reading.parts:
        kind = _KINDS.get(part.columns.sides[0], "first" if asked else None)
        if part.detailed or "loser" in part.columns.roles:
            kind = None
        if asked and part.detailed:
            raise InputError("a tournament swaps seats, which cancels any advantage; leave it out")
        kinds |= {kind} - {None}
        favoured.append(~part.neutral & (kind is not None))
    if asked and not any(games.any() for games in favoured):
        raise InputError("no game says who was at home or moved first; rate without the advantage")
    return str(kinds.pop()) if len(kinds) == 1 else "first", np.concatenate(favoured)


def _sentence(advantage: Advantage) -> str:
    worth = f"{whole(advantage.elo)} Elo{in_brackets(advantage.low, advantage.high, whole)}"
    advice = "The ratings allow" if advantage.applied else "With --advantage the ratings allow"
    return f"{_WORDING[advantage.kind]} is worth {worth}. {advice} for it."
