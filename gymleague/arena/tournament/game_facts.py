"""How a tournament reads its game. It is settled at the start, and holds for every later call."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gymleague.arena.openings import Variety
from gymleague.arena.tournament.folder import DESCRIPTION_FILE, require_same
from gymleague.errors import InputError
from gymleague.games.contract import Game
from gymleague.games.inspection.fingerprint import changed_rules
from gymleague.games.inspection.profile import brief_profile, profile_game
from gymleague.games.teams import Sides, declared_sides, teams_of


@dataclass(frozen=True)
class GameFacts:
    """All that a tournament's plan takes from the game's profile."""

    sides: Sides
    variety: Variety

    def to_json(self, game: Game) -> dict[str, Any]:
        """The form in which it is stored."""
        return {"teams": teams_of(self.sides, game.spec.agents), "variety": asdict(self.variety)}


def read_game(
    game: Game, folder: Path | None, earlier: dict[str, Any] | None, teams_given: bool
) -> GameFacts:
    """The reading of the `earlier` description in `folder`, or else a new one."""
    if folder is None or earlier is None:
        profile = profile_game(game)
        return GameFacts(profile.sides, Variety.of(profile))
    agents, stored = game.spec.agents, earlier["reading"]
    if stored is None:
        profile = brief_profile(game)
        reading = GameFacts(profile.sides, Variety.of(profile))
    else:
        try:
            reading = GameFacts(
                declared_sides(stored["teams"], agents), Variety(**stored["variety"])
            )
        except (InputError, LookupError, TypeError):
            raise InputError(
                f"{folder / DESCRIPTION_FILE} does not fit the agents of {game.spec.name}; "
                "restore the game or the file, or choose another --out"
            ) from None
    # A tournament that stored no reading began without regard to the game's own declaration.
    if teams_given or (stored and game.teams is not None):
        declared = teams_of(declared_sides(game.teams, agents), agents)
        require_same(folder, {"teams": teams_of(reading.sides, agents)}, {"teams": declared})
    return reading


def require_same_rules(folder: Path, earlier: dict[str, Any], game: Game) -> None:
    """Refuse to add to, or to report, results of other rules than the game now has."""
    if earlier["rules"] and (change := changed_rules(earlier["rules"], game)):
        raise InputError(
            f"the rules of {game.spec.name} have changed ({change}) since the games in {folder} "
            "were played; choose another --out, or restore the game to go on"
        )
