"""Plays a match, and says whether its game is fair."""

import secrets
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from gymleague.arena.arguments import require_vacant, whole
from gymleague.arena.game_log import GameRecipe
from gymleague.arena.match.action_use import ActionCounts, CountedPlayer
from gymleague.arena.match.balance import Balance
from gymleague.arena.match.fairness import judge
from gymleague.arena.match.folder import write_match
from gymleague.arena.openings import Variety, choose_openings
from gymleague.arena.records import GameRecord, records_of
from gymleague.arena.schedule import Outcome, Schedule, play_out
from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.games.exits import exits_as_errors
from gymleague.games.inspection.profile import profile_game
from gymleague.games.options import GameKeywords, GameOptions
from gymleague.games.teams import Sides, side_of_seats, teams_of
from gymleague.games.words.api import Words
from gymleague.parallel.global_random import seeded_globals
from gymleague.players.contract import Player
from gymleague.players.lookup import load
from gymleague.players.names import named, told_apart
from gymleague.players.user_code import Code

GAMES, MAX_GAMES = 1_000, 1_000_000
TRIAL_GAMES = 12
"""The number of trial games. If they are all the same, the match gets random openings."""
COMPILED_BATCH, PYTHON_BATCH = 256, 32


@exits_as_errors("the game or a player")
def match(
    game: Any,
    players: Any,
    games: int = GAMES,
    *,
    seed: int | None = None,
    out: str | Path | None = None,
    opening: int | None = None,
    network: Code = None,
    algorithm: Code = None,
    on_progress: Callable[[int, int], None] | None = None,
    **options: Unpack[GameKeywords],
) -> Balance:
    """Play chosen players in chosen seats, and measure how each seat and each action fares.

    `players` is one player for every seat, or a list with one for each side or each seat, in the
    game's order. Seats are never swapped. `out` is a new folder that keeps the games, to replay and
    to report on. `opening` is the number of random steps that begin each game: by default none,
    unless the players would only repeat one game. The other options are those of `tournament`.
    """
    game_options = GameOptions.of_call(match, options)
    games = whole("games", games, least=1, most=MAX_GAMES) or GAMES
    seed, opening = whole("seed", seed), whole("opening", opening)
    seed = secrets.randbelow(2**31) if seed is None else seed
    if folder := out and Path(out).expanduser():
        require_vacant(folder)
    found, sensor = game_options.find(game), game_options.sensor
    profile, spec = profile_game(found), found.spec
    names, sources, seating = _seating(players, profile.sides, found)
    loading = partial(load, game=found, network=network, sensor=sensor, algorithm=algorithm)
    counts, variety = ActionCounts(spec), Variety.of(profile)
    records: list[GameRecord] = []
    lengths: list[int] = []
    returns, plays = [], []
    with seeded_globals(seed % 2**32):
        loaded: list[Player] = list(map(loading, sources))
        size = min(games, COMPILED_BATCH if found.compiled else PYTHON_BATCH)
        with found.open(size if all(player.batched for player in loaded) else 1) as batch:
            if opening is None and not variety.shortest:
                opening = 0
            elif opening is None:
                trial = Schedule(
                    np.tile(seating, (TRIAL_GAMES, 1)), np.arange(TRIAL_GAMES), 0, [seed], True
                )
                repeated = len(set(_play_ids(play_out(batch, loaded.__getitem__, trial)))) == 1
                opening = None if repeated else 0
            starts = choose_openings(found, variety, games, seed, opening)
            everything = Schedule(
                np.tile(seating, (games, 1)), starts.seeds, starts.steps, [seed], True
            )
            counted = [CountedPlayer(player, counts) for player in loaded]
            for first in range(0, games, 4 * size):
                schedule = everything.part(slice(first, first + 4 * size))
                outcome = play_out(batch, counted.__getitem__, schedule)
                returns.append(outcome.returns)
                lengths += map(len, outcome.histories)
                plays += _play_ids(outcome, starts.steps)
                records += records_of(spec, schedule, outcome) if folder else []
                if on_progress:
                    on_progress(len(lengths), games)

    counted_games = _independent_games(starts.ids, plays)
    seated, words = [names[player] for player in seating], Words(found)
    fairness = judge(np.concatenate(returns), counted_games, profile.sides, spec.agents, seated)
    steps, times = np.unique(lengths, return_counts=True)
    truncated = lengths.count(game_options.max_steps)
    balance = Balance(
        game=spec.name,
        game_args=game_options.arg_reprs,
        seed=seed,
        games=games,
        teams=teams_of(profile.sides, spec.agents),
        opening=starts.steps,
        actions=counts.uses(words),
        mean_steps=float(np.mean(lengths)),
        lengths=list(zip(steps.tolist(), times.tolist(), strict=True)),
        findings=counts.findings(words),
        notes=_notes(games, len(counted_games), starts.steps * (opening is None), truncated),
        **fairness._asdict(),
    )
    if folder:
        write_match(folder, balance, GameRecipe.of(game, game_options, found), names, records)
    return balance


def _seating(players: Any, sides: Sides, game: Game) -> tuple[list[str], list[Any], np.ndarray]:
    """Return the distinct players' names and sources, and the player in each seat ([P] int64)."""
    if isinstance(players, Mapping):
        given = [(str(name), source) for name, source in players.items()]
    else:
        several = isinstance(players, Iterable) and not isinstance(players, str)
        given = list(map(named, players if several else [players]))
    seats = len(game.spec.agents)
    if len(given) not in (1, len(sides), seats):
        by_side = f"one for each of its {len(sides)} sides, " * (1 < len(sides) < seats)
        raise InputError(
            f"{len(given)} players do not fit {game.spec.name}; give one for all seats, "
            f"{by_side}or one for each of its {seats} seat{'s' * (seats > 1)}"
        )
    keys = [(name, source if isinstance(source, str) else id(source)) for name, source in given]
    distinct = dict(zip(keys, given, strict=True))
    numbers = np.array([list(distinct).index(key) for key in keys])
    seating = numbers if len(given) == seats else numbers[side_of_seats(sides) % len(given)]
    names, sources = zip(*distinct.values(), strict=True)
    return told_apart(list(names)), list(sources), seating


def _play_ids(outcome: Outcome, opening: int = 0) -> list[int]:
    """Return a hash of each game's returns, and of its moves after the opening."""
    games = zip(outcome.histories, outcome.returns, strict=True)
    return [hash(history[opening:].tobytes() + returns.tobytes()) for history, returns in games]


def _independent_games(starts: np.ndarray, plays: list[int]) -> np.ndarray:
    """Return the indices of all games, or of one for each start if no start ever went two ways."""
    firsts = np.unique(starts, return_index=True)[1]
    ways = len(set(zip(starts.tolist(), plays, strict=True)))
    return firsts if ways == len(firsts) else np.arange(len(starts))


def _notes(games: int, distinct: int, opening: int, truncated: int) -> list[str]:
    notes = []
    if opening:
        notes.append(
            f"These players would repeat one game, so each opened with {opening} random steps. "
            "Those can favour a seat too; --opening 0 shows their own game."
        )
    if 1 < distinct < games:
        notes.append(
            f"Only {distinct:,} of the {games:,} games differ, and the seats' figures count each "
            "of those once. A longer --opening gives more."
        )
    if distinct == 1 < games:
        notes.append("The players are deterministic, and all games were the same; try --opening 2.")
    if truncated:
        notes.append(f"{truncated:,} games were cut off by game.max_steps.")
    return notes
