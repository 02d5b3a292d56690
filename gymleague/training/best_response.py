"""A lower bound on exploitability in any game: what a freshly trained best response gains."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from gymleague.arena.schedule import Schedule, play_out
from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.games.inspection.profile import profile_game
from gymleague.games.teams import side_of_seats, side_returns
from gymleague.players.lookup import load
from gymleague.players.user_code import UserCode
from gymleague.rating.returns import margin_of_mean
from gymleague.training.api import train

MAX_GAMES_PER_SIDE = 50_000


def best_response_gain(
    game: Game, player: str | Path, seed: int, code: UserCode, **options: Any
) -> tuple[float, float]:
    """Train a best response to a frozen player, and return its gain and the gain's 95% margin.

    The gain is its return against the player minus the player's return against itself, averaged
    over the sides. The `options` go to `train`.
    """
    own_code = code._asdict()
    target = load(player, game, **own_code)
    profile = profile_game(game)
    sides = profile.sides
    if len(sides) == 1:
        raise InputError(f"{game.spec.name} has one side, so nobody can exploit anybody in it")
    settings = {
        "league.roles": [{"name": "response", "opponents": [{"pool": "guests"}]}],
        "league.players": [f"target={player}"],
        "league.baseline": None,
        "league.evaluation": 0,
    }
    with TemporaryDirectory() as folder:
        trained = train(game, folder, seed=seed, settings=settings, **own_code, **options)
        players = [target, load(folder, game, **own_code)]
    count = min(max(trained.games // 16, 16), MAX_GAMES_PER_SIDE)
    # The same deals for the player against itself, and for the response on each side.
    responding = np.repeat(np.arange(-1, len(sides)), count)
    seating = (side_of_seats(sides) == responding[:, None]).astype(np.int64)
    rng = np.random.default_rng([seed, 2])
    seeds = np.tile(rng.integers(2**31, size=count), len(sides) + 1)
    max_moves = max(trained.moves, 10 * len(seeds) * profile.mean_moves)
    schedule = Schedule(seating, seeds, stream=(seed, 3), most_moves=max_moves)
    with game.open(min(count, 2048 if game.compiled else 32)) as games:
        outcome = play_out(games, players.__getitem__, schedule)
    if outcome.cut_at is not None:
        raise InputError(
            f"these players make games of {game.spec.name} too long to measure within the budget "
            f"({outcome.cut_at:,} steps or more); lower game.max_steps, or give a larger budget"
        )
    baseline, *exploited = side_returns(outcome.returns, sides).reshape(-1, count, len(sides))
    gains = np.mean([(run - baseline)[:, side] for side, run in enumerate(exploited)], axis=0)
    return float(gains.mean()), margin_of_mean(gains)
