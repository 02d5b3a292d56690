"""Plays a match, and says whether its game is fair."""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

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
from gymleague.games.lookup import find_game
from gymleague.games.teams import Sides, side_of_seats, teams_of
from gymleague.games.words.api import Words
from gymleague.parallel.global_random import seeded_globals
from gymleague.players.contract import Player
from gymleague.players.lookup import load
from gymleague.players.names import named, told_apart
from gymleague.players.user_code import Code, resolve

GAMES, MOST_GAMES = 1_000, 1_000_000
TRIAL_GAMES = 12
"""If so many all go alike, the players need random openings to show anything."""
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
    game_args: Mapping[str, Any] | None = None,
    compiled: bool = True,
    max_steps: int = 10_000,
    action_bins: int | None = None,
    teams: str | Sequence[Sequence[str]] | None = None,
    network: Code = None,
    sensor: Code = None,
    algorithm: Code = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> Balance:
    """Play chosen players in chosen seats, and measure how each seat and each action fares.

    `players` is one player for every seat, or a list with one for each side or each seat, in the
    game's order. Seats are never swapped. `out` is a new folder that keeps the games, to replay and
    to report on. `opening` is the random steps that begin each game: by default none, unless the
    players would only repeat one game. The other options are those of `tournament`.
    """
    games = whole("games", games, least=1, most=MOST_GAMES) or GAMES
    seed, opening = whole("seed", seed), whole("opening", opening)
    seed = secrets.randbelow(2**31) if seed is None else seed
    if folder := out and Path(out).expanduser():
        require_vacant(folder)
    limits: dict[str, Any] = {"max_steps": max_steps, "action_bins": action_bins, "teams": teams}
    found = find_game(game, game_args, compiled=compiled, sensor=resolve(sensor), **limits)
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
            if opening is None:
                trial = Schedule(
                    np.tile(seating, (TRIAL_GAMES, 1)), np.arange(TRIAL_GAMES), 0, [seed], True
                )
                stuck = (
                    variety.shortest
                    and len(set(_plays(play_out(batch, loaded.__getitem__, trial)))) == 1
                )
                opening = None if stuck else 0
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
                plays += _plays(outcome, starts.steps)
                records += records_of(spec, schedule, outcome) if folder else []
                if on_progress:
                    on_progress(len(lengths), games)

    counting = _new_evidence(starts.ids, plays)
    seated, words = [names[player] for player in seating], Words(found)
    fairness = judge(np.concatenate(returns), counting, profile.sides, spec.agents, seated)
    steps, times = np.unique(lengths, return_counts=True)
    balance = Balance(
        game=spec.name,
        game_args={key: repr(value) for key, value in sorted((game_args or {}).items())},
        seed=seed,
        games=games,
        teams=teams_of(profile.sides, spec.agents),
        opening=starts.steps,
        actions=counts.uses(words),
        mean_steps=float(np.mean(lengths)),
        lengths=list(zip(steps.tolist(), times.tolist(), strict=True)),
        findings=counts.findings(words),
        notes=_notes(
            games, len(counting), starts.steps * (opening is None), lengths.count(max_steps)
        ),
        **fairness._asdict(),
    )
    if folder:
        recipe = GameRecipe.of(game, game_args, found, max_steps=max_steps, sensor=sensor)
        write_match(folder, balance, recipe, names, records)
    return balance


def _seating(players: Any, sides: Sides, game: Game) -> tuple[list[str], list[Any], np.ndarray]:
    """The different players' names and sources, and which of them has each seat: [P] int64."""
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


def _plays(outcome: Outcome, opening: int = 0) -> list[int]:
    """Equal for games that went alike after their openings."""
    games = zip(outcome.histories, outcome.returns, strict=True)
    return [hash(history[opening:].tobytes() + paid.tobytes()) for history, paid in games]


def _new_evidence(starts: np.ndarray, plays: list[int]) -> np.ndarray:
    """The games that count. Where each start always went one way, that is one game for each."""
    firsts = np.unique(starts, return_index=True)[1]
    ways = len(set(zip(starts.tolist(), plays, strict=True)))
    return firsts if ways == len(firsts) else np.arange(len(starts))


def _notes(games: int, counting: int, opening: int, cut_off: int) -> list[str]:
    notes = []
    if opening:
        notes.append(
            f"These players would repeat one game, so each opened with {opening} random steps. "
            "Those can favour a seat too; --opening 0 shows their own game."
        )
    if 1 < counting < games:
        notes.append(
            f"Only {counting:,} of the {games:,} games differ, and the seats' figures count each "
            "of those once. A longer --opening gives more."
        )
    if counting == 1 < games:
        notes.append("The players are deterministic, and all games were the same; try --opening 2.")
    if cut_off:
        notes.append(f"{cut_off:,} games were cut off by game.max_steps.")
    return notes
