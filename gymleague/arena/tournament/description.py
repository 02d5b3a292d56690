"""Describes a tournament from a call's arguments and from what its folder already holds."""

import secrets
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gymleague.arena.game_log import GameRecipe
from gymleague.arena.tournament import resume
from gymleague.arena.tournament.entrants import EntrantFacts, Entrants
from gymleague.arena.tournament.folder import earlier_description, require_same
from gymleague.arena.tournament.game_facts import GameFacts, game_facts, require_same_rules
from gymleague.arena.tournament.plan import Stage
from gymleague.arena.tournament.recheck import rechecked
from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.games.options import GameOptions
from gymleague.games.teams import Sides
from gymleague.rating.results import MAX_SIDES
from gymleague.rating.sprt import Sprt

GAMES, SPRT_GAMES = 100, 10_000
MAX_CROSS_PLAYERS = 8
"""The most players that get cross-play unasked, since its games grow as their square."""


@dataclass(frozen=True)
class TournamentRequest:
    """The checked arguments of `tournament` that say which games to play."""

    games: int | None
    seed: int | None
    opening: int | None
    gauntlet: bool
    sprt: Sprt | None
    tables: bool
    renew: bool
    anchor: tuple[str, float] | None
    folder: Path | None


@dataclass(frozen=True)
class Tournament:
    """A tournament that fits its game, its players and its folder, and is ready to be planned."""

    request: TournamentRequest
    game: Game
    recipe: GameRecipe
    facts: GameFacts
    entrants: Entrants
    entrant_facts: list[EntrantFacts]
    renewed: list[int]
    """The numbers of the players that have changed, whose stored games are to be replaced."""
    earlier: dict[str, Any] | None
    """The description that the folder held before this call, if any."""
    description: dict[str, Any]
    """The content of `tournament.json`, except for what the plan adds."""
    playable: bool
    """Whether the players that could start have any game to play."""


def describe(
    request: TournamentRequest, source: Any, options: GameOptions, entrants: Entrants
) -> Tournament:
    """Find the game and load each player once. Refuse a call that does not fit its folder."""
    folder = request.folder
    earlier = earlier_description(folder) if folder else None
    usual = SPRT_GAMES if request.sprt else GAMES
    defaults = earlier or {"games": usual, "openings_for": usual, "seed": secrets.randbelow(2**31)}
    game = options.find(source)
    unchangeable = {
        "game": game.spec.name,
        "game_args": options.arg_reprs,
        **options.to_json("max_steps", "action_bins"),
        "compiled": game.compiled,
        "gauntlet": request.gauntlet,
        "sprt": request.sprt and vars(request.sprt),
        "move_time": entrants.terms.move_time,
        "seed": defaults["seed"] if request.seed is None else request.seed,
    }
    if folder and earlier:
        require_same(folder, earlier, unchangeable)
        resume.require_all_entered(folder, earlier, entrants.names)
        require_same_rules(folder, earlier, game)
        entrants = entrants.ordered_as(earlier["players"])
    facts = game_facts(game, folder, earlier, teams_given=options.teams is not None)
    names, sides, games = entrants.names, facts.sides, request.games or defaults["games"]
    _require_playable(request, len(names), sides)
    by_name = {name: entrants.examine(number, game) for number, name in enumerate(names)}
    failed = {name: one.failure for name, one in by_name.items() if one.failure}
    for name, error in failed.items():
        warnings.warn(f"{name} failed to start:\n{error}", stacklevel=5)
    # One that has stored games keeps its number, and the standings leave those games out.
    entrants = entrants.without(failed.keys() - defaults.get("players", {}).keys())
    leader, names = names[0], entrants.names
    examined = [by_name[name] for name in names]
    one_team = len(sides) == 1 and len(sides[0]) > 1
    cross_play = earlier["stages"][-1][2] if earlier else len(names) <= MAX_CROSS_PLAYERS
    stages = [Stage(len(names), games, one_team and (request.tables or cross_play))]
    renewed: list[int] = []
    if folder and earlier:
        stages = resume.stages_with(folder, earlier, stages[0])
        examined = rechecked(folder, earlier, entrants, examined, game)
        renewed = resume.changed_players(folder, earlier, examined, request.renew)
    by_name, times = dict(zip(names, examined, strict=True)), defaults.get("thinking", {})
    anchor = request.anchor or defaults.get("anchor")
    description = unchangeable | {
        "tables": request.tables and len(sides) > 1,
        "players": {name: one.identity for name, one in by_name.items()},
        "code": {name: one.checksum for name, one in by_name.items() if one.checksum},
        "failed": failed,
        "games": games,
        "stages": stages,
        "openings_for": defaults["openings_for"],
        "reading": defaults.get("reading", facts.to_json(game)),
        "anchor": anchor if anchor and anchor[0] in names else None,
        "thinking": {name: times[name] for name in times if names.index(name) not in renewed},
    }
    recipe = GameRecipe.of(source, options, game)
    leader_failed = (request.gauntlet or request.sprt) and leader not in names
    playable = len(names) >= min(len(sides), 2) and not leader_failed
    return Tournament(
        request, game, recipe, facts, entrants, examined, renewed, earlier, description, playable
    )


def _require_playable(request: TournamentRequest, players: int, sides: Sides) -> None:
    solo = len(sides) == 1
    if request.sprt and (solo or players != 2):
        raise InputError("SPRT tests one player against another; enter two, in a game with sides")
    if players < (1 if solo else 2):
        raise InputError("a tournament needs more players; add one, such as random")
    if request.tables and not (len(sides[0]) > 1 if solo else 2 < len(sides) <= MAX_SIDES):
        raise InputError(
            f"--tables needs 3 to {MAX_SIDES} sides or one team, and this game has {len(sides):,} "
            f"side{'s' * (not solo)}; leave it out, or declare others with --set game.teams"
        )
    if request.tables and not solo and (request.gauntlet or request.sprt):
        raise InputError("--gauntlet and --sprt are for pairs of players; leave out --tables")
