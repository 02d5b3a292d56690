"""Round robins, gauntlets and sequential matches."""

import math
import secrets
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import takewhile
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from gymleague.arena.arguments import whole
from gymleague.arena.game_log import GameRecipe
from gymleague.arena.openings import choose_openings
from gymleague.arena.tournament import folder as folders
from gymleague.arena.tournament import resume as going_on
from gymleague.arena.tournament.distribute import play_blocks
from gymleague.arena.tournament.entrants import enter
from gymleague.arena.tournament.game_facts import read_game, require_same_rules
from gymleague.arena.tournament.logs import log_folder
from gymleague.arena.tournament.pairings import Pairings
from gymleague.arena.tournament.plan import Stage, TournamentPlan
from gymleague.arena.tournament.referee import Played
from gymleague.arena.tournament.tables import Tables
from gymleague.errors import InputError
from gymleague.games.exits import exits_as_errors
from gymleague.games.inspection.fingerprint import rules_fingerprint
from gymleague.games.lookup import find_game
from gymleague.games.teams import Sides
from gymleague.players.bots.terms import Terms
from gymleague.players.user_code import Code, UserCode, resolve
from gymleague.rating.ranking import find_anchor, sequential_test
from gymleague.rating.results import MAX_SIDES
from gymleague.rating.sprt import Sprt
from gymleague.rating.standings import Standings

GAMES = 100
SPRT_GAMES = 10_000
PYTHON_BLOCK = 32
"""Games at once, where they are not compiled."""
FEW_MATES = 8
"""Cross-play grows as the square of the players, so more than these must ask for it."""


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
    anchor: tuple[str, float] | None = None,
    workers: int = 0,
    ray: str | None = None,
    game_args: Mapping[str, Any] | None = None,
    compiled: bool = True,
    max_steps: int = 10_000,
    action_bins: int | None = None,
    teams: str | Sequence[Sequence[str]] | None = None,
    timeout: float = 60.0,
    network: Code = None,
    sensor: Code = None,
    algorithm: Code = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> Standings:
    """Play each pair of players from both sides of varied openings, and rate them.

    A *bot* is a player of your own. One that raises, exits, is late or moves illegally forfeits
    that game, with one warning.

    Args:
        game: A game's name, or a factory.
        players: Whatever `load` takes, or "NAME=PLAYER"; or a mapping from names to players.
        games: Games per pair (100); with `sprt`, the most to play (10,000).
        seed: Fixes the deals, the openings and the built-in players' choices.
        out: A folder for the results. The same call again goes on where it stopped; with more
            players or more games, it plays only what is missing.
        gauntlet: Play only the first player against each of the others.
        sprt: (elo0, elo1) or (elo0, elo1, alpha, beta). Stop as soon as the first of two players
            is shown to lead by `elo0` or by `elo1`.
        tables: With three or more sides, seat a different player at each. With one team of
            several seats, play the cross-play table even among more than 8 players.
        move_time: Seconds that a bot may take over a move. Each then has a process of its own.
        renew: Play again the games in `out` of players that have changed, in place of the old.
        snapshots: Enter all the snapshots of each run folder too.
        opening: Random steps at the start of each game; by default, enough for 100 to differ.
        anchor: A player's name and its rating. Without one, the mean rating is 0.
        workers: Processes that play; 0 plays in this one. The results are the same.
        ray: "local", or a Ray cluster's address. `workers` then counts actors; 0 is one per CPU.
        game_args: Arguments for the game.
        compiled: Whether a compiled twin may stand in for the game.
        max_steps: The length at which a game is cut off.
        action_bins: Steps into which each continuous action is cut.
        teams: "together", "apart" or lists of agents; by default the game's own, or a guess.
        timeout: Seconds for one step in a worker, for a bot's start-up, and without `move_time`
            for its move.
        network: Your own torch module, if a player was trained with one.
        sensor: Your own sensor, if a player was trained with one.
        algorithm: Your own algorithm, if a player was trained by one.
        on_progress: Called with the games played and the games planned.
    """
    if sprt is not None and len(sprt) not in (2, 4):
        raise InputError("SPRT takes two Elo bounds and may take two error rates, as in 0,20")
    if move_time is not None and not (
        isinstance(move_time, Real) and 0 < float(move_time) < math.inf
    ):
        raise InputError(f"the move time is {move_time!r}; give a number of seconds above 0")
    test = None if sprt is None else Sprt(*map(float, sprt))
    games, seed, opening = whole("games", games, 1), whole("seed", seed), whole("opening", opening)
    workers = whole("workers", workers, most=256) or 0
    code = UserCode(network, sensor, algorithm)
    entrants = enter(players, snapshots, code, Terms(move_time, timeout))
    find_anchor(anchor, entrants.names)
    folder = None if out is None else Path(out).expanduser()
    earlier = folders.earlier_description(folder) if folder else None
    usual = SPRT_GAMES if test else GAMES
    kept = earlier or {"games": usual, "openings_for": usual, "seed": secrets.randbelow(2**31)}
    games, seed = games or kept["games"], kept["seed"] if seed is None else seed

    limits: dict[str, Any] = {"max_steps": max_steps, "action_bins": action_bins}
    found = find_game(
        game, game_args, compiled=compiled, teams=teams, sensor=resolve(sensor), **limits
    )
    fixed = {
        "game": found.spec.name,
        "game_args": {key: repr(value) for key, value in sorted((game_args or {}).items())},
        **limits,
        "compiled": found.compiled,
        "gauntlet": gauntlet,
        "sprt": test and vars(test),
        "move_time": move_time,
        "seed": seed,
    }
    if folder and earlier:
        folders.require_same(folder, earlier, fixed)
        going_on.require_all_entered(folder, earlier, entrants.names)
        require_same_rules(folder, earlier, found)
        entrants = entrants.after(earlier["players"])
    reading = read_game(found, folder, earlier, teams_given=teams is not None)
    names, sides = entrants.names, reading.sides
    _require_fitting(len(names), sides, tables, gauntlet, test)
    solo = len(sides) == 1
    crossed = earlier["stages"][-1][2] if earlier else len(names) <= FEW_MATES
    stages = [Stage(len(names), games, solo and len(sides[0]) > 1 and (tables or crossed))]
    examined = [entrants.examine(number, found) for number in range(len(names))]
    renewed: list[int] = []
    if folder and earlier:
        stages = going_on.stages_with(folder, earlier, stages[0])
        renewed = going_on.changed_players(folder, earlier, examined, renew)

    sized_for = kept["openings_for"] if solo else (kept["openings_for"] + 1) // 2
    openings = partial(
        choose_openings, found, reading.variety, seed=seed, steps=opening, sized_for=sized_for
    )
    plan: TournamentPlan
    if tables and not solo:
        plan = Tables(stages, sides, openings, seed)
    else:
        largest = np.array([one.largest_block for one in examined])
        largest = largest if found.compiled else largest.clip(max=PYTHON_BLOCK)
        plan = Pairings(stages, sides, openings, seed, largest, gauntlet, test is not None)
    layout = {"tables": tables and not solo, "opening": plan.opening}
    description = {
        **fixed,
        **layout,
        "players": {name: one.identity for name, one in zip(names, examined, strict=True)},
        "code": {
            name: one.checksum for name, one in zip(names, examined, strict=True) if one.checksum
        },
        "games": games,
        "stages": stages,
        "openings_for": kept["openings_for"],
        "total": plan.total,
        "reading": kept.get("reading", reading.to_json(found)),
        "anchor": anchor or kept.get("anchor"),
        "thinking": {
            n: t for n, t in kept.get("thinking", {}).items() if names.index(n) not in renewed
        },
    }
    if folder and earlier:
        folders.require_same(folder, earlier, layout)
    if folder:
        description["rules"] = earlier["rules"] if earlier else rules_fingerprint(found)

    with ExitStack() as stack:
        played, store = [np.zeros(0, plan.dtype)], None
        if folder:
            store = stack.enter_context(folders.claiming(folder, earlier, description))
            played = [store.stored_games()]
        blocks = going_on.remaining(plan, played[0], folder)
        if store:
            recipe = GameRecipe.of(game, game_args, found, max_steps=max_steps, sensor=sensor)
            played = [store.begin(recipe, renewed)]
            blocks = going_on.remaining(plan, played[0], folder) if renewed else blocks
            stack.callback(store.describe)
        if test and len(played[0]) and sequential_test(test, played[0]).accepted:
            blocks = takewhile(lambda block: block.known, blocks)
        entrants = entrants.logging_to(stack.enter_context(log_folder(entrants, folder)))
        source = play_blocks(found, entrants, sides, blocks, store is not None, workers, ray)
        count, warned = len(played[0]), set[int]()
        for block in stack.enter_context(closing(source)):
            played.append(block.games)
            count += len(block.games)
            if store:
                store.append(block.games, block.records)
            _note(block, names, description["thinking"], warned)
            if on_progress:
                on_progress(count, plan.total)
            if test:
                played = [np.concatenate(played)]
                if sequential_test(test, played[0]).accepted:
                    break
    return folders.standings_of(description, np.concatenate(played))


def _require_fitting(
    players: int, sides: Sides, tables: bool, gauntlet: bool, test: Sprt | None
) -> None:
    solo = len(sides) == 1
    if test and (solo or players != 2):
        raise InputError("SPRT tests one player against another; enter two, in a game with sides")
    if players < (1 if solo else 2):
        raise InputError("a tournament needs more players; add one, such as random")
    if tables and not (len(sides[0]) > 1 if solo else 2 < len(sides) <= MAX_SIDES):
        raise InputError(
            f"--tables needs 3 to {MAX_SIDES} sides or one team, and this game has {len(sides):,} "
            f"side{'s' * (not solo)}; leave it out, or declare others with --set game.teams"
        )
    if tables and not solo and (gauntlet or test):
        raise InputError("--gauntlet and --sprt are for pairs of players; leave out --tables")


def _note(block: Played, names: list[str], thinking: dict[str, Any], warned: set[int]) -> None:
    """Add up the players' times, and tell of each one's first forfeit."""
    for player, (seconds, moves) in block.thinking.items():
        before = thinking.get(names[player], (0, 0))
        thinking[names[player]] = before[0] + seconds, before[1] + moves
    for player in sorted(block.faults.keys() - warned):
        warned.add(player)
        warnings.warn(f"{names[player]} forfeits a game:\n{block.faults[player]}", stacklevel=4)
