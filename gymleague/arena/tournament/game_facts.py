"""The facts about its game that a tournament finds once, and stores for every later call."""

import time
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gymleague.arena.game_log import GameLog, read_log
from gymleague.arena.openings import Variety
from gymleague.arena.replay import Replayer
from gymleague.arena.tournament.folder import DESCRIPTION_FILE, require_same
from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.games.inspection.fingerprint import (
    MAX_SECONDS,
    REPLAYS,
    changed_rules,
    replays_exactly,
)
from gymleague.games.inspection.profile import brief_profile, profile_game
from gymleague.games.teams import Sides, declared_sides, teams_of

SAMPLED_GAMES, REPLAYED_GAMES = 2_000, 100


@dataclass(frozen=True)
class GameFacts:
    """A game's sides, and what its openings depend on, from random play."""

    sides: Sides
    variety: Variety

    def to_json(self, game: Game) -> dict[str, Any]:
        """Return these facts as the description stores them, under `reading`."""
        return {"teams": teams_of(self.sides, game.spec.agents), "variety": asdict(self.variety)}


def game_facts(
    game: Game, folder: Path | None, earlier: dict[str, Any] | None, teams_given: bool
) -> GameFacts:
    """Return the facts stored in the `earlier` description, or else profile the game."""
    if folder is None or earlier is None:
        profile = profile_game(game)
        return GameFacts(profile.sides, Variety.of(profile))
    agents, stored = game.spec.agents, earlier["reading"]
    if stored is None:
        profile = brief_profile(game)
        facts = GameFacts(profile.sides, Variety.of(profile))
    else:
        try:
            facts = GameFacts(declared_sides(stored["teams"], agents), Variety(**stored["variety"]))
        except (InputError, LookupError, TypeError):
            raise InputError(
                f"{folder / DESCRIPTION_FILE} does not fit the agents of {game.spec.name}; "
                "restore the game or the file, or choose another --out"
            ) from None
    # A tournament that stored no facts began without regard to the game's own declaration.
    if teams_given or (stored and game.teams is not None):
        declared = teams_of(declared_sides(game.teams, agents), agents)
        require_same(folder, {"teams": teams_of(facts.sides, agents)}, {"teams": declared})
    return facts


def require_same_rules(folder: Path, earlier: dict[str, Any], game: Game) -> None:
    """Refuse to resume a tournament if the game's rules have changed since it began."""
    if not (rules := earlier["rules"]):
        return
    if change := changed_rules(rules, game) or _changed_game(read_log(folder), rules, game):
        raise InputError(
            f"the rules of {game.spec.name} have changed ({change}) since the games in {folder} "
            "were played; choose another --out, or restore the game to go on"
        )


def _changed_game(log: GameLog | None, rules: dict[str, Any], game: Game) -> str | None:
    """Replay stored games, which go deeper than random play, and describe one that differs."""
    if not log:
        return None
    with game.open(1) as games:
        replayer, deadline = Replayer(log, game, games), time.monotonic() + MAX_SECONDS
        for number in _varied_games(log):
            if how := replayer.difference(number):
                # Chance that the seed does not fix, or another CPU's floats, is no change of rules.
                repeats = all(replayer.difference(number) == how for _ in range(REPLAYS))
                exact = repeats and replays_exactly(rules, game)
                return f"in game {number}, {how}" if exact else None
            if time.monotonic() > deadline:
                break
    return None


def _varied_games(log: GameLog) -> list[int]:
    """Return the numbers of games to replay, with each seating and result once before any twice."""
    seen, repeats = Counter[tuple[float, ...]](), {}
    for number in (1 + np.random.default_rng(0).permutation(len(log))[:SAMPLED_GAMES]).tolist():
        if record := log.record(number):
            seen[kind := (*record.players, *record.returns)] += 1
            repeats[number] = seen[kind]
    return sorted(repeats, key=repeats.__getitem__)[:REPLAYED_GAMES]
