"""Chooses the plan of a described tournament."""

from functools import partial

import numpy as np

from gymleague.arena.openings import choose_openings
from gymleague.arena.tournament.description import Tournament
from gymleague.arena.tournament.pairings import Pairings
from gymleague.arena.tournament.plan import TournamentPlan
from gymleague.arena.tournament.tables import Tables

PYTHON_BLOCK = 32
"""The most games in one block, if the game is not compiled."""


def make_plan(tournament: Tournament) -> TournamentPlan:
    """Return every game of the tournament, with its seats and its opening."""
    request, game, facts = tournament.request, tournament.game, tournament.facts
    stages, seed, games = (tournament.description[k] for k in ("stages", "seed", "openings_for"))
    sized_for = games if len(facts.sides) == 1 else (games + 1) // 2
    openings = partial(
        choose_openings, game, facts.variety, seed=seed, steps=request.opening, sized_for=sized_for
    )
    if tournament.description["tables"]:
        return Tables(stages, facts.sides, openings, seed)
    largest = np.array([entrant.largest_block for entrant in tournament.entrant_facts])
    largest = largest if game.compiled else largest.clip(max=PYTHON_BLOCK)
    sequential = request.sprt is not None
    return Pairings(stages, facts.sides, openings, seed, largest, request.gauntlet, sequential)
