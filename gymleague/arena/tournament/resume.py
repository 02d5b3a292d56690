"""Checks a call against the tournament that its folder holds, and finds the games left to play."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from gymleague.arena.tournament.entrants import EntrantFacts
from gymleague.arena.tournament.folder import edited
from gymleague.arena.tournament.plan import Block, Stage, TournamentPlan
from gymleague.errors import InputError
from gymleague.rating.formatting import listed
from gymleague.rating.results import MAX_GAMES, MAX_PLAYERS, by_side, table_size


def require_all_entered(folder: Path, earlier: dict[str, Any], names: list[str]) -> None:
    """Refuse a call that leaves out a player, or changes the first of a gauntlet or an SPRT."""
    before = list(earlier["players"])
    if left_out := sorted(set(before) - set(names)):
        raise InputError(
            f"{folder} holds another tournament, with players that are not entered now "
            f"({listed(left_out)}); enter them too, or choose another --out"
        )
    if (earlier["gauntlet"] or earlier["sprt"]) and names[0] != before[0]:
        raise InputError(
            f"{folder} holds another tournament, with players led by {before[0]}; enter that one "
            "first, or choose another --out"
        )


def stages_with(folder: Path, earlier: dict[str, Any], stage: Stage) -> list[Stage]:
    """Return the earlier stages, followed by `stage` if it adds games."""
    stages = [Stage(*stored) for stored in earlier["stages"]]
    if stage.games < stages[-1].games:
        raise InputError(
            f"{folder} holds another tournament, with games {stages[-1].games} and not "
            f"{stage.games}; ask for at least as many, or choose another --out"
        )
    return stages + [stage] * (stage[:3] != stages[-1][:3])


def changed_players(
    folder: Path, earlier: dict[str, Any], examined: list[EntrantFacts], renew: bool
) -> list[int]:
    """Return the numbers of the players that have changed. Without `renew`, refuse any."""
    names, changed = list(earlier["players"]), []
    for number, (name, now) in enumerate(zip(names, examined, strict=False)):
        checksum = earlier["code"].get(name)  # With one, it does not matter where the file is.
        same = checksum == now.checksum if checksum else earlier["players"][name] == now.identity
        if not same or now.acts_differently:
            changed.append(number)
    if changed and not renew:
        raise InputError(
            f"{folder} holds another tournament: {listed([names[n] for n in changed])} "
            f"{'has' if len(changed) == 1 else 'have'} changed since; add --renew to play those "
            "games again in place of the old ones, or choose another --out"
        )
    return changed


def remaining(plan: TournamentPlan, games: np.ndarray, folder: Path) -> Iterator[Block]:
    """Return the blocks that the stored `games` leave unfinished. Refuse games not in the plan."""
    blocks = plan.blocks()
    if not len(games):
        return blocks
    games = games[np.argsort(_keys(games))]
    keys, unmatched, begun = _keys(games), len(games), []
    while unmatched and (block := next(blocks, None)):
        places = np.searchsorted(keys, _keys(block.rows)).clip(max=len(keys) - 1)
        stored = keys[places] == _keys(block.rows)
        known = int(stored.sum())
        cut_short = bool(stored[:known].all())
        # Only at tables does a renewed player leave gaps within a block.
        if not (cut_short or table_size(games.dtype)):
            break
        if (by_side(games[places[stored]])[0] != by_side(block.rows[stored])[0]).any():
            break
        unmatched -= known
        if known < len(stored):
            begun.append(replace(block, stored=known) if cut_short else block.only(~stored))
    if unmatched:
        raise edited(folder)
    return chain(begun, blocks)


def _keys(games: np.ndarray) -> np.ndarray:
    """Return a key for each of N games that is unique within its tournament: [N] int64."""
    if table_size(games.dtype):
        return games["game_number"]
    pair = games["a"].astype(np.int64) * (MAX_PLAYERS + 1) + games["b"] + 1
    return pair * MAX_GAMES + games["game_number"]
