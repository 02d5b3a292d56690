"""Plays the games of a planned tournament that its folder does not hold yet."""

import warnings
from collections.abc import Callable
from contextlib import ExitStack, closing
from itertools import takewhile
from typing import Any

import numpy as np

from gymleague.arena.tournament.description import Tournament
from gymleague.arena.tournament.distribute import play_blocks
from gymleague.arena.tournament.folder import claiming, require_same, standings_of
from gymleague.arena.tournament.logs import log_folder
from gymleague.arena.tournament.plan import TournamentPlan
from gymleague.arena.tournament.referee import BlockResult
from gymleague.arena.tournament.resume import remaining
from gymleague.games.inspection.fingerprint import rules_fingerprint
from gymleague.rating.ranking import sequential_test
from gymleague.rating.standings import Standings


def play(
    tournament: Tournament,
    plan: TournamentPlan,
    workers: int,
    ray: str | None,
    on_progress: Callable[[int, int], None] | None,
) -> Standings:
    """Play until the plan ends or its SPRT is decided, storing each block, and rank the players."""
    game, earlier, entrants = tournament.game, tournament.earlier, tournament.entrants
    folder, sprt = tournament.request.folder, tournament.request.sprt
    description = dict(tournament.description)
    description["opening"], description["total"] = plan.opening, plan.total
    with ExitStack() as stack:
        store, stored, blocks = None, np.zeros(0, plan.dtype), plan.blocks()
        if folder:
            if earlier:
                require_same(folder, earlier, {k: description[k] for k in ("tables", "opening")})
            description["rules"] = earlier["rules"] if earlier else rules_fingerprint(game)
            store = stack.enter_context(claiming(folder, earlier, description))
            blocks = remaining(plan, store.stored_games(), folder)  # Refuses before any write.
            stored = store.begin(tournament.recipe, tournament.renewed)
            blocks = remaining(plan, stored, folder) if tournament.renewed else blocks
            stack.callback(store.write_description)
        if sprt and len(stored) and sequential_test(sprt, stored).accepted:
            blocks = takewhile(lambda block: block.stored, blocks)
        entrants = entrants.logging_to(stack.enter_context(log_folder(entrants, folder)))
        sides = tournament.facts.sides
        results = play_blocks(game, entrants, sides, blocks, store is not None, workers, ray)
        played, count, warned = [stored], len(stored), set[int]()
        for result in stack.enter_context(closing(results)):
            played.append(result.games)
            count += len(result.games)
            if store:
                store.append(result.games, result.records)
            _tally(result, entrants.names, description["thinking"], warned)
            if on_progress:
                on_progress(count, plan.total)
            if sprt:
                played = [np.concatenate(played)]
                if sequential_test(sprt, played[0]).accepted:
                    break
    return standings_of(description, np.concatenate(played))


def _tally(result: BlockResult, names: list[str], times: dict[str, Any], warned: set[int]) -> None:
    """Add each player's seconds and moves to `times`, and warn of its first forfeit."""
    for player, (seconds, moves) in result.thinking.items():
        before = times.get(names[player], (0, 0))
        times[names[player]] = before[0] + seconds, before[1] + moves
    for player in sorted(result.faults.keys() - warned):
        warned.add(player)
        warnings.warn(f"{names[player]} forfeits a game:\n{result.faults[player]}", stacklevel=5)
