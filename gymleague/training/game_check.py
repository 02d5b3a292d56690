"""`gymleague.check`: describe a game from random play, and find its faults."""

import sys
import warnings
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Unpack

from gymleague.errors import GameError, InputError
from gymleague.games.board.api import find_layout
from gymleague.games.board.declaration import DeclaredBoard
from gymleague.games.contract import Game
from gymleague.games.exits import exits_as_errors
from gymleague.games.inspection import worker_trial
from gymleague.games.inspection.conformance import check_game, describe_failure
from gymleague.games.inspection.profile import BLANK_PICTURES, DECLARE_TEAMS, Profile, profile_game
from gymleague.games.inspection.traits import Traits
from gymleague.games.options import GameKeywords, GameOptions
from gymleague.games.plain.survey import rare_faults
from gymleague.games.spec import GameSpec, SeatGroup
from gymleague.games.teams import declared_sides, teams_of
from gymleague.players.user_code import Code, resolve

PROFILE_SECONDS = 12.0
RARE_SECONDS = 4.0
"""The time for finding the pieces and moves of plain rules that random play seldom reaches."""
BLIND_SHARE = 0.1
"""The share of unexplained masks that is a fault. Rules such as Go's ko stay far below it."""


@dataclass(frozen=True)
class GameCheck:
    """The result of `check`. A field is None if the check did not get to see it."""

    game: str
    faults: list[str]
    """One sentence for each fault: what is wrong, then the fix. Empty if the game passed."""
    not_seen: list[str] = field(default_factory=list)
    """The properties that the game was too slow or too long to show."""
    compiled: bool | None = None
    seats: list[str] | None = None
    """The names of the agents; None if the game could not be made."""
    groups: list[dict[str, Any]] = field(default_factory=list)
    """The spaces and sizes of each group of seats that share their spaces."""
    mask: str | None = None
    """Where the action mask is: "observation", "info", or None if there is no mask."""
    teams: list[list[str]] | None = None
    """The agents of each side; None if random play does not show them."""
    teams_basis: str | None = None
    """What `teams` rests on: "declared", a guess from "rewards", "names" or "turns", or "nothing".
    It is None, like every later field, if the game could not be played."""
    turn_based: bool | None = None
    chance: bool | None = None
    """Whether the same actions can lead to different games."""
    zero_sum: bool | None = None
    """Whether the returns of the sides have a constant sum."""
    rewarded: bool | None = None
    """Whether random play earned any reward."""
    dense_rewards: bool | None = None
    """Whether rewards come before the end of a game."""
    mean_steps: float | None = None
    min_steps: int | None = None
    longest_seen: int | None = None
    """The number of steps in the longest random game, whether or not it ended."""
    moves_per_second: float | None = None
    perfect_information: bool | None = None
    """Whether rivals take turns and hide nothing."""
    board: dict[str, Any] | None = None
    """The board's `size`, its `symmetries` and a `description`; None if no board was found."""
    pieces: list[str] | None = None
    """The pieces of plain rules, each with its owner if it has one."""
    guessed: list[str] = field(default_factory=list)
    """The facts above that the game could have declared, and that random play had to show."""

    def to_json(self) -> dict[str, Any]:
        """Return what `--json` prints, which omits the fields that a fault kept out of reach."""
        content = asdict(self)
        if self.teams_basis is not None:
            return content
        keys = list(content)
        reached = keys.index("not_seen" if self.seats is None else "teams")
        return {key: content[key] for key in keys[:reached]}


def check(game: Any, *, algorithm: Code = None, **options: Unpack[GameKeywords]) -> GameCheck:
    """Play a game at random, and return what kind of game it is and each fault with its fix.

    `game` is a GAME string or a factory, and the `options` are those of `tournament` for its game.
    An exception in the game is returned among the `faults`; a wrong call raises `InputError`.
    If the game has no faults, your own `algorithm` is then tried on it, as by `check_algorithm`.
    """
    name = game if isinstance(game, str) else getattr(game, "__name__", type(game).__name__)
    game_options = GameOptions.of_call(check, options)
    resolve(options.get("sensor"))  # An error in the sensor's file is no fault of the game.
    try:
        with exits_as_errors(name):
            found = game_options.find(game)
    except InputError:
        raise
    except Exception as error:
        fix = "fix that line, so that the factory returns an environment that can be reset"
        return GameCheck(name, [describe_failure(error, "making the game", fix)])
    if found.teams is not None:
        declared_sides(found.teams, found.spec.agents)  # Refused before any time is spent.
    result = _examine(found, name)
    if algorithm and not result.faults:
        return replace(result, faults=_algorithm_faults(algorithm, found))
    return result


def _examine(game: Game, name: str) -> GameCheck:
    spec, report = game.spec, check_game(game)
    result = GameCheck(
        spec.name,
        report.faults,
        report.not_seen,
        compiled=game.compiled,
        seats=list(spec.agents),
        groups=[_describe_group(spec, group) for group in spec.groups],
        mask=report.mask,
    )
    if not report.playable:
        return result
    try:
        with exits_as_errors(name), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* was truncated after")
            if report.sendable:
                result.faults.extend(worker_trial.worker_faults(game))
            if game.plain:
                result.faults.extend(rare_faults(game.plain, RARE_SECONDS))
            profile = profile_game(game, PROFILE_SECONDS, ask=False)
            result = _with_board(result, game, profile)
    except Exception as error:
        result.faults.append(describe_failure(error, "a reset or a legal action"))
        return result
    if profile.unexplained_masks >= BLIND_SHARE:
        result.faults.append(
            f"on {profile.unexplained_masks:.0%} of moves, an observation that the seat had seen "
            "before came with other legal actions, so it leaves out part of the position and a "
            "network would learn blind; put what decides the legal actions in the observation"
        )
    if profile.blank:
        result.faults.append(BLANK_PICTURES)
    if profile.basis == "nothing":
        result.not_seen.append(f"who plays with whom, which other commands need; {DECLARE_TEAMS}")
    if not profile.ended:
        result.not_seen.append("the end of a game, and so its length and what it pays there")
    if not profile.chance_known:
        result.not_seen.append("whether the game has chance")
    return _with_profile(result, spec, profile)


def _with_board(result: GameCheck, game: Game, profile: Profile) -> GameCheck:
    perfect = Traits.of(game, profile).perfect_information
    guessed = ["perfect_information"] * (
        profile.turn_based and game.declared.perfect_information is None
    )
    result = replace(result, perfect_information=perfect, guessed=guessed)
    if (codec := game.plain) and codec.pieces:
        owners = ["" if seat is None else f" ({codec.players[seat]})" for seat in codec.owners]
        result = replace(result, pieces=list(map(str.__add__, codec.pieces, owners)))
        guessed += [name for name in ("pieces", "owner") if not hasattr(codec.rules, name)]
    try:
        layout = find_layout(game, profile, PROFILE_SECONDS)
    except InputError as error:
        return replace(result, faults=[*result.faults, str(error)])
    if layout is None:
        return result
    guessed += [
        f"board {key}" for key in DeclaredBoard._fields if key not in (game.declared.board or ())
    ]
    board = {
        "size": list(layout.grid),
        "symmetries": layout.symmetries,
        "description": layout.describe(),
    }
    return replace(result, board=board)


def _describe_group(spec: GameSpec, group: SeatGroup) -> dict[str, Any]:
    return {
        "seats": [spec.agents[seat] for seat in group.seats],
        "observation_space": " ".join(str(group.observation_space).split()),
        "action_space": " ".join(str(group.action_space).split()),
        "values": group.width,
        "actions": group.actions.count,
        "image": group.image,
        "grids": [[grid.height, grid.width] for grid in group.grids],
    }


def _with_profile(result: GameCheck, spec: GameSpec, profile: Profile) -> GameCheck:
    ended, rewarded = profile.ended, profile.return_scale(1.0) > 0
    return replace(
        result,
        teams=None if profile.basis == "nothing" else teams_of(profile.sides, spec.agents),
        teams_basis=profile.basis,
        turn_based=profile.turn_based,
        chance=profile.chance if profile.chance_known else None,
        zero_sum=profile.zero_sum if (ended and rewarded) or len(profile.sides) == 1 else None,
        rewarded=rewarded if ended or rewarded else None,
        dense_rewards=profile.dense_rewards if ended or profile.dense_rewards else None,
        mean_steps=profile.mean_steps if ended else None,
        min_steps=profile.min_steps if ended else None,
        longest_seen=max(len(episode.acting) for episode in profile.episodes),
        moves_per_second=1 / profile.seconds_per_move,
    )


def _algorithm_faults(algorithm: Code, game: Game) -> list[str]:
    from gymleague.training.conformance import check_algorithm  # Only this step needs torch.

    name = getattr(algorithm, "__name__", algorithm)
    print(f"Trying {name} in three short runs", file=sys.stderr)
    try:
        check_algorithm(algorithm, game)
    except GameError as error:
        return str(error).splitlines()
    return []
