"""Round robins, gauntlets and sequential matches."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from gymleague.arena.arguments import whole
from gymleague.arena.tournament.description import TournamentRequest, describe
from gymleague.arena.tournament.entrants import enter
from gymleague.arena.tournament.folder import standings_of
from gymleague.arena.tournament.planning import make_plan
from gymleague.arena.tournament.playing import play
from gymleague.errors import InputError
from gymleague.games.exits import exits_as_errors
from gymleague.games.options import GameKeywords, GameOptions
from gymleague.players.bots.terms import Terms
from gymleague.players.run_options import with_runs
from gymleague.players.user_code import Classes, UserCode
from gymleague.rating.anchor import parse_anchor
from gymleague.rating.ranking import find_anchor
from gymleague.rating.results import GAME
from gymleague.rating.sprt import Sprt
from gymleague.rating.standings import Standings


@exits_as_errors("the game, or a player while it was loaded,")
def tournament(
    game: Any,
    players: Iterable[Any] | Mapping[str, Any],
    games: int | None = None,
    *,
    seed: int | None = None,
    out: str | Path | None = None,
    gauntlet: bool = False,
    sprt: Sequence[float] | None = None,
    tables: bool = False,
    move_time: float | None = None,
    renew: bool = False,
    snapshots: bool = False,
    opening: int | None = None,
    anchor: str | tuple[str, float] | None = None,
    workers: int = 0,
    ray: str | None = None,
    timeout: float = 60.0,
    network: Classes = None,
    algorithm: Classes = None,
    on_progress: Callable[[int, int], None] | None = None,
    **options: Unpack[GameKeywords],
) -> Standings:
    """Play each pair of players from both sides of varied openings, and rate them.

    A *bot* is a player of your own. One that raises, exits, is late or moves illegally forfeits
    that game, with one warning. One that is named by its file or module has a process of its own,
    and if it cannot start, it is listed in `Standings.failed` and rated with nobody.

    Args:
        game: A game's name, or a factory.
        players: Whatever `load` takes, or "NAME=PLAYER"; or a mapping from names to players.
        games: The number of games per pair (100); with `sprt`, the most to play (10,000).
        seed: Fixes the deals, the openings and the built-in players' choices.
        out: A folder for the results. The same call again resumes where it stopped; with more
            players or more games, it plays only what is missing.
        gauntlet: Play only the first player against each of the others.
        sprt: (elo0, elo1) or (elo0, elo1, alpha, beta). Stop as soon as the first of two players
            is shown to lead by `elo0` or by `elo1`.
        tables: With three or more sides, seat a different player at each. With one team of
            several seats, play the cross-play table even among more than 8 players.
        move_time: The time limit for a bot's move, in seconds.
        renew: Replace the games in `out` of any player that has changed with new ones.
        snapshots: Enter all the snapshots of each run folder too.
        opening: The number of random steps that start each game; by default, enough to vary them.
        anchor: A name and its rating, as a pair or as "NAME=ELO". Otherwise the mean is 0.
        workers: The number of processes that play; 0 plays in this one, with the same results.
        ray: "local", or a Ray cluster's address. `workers` then counts actors; 0 is one per CPU.
        timeout: The seconds allowed for a step in a worker, for a bot's start-up, and for its move
            if there is no `move_time`.
        network: Your own torch module, if a player was trained with one, or a list of them.
        algorithm: Your own algorithm, if a player was trained by one, or a list of them.
        on_progress: Called with the games played and the games planned.
        options: `game_args`, `compiled`, `max_steps`, `action_bins`, `teams` and `sensor`, as
            `find_game` describes them.
    """
    players = list(players) if isinstance(players, Iterator) else players
    game_options = with_runs(GameOptions.of_call(tournament, options), game, players)
    if sprt is not None and len(sprt) not in (2, 4):
        raise InputError("SPRT takes two Elo bounds and may take two error rates, as in 0,20")
    if move_time is not None and not (
        isinstance(move_time, Real) and 0 < float(move_time) < math.inf
    ):
        raise InputError(f"the move time is {move_time!r}; give a number of seconds above 0")
    request = TournamentRequest(
        games=whole("games", games, least=1),
        seed=whole("seed", seed),
        opening=whole("opening", opening),
        gauntlet=gauntlet,
        sprt=None if sprt is None else Sprt(*map(float, sprt)),
        tables=tables,
        renew=renew,
        anchor=parse_anchor(anchor),
        folder=None if out is None else Path(out).expanduser(),
    )
    workers = whole("workers", workers, most=256) or 0
    code = UserCode(network, game_options.sensor, algorithm)
    entrants = enter(players, snapshots, code, Terms(move_time, timeout))
    find_anchor(request.anchor, entrants.names)
    described = describe(request, game, game_options, entrants)
    if not described.playable:
        nothing = described.description | {"total": 0, "opening": None}
        return standings_of(nothing, np.zeros(0, GAME))
    return play(described, make_plan(described), workers, ray, on_progress)
