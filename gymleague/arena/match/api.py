"""Plays a match, and says whether its game is fair."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from gymleague.arena.arguments import whole
from gymleague.arena.game_log import GameRecipe
from gymleague.arena.match.action_use import ActionCounts, CountedPlayer
from gymleague.arena.match.balance import Balance, RandomOpenings
from gymleague.arena.match.fairness import judge
from gymleague.arena.match.folder import write_match
from gymleague.arena.openings import Openings, Variety, choose_openings
from gymleague.arena.records import GameRecord, records_of
from gymleague.arena.schedule import Schedule, play_out
from gymleague.errors import InputError
from gymleague.games.contract import Game, GameBatch
from gymleague.games.exits import exits_as_errors
from gymleague.games.inspection.profile import profile_game
from gymleague.games.options import GameKeywords, GameOptions
from gymleague.games.teams import Sides, side_of_seats, teams_of
from gymleague.games.words.api import Words
from gymleague.parallel.global_random import seeded_globals
from gymleague.players.bots.entry import seated_in_match
from gymleague.players.contract import Player
from gymleague.players.names import named, told_apart
from gymleague.players.run_options import with_runs
from gymleague.players.user_code import Classes, UserCode
from gymleague.rating.formatting import counted
from gymleague.rating.results import GAME, without_repeats
from gymleague.storage import require_vacant

GAMES, MAX_GAMES = 1_000, 1_000_000
COMPILED_BATCH, PYTHON_BATCH = 256, 32


class _Played(NamedTuple):
    """The M games that were played from one list of starts."""

    returns: np.ndarray  # [M, P] float64
    lengths: list[int]
    play_ids: list[int]
    """A hash of each game's returns, and of its moves after the opening."""
    records: list[GameRecord]


@exits_as_errors("the game or a player")
def match(
    game: Any,
    players: Any,
    games: int = GAMES,
    *,
    seed: int | None = None,
    out: str | Path | None = None,
    opening: int | None = None,
    network: Classes = None,
    algorithm: Classes = None,
    on_progress: Callable[[int, int], None] | None = None,
    **options: Unpack[GameKeywords],
) -> Balance:
    """Play chosen players in chosen seats, and measure how each seat and each action fares.

    `players` is one player for every seat, or a list with one for each side or each seat, in the
    game's order. Seats are never swapped. `out` is a new folder that keeps the games, to replay and
    to report on. The verdict rests on the players' own games. If those are all the same, as many
    more are played from random openings, and are judged apart. `opening` is the number of random
    steps that begin each of those, and 0 plays none. The other options are those of `tournament`.
    """
    players = list(players) if isinstance(players, Iterator) else players
    game_options = with_runs(GameOptions.of_call(match, options), game, players)
    games = whole("games", games, least=1, most=MAX_GAMES) or GAMES
    seed, opening = whole("seed", seed), whole("opening", opening)
    seed = secrets.randbelow(2**31) if seed is None else seed
    if folder := out and Path(out).expanduser():
        require_vacant(folder)
    found, sensor = game_options.find(game), game_options.sensor
    profile, spec = profile_game(found), found.spec
    names, sources, seating = _seating(players, profile.sides, found)
    loading = partial(seated_in_match, game=found, code=UserCode(network, sensor, algorithm))
    counts, variety = ActionCounts(spec), Variety.of(profile)
    seated, words = [names[player] for player in seating], Words(found)
    fairness_of = partial(judge, sides=profile.sides, agents=spec.agents, players=seated)
    choose = partial(choose_openings, found, variety, games, seed)
    starts = choose(opening) if opening else None  # First, as too long an opening is refused.
    opened = second = None
    with seeded_globals(seed % 2**32), ExitStack() as stack:
        entered = [stack.enter_context(loading(source)) for source in sources]
        loaded: list[Player] = [CountedPlayer(player, counts) for player in entered]
        size = min(games, COMPILED_BATCH if found.compiled else PYTHON_BATCH)
        with found.open(size if all(player.batched for player in entered) else 1) as batch:
            play = partial(_play, batch, loaded, seating, seed, bool(folder), on_progress)
            own, actions = play(choose(0)), counts.uses(words)
            repeated = games > 1 and len(set(own.play_ids)) == 1
            if repeated and opening is None and variety.shortest:
                starts = choose()
            if starts:
                opened = play(starts)
                rows = np.zeros(games, GAME)
                rows["start_id"], rows["play_id"] = starts.ids, opened.play_ids
                rows["game_number"] = np.arange(games)
                distinct = without_repeats(rows)["game_number"]
                judged = fairness_of(opened.returns, distinct)
                second = RandomOpenings(
                    starts.steps, len(distinct), judged.seats, judged.favoured, judged.verdict
                )
    steps, times = np.unique(own.lengths, return_counts=True)
    balance = Balance(
        game=spec.name,
        game_args=game_options.arg_reprs,
        seed=seed,
        games=games,
        teams=teams_of(profile.sides, spec.agents),
        opening=0,
        actions=actions,
        mean_steps=float(np.mean(own.lengths)),
        lengths=list(zip(steps.tolist(), times.tolist(), strict=True)),
        findings=counts.findings(words),
        notes=_notes(repeated, own.lengths.count(game_options.max_steps)),
        random_openings=second,
        **fairness_of(own.returns, np.arange(games))._asdict(),
    )
    if folder:
        recipe = GameRecipe.of(game, game_options, found)
        write_match(folder, balance, recipe, names, own.records, opened.records if opened else [])
    return balance


def _play(
    batch: GameBatch,
    players: list[Player],
    seating: np.ndarray,
    seed: int,
    recording: bool,
    on_progress: Callable[[int, int], None] | None,
    starts: Openings,
) -> _Played:
    """Play one game from each of the `starts`, with the `players` in their `seating` ([P])."""
    games, part = len(starts.seeds), 4 * max(batch.size, PYTHON_BATCH)
    everything = Schedule(np.tile(seating, (games, 1)), starts.seeds, starts.steps, [seed], True)
    played = _Played(np.zeros((games, len(seating))), [], [], [])
    for first in range(0, games, part):
        schedule = everything.part(rows := slice(first, first + part))
        outcome = play_out(batch, players.__getitem__, schedule)
        played.returns[rows] = outcome.returns
        for history, returns in zip(outcome.histories, outcome.returns, strict=True):
            played.lengths.append(len(history))
            played.play_ids.append(hash(history[starts.steps :].tobytes() + returns.tobytes()))
        played.records.extend(records_of(batch.spec, schedule, outcome) if recording else [])
        if on_progress:
            on_progress(len(played.lengths), games)
    return played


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


def _notes(repeated: bool, truncated: int) -> list[str]:
    same = "These players always play the same game, so the verdict rests on that one game."
    cut = f"game.max_steps cut off {counted(truncated, 'game')}."
    return [same] * repeated + [cut] * bool(truncated)
