"""Makes difficulty levels from a trained player, from near random play to its full strength."""

import math
import re
import secrets
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from gymleague.arena.arguments import whole
from gymleague.arena.levels.folder import LEVELS_FILE, Level, Levels, write_levels
from gymleague.arena.levels.spacing import LADDER, StrengthCurve, corrected, wanted_shares
from gymleague.arena.tournament.api import tournament
from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.games.exits import exits_as_errors
from gymleague.games.inspection.profile import Profile, profile_game
from gymleague.games.options import GameKeywords, GameOptions
from gymleague.players.run_options import with_runs
from gymleague.players.trained import load_trained
from gymleague.players.user_code import Code, UserCode, resolve
from gymleague.rating.standings import Standing, Standings
from gymleague.storage import filling, read_tree, require_vacant, write_tree

MAX_LEVELS = 20
CORRECTIONS = 2
ROUNDS = CORRECTIONS + 2
"""The number of tournaments: one to fit the curve, one per correction, and an unbiased last one."""
COMPILED_MOVES, PYTHON_MOVES = 600_000, 120_000
"""The approximate number of moves in each tournament, unless `games` is given."""
SEARCH_GAMES = 40
"""The games of a level that searches against each opponent, unless `games` is given."""


@exits_as_errors("the game, or the player while it was loaded,")
def levels(
    game: Any,
    player: Any,
    out: str | Path,
    count: int = 5,
    *,
    seed: int | None = None,
    games: int | None = None,
    network: Code = None,
    algorithm: Code = None,
    on_progress: Callable[[int, int], None] | None = None,
    **options: Unpack[GameKeywords],
) -> Levels:
    """Save `count` copies of a trained player in the new folder `out`, evenly spaced in strength.

    The strongest is the player itself. The others sample from a softmax of its preferences, so they
    make small mistakes more often than large ones. Strength is Elo, or mean return where a
    tournament ranks by that. `games` is the number per pair of levels in each measuring tournament;
    by default it is lower for a long game. With a `player` such as "search:0.1s:runs/c4", the last
    level adds that search to the one below it. The levels of "mcts:1000" or "alphabeta:6" are that
    search with smaller budgets. The other options are those of `tournament`.
    """
    game_options = with_runs(GameOptions.of_call(levels, options), game, player)
    count = whole("count", count, least=2, most=MAX_LEVELS) or 5
    games, seed = whole("games", games, least=2), whole("seed", seed)
    seed = secrets.randbelow(2**31) if seed is None else seed
    require_vacant(folder := Path(out).expanduser())
    if isinstance(player, str) and re.fullmatch(r"(mcts|alphabeta):\d+", player):
        found = game_options.find(game)
        return _search_levels(found, player, folder, count, seed, games, on_progress)
    from gymleague.players.saved import PLAYER, player_of, warmed  # These need torch.
    from gymleague.players.search.guided import guided

    code = UserCode(network, resolve(game_options.sensor), algorithm)
    search = re.fullmatch(r"search:([^:]*):(.+)", player) if isinstance(player, str) else None
    file, spaced = _file_of(search[2] if search else player, code), count - bool(search)
    content = read_tree(file, PLAYER)  # Once, since a live run may replace it.
    found = game_options.completed(action_bins=content["spec"]["action_bins"]).find(game)
    (full := player_of(content, file, None, code)).spec.require_same_spaces(found.spec)
    searching = guided(found, full, search[1], seed) if search else None
    profile, seeds = profile_game(found), np.random.default_rng(seed).integers(2**31, size=ROUNDS)

    def measure(round: int, temperatures: Iterable[float], each: int) -> Standings:
        def show(done: int, total: int) -> None:
            if on_progress:
                on_progress(100 * round + 100 * done // total, 100 * ROUNDS)

        entrants: dict[str, Any] = {"0": "random"}
        for number, temperature in enumerate(temperatures, 1):
            entrants[str(number)] = player_of(warmed(content, temperature), file, None, code)
        round_seed = int(seeds[round])
        return tournament(
            found, entrants, each, seed=round_seed, anchor=("0", 0.0), on_progress=show
        )

    each = math.ceil(games / 2) if games else _games(found, profile, len(LADDER) + 1, False)
    standings = measure(0, [*LADDER, 0], each)
    by_return = standings.ranked_by == "return"
    curve, places = StrengthCurve.of(_strengths(standings, by_return)), wanted_shares(spaced)
    each = games or _games(found, profile, spaced, by_return)
    for round in range(1, ROUNDS):
        temperatures = curve.temperatures(places).tolist()
        standings = measure(round, temperatures, each)
        places = corrected(places, _strengths(standings, by_return))
    random, *lines = _in_order(standings)
    if not _is_above(lines[-1], random, by_return):
        raise InputError(
            f"{standings.games:,} games do not show that {file} is stronger than random play, so "
            "there is nothing to space; train it for longer, or raise --games"
        )

    names = _names(count)
    files = [str(folder / f"{name}.safetensors") for name in names]
    players, played, notes = [*files], standings.games, _notes(names[:spaced], lines, by_return)
    if search:  # It is too slow for the tournaments above, so it meets only the full player.
        pair = {"0": full, "1": searching}
        duel = tournament(found, pair, games or SEARCH_GAMES, seed=seed, anchor=("0", 0.0))
        below, line = _in_order(duel)
        notes += _notes(names[-2:], [below, line], by_return)
        lines.append(_on_top_of(lines[-1], line))
        temperatures, played = [*temperatures, 0.0], played + duel.games
        players[-1] = f"search:{search[1]}:{files[-1]}"
    name = str(player if isinstance(player, str | Path) else file)
    made = list(map(_level, names, players, temperatures, lines))
    result = Levels(found.spec.name, name, seed, played, standings.ranked_by, made, notes)
    with filling(folder, [LEVELS_FILE, *(Path(path).name for path in files)]):
        for path, temperature in zip(files, temperatures, strict=True):
            write_tree(Path(path), PLAYER, warmed(content, temperature))
        write_levels(folder, result)
    return result


def _search_levels(
    game: Game,
    player: str,
    folder: Path,
    count: int,
    seed: int,
    games: int | None,
    on_progress: Callable[[int, int], None] | None,
) -> Levels:
    """Measure and save the levels of `mcts:N` or `alphabeta:N`, which differ in their budgets."""
    (kind, most), shares = player.split(":"), np.arange(1, count + 1) / count
    # Strength grows about evenly with the depth, and with the logarithm of the simulations.
    budgets = int(most) ** shares if kind == "mcts" else int(most) * shares
    players = [f"{kind}:{n}" for n in np.unique(np.ceil(budgets.round(6)).astype(int))]
    entrants = {str(number): one for number, one in enumerate(["random", *players])}
    each, names = games or SEARCH_GAMES, _names(len(players))
    standings = tournament(game, entrants, each, seed=seed, anchor="0=0", on_progress=on_progress)
    lines = _in_order(standings)[1:]
    notes = _notes(names, lines, standings.ranked_by == "return")
    notes += [f"{player} has no more levels; give it a larger budget."] * (len(players) < count)
    made = list(map(_level, names, players, [0.0] * count, lines))
    result = Levels(game.spec.name, player, seed, standings.games, standings.ranked_by, made, notes)
    with filling(folder, [LEVELS_FILE]):
        write_levels(folder, result)
    return result


def _names(count: int) -> list[str]:
    return [f"level-{number:0{len(str(count))}}" for number in range(1, count + 1)]


def _level(name: str, player: str, temperature: float, line: Standing) -> Level:
    returns = line.mean_return, line.return_low, line.return_high
    return Level(name, player, temperature, line.elo, line.low, line.high, *returns)


def _on_top_of(base: Standing, line: Standing) -> Standing:
    """Return a standing whose Elo was measured from `base`, on the scale that `base` is on."""
    elo = base.elo + line.elo
    low = elo - math.hypot(base.elo - base.low, line.elo - line.low)
    high = elo + math.hypot(base.high - base.elo, line.high - line.elo)
    return replace(line, elo=elo, low=low, high=high)


def _file_of(player: Any, code: UserCode) -> Path:
    file = getattr(load_trained(player, code).members[0][1], "file", None)
    if file is None:
        raise InputError("levels are made from a saved player; name a run folder or its file")
    return file


def _games(game: Game, profile: Profile, levels: int, by_return: bool) -> int:
    """Return the games per pair, from a count of moves and not a clock, so that a seed fixes it."""
    alone = len(profile.sides) == 1
    matches = levels + 1 if alone else math.comb(levels + 1, 2)
    affordable = (COMPILED_MOVES if game.compiled else PYTHON_MOVES) / profile.mean_moves / matches
    # Alone, a good player may last far longer than the random one that was profiled.
    least, most = (30, 100) if alone else (100 / levels, (20_000 if by_return else 3000) / levels)
    return 2 * math.ceil(min(max(affordable, least), most) / 2)


def _in_order(standings: Standings) -> list[Standing]:
    return sorted(standings.players, key=lambda line: int(line.name))


def _strengths(standings: Standings, by_return: bool) -> np.ndarray:
    return np.array([_strength(line, by_return)[0] for line in _in_order(standings)])


def _strength(line: Standing, by_return: bool) -> tuple[float, float]:
    """Return a level's Elo or mean return, and the half width of its 95% interval."""
    if not by_return:
        return line.elo, line.high - line.elo
    mean = line.mean_return or 0.0
    if line.return_low is None or line.return_high is None:
        return mean, math.inf
    return mean, max(line.return_high - mean, mean - line.return_low)


def _is_above(line: Standing, other: Standing, by_return: bool) -> bool:
    (own, margin), (theirs, their_margin) = _strength(line, by_return), _strength(other, by_return)
    return own - theirs > math.hypot(margin, their_margin)


def _notes(names: list[str], lines: list[Standing], by_return: bool) -> list[str]:
    close = [
        f"{first} from {second}"
        for (first, weaker), (second, stronger) in pairwise(zip(names, lines, strict=True))
        if not _is_above(stronger, weaker, by_return)
    ]
    advice = "ask for fewer levels, or raise --games"
    return [f"These games do not tell {', or '.join(close)}; {advice}."] if close else []
