"""The warnings that are shown under the standings."""

import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np

from gymleague.rating.formatting import listed
from gymleague.rating.standings import Standing, Standings


def notes_on(standings: Standings, tiers: np.ndarray, repeats: int, min_games: int) -> list[str]:
    """Return the warnings. `tiers` ([N]) is `Ratings.tier` in the order of the standings."""
    players, notes = standings.players, []
    if cycle := standings.cycle:
        notes.append(
            f"The results are cyclic, so Elo misleads: {' beats '.join([*cycle, cycle[0]])}. "
            "Go by the results of each pair."
        )
    groups = _grouped([player.group for player in players], range(len(players)))
    if len(groups) > 1:
        names = [[players[member].name for member in members] for members in groups.values()]
        notes.append(
            f"These {len(groups)} groups never met, so ratings compare only within one: "
            f"{_bracketed(names)}."
        )
    for group in groups.values():
        members = [member for member in group if not players[member].provisional]
        sweeps = _grouped(tiers[members].tolist(), [players[member].name for member in members])
        if len(sweeps) > 1 and not standings.solo:
            notes.append(
                f"Between {_bracketed(sweeps.values())} one side won every game, so the gap is "
                "finite only by convention and may be far larger."
            )
    spellings = _grouped([_letters(player.name) for player in players], [p.name for p in players])
    if alike := [names for names in spellings.values() if len(names) > 1]:
        notes.append(f"These names look alike but are rated apart: {_bracketed(alike)}.")
    if repeats and not standings.solo:
        notes.append(
            f"{repeats:,} of the {standings.games:,} games repeated an earlier one move for move, "
            "and do not count in the ratings. A longer --opening gives more starts."
        )
    if richer := [player.name for player in players if _earns_more(player, players[0])]:
        notes.append(f"By mean return, {players[0].name} is clearly behind {listed(richer)}.")
    if few := [player.name for player in players if player.provisional]:
        notes.append(f"Provisional, with under {min_games:,} games: {listed(few)}.")
    notes += [
        f"{player.name} forfeited {player.forfeits:,} of its {player.games:,} games."
        for player in players
        if player.forfeits
    ]
    return notes


def _earns_more(player: Standing, other: Standing) -> bool:
    low, high = player.return_low, other.return_high
    return not player.provisional and low is not None and high is not None and low > high


def _letters(name: str) -> str:
    visible = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", name)))
    return "".join(visible.casefold().split()).rstrip(".")


def _grouped(labels: list[Any], items: Iterable[Any]) -> dict[Any, list[Any]]:
    groups: dict[Any, list[Any]] = {}
    for label, item in zip(labels, items, strict=True):
        groups.setdefault(label, []).append(item)
    return groups


def _bracketed(groups: Iterable[list[str]]) -> str:
    return listed([f"({listed(names)})" for names in groups])
