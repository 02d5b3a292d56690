"""Arguments that several commands share, and the JSON that they print."""

import json
import os
import re
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from typing import Annotated, Any, TextIO

import typer

from gymleague.errors import InputError, unknown

GameArgument = Annotated[
    str,
    typer.Argument(
        metavar="GAME",
        help="A PettingZoo or Gymnasium id, openspiel:NAME, or file.py:factory. "
        "See `gymleague games`.",
    ),
]
GameArgs = Annotated[
    list[str] | None,
    typer.Option("--game-arg", metavar="KEY=VALUE", help="An argument for the game; repeatable."),
]
NoCompiled = Annotated[
    bool, typer.Option("--no-compiled", help="Play the original game, not its compiled twin.")
]
Seed = Annotated[int | None, typer.Option(min=0, help="The seed for all random choices.")]
Json = Annotated[
    bool, typer.Option("--json", help="Print one JSON object; all else goes to standard error.")
]
Workers = Annotated[
    int | None,
    typer.Option(min=0, max=256, help="The number of processes that play; 0 plays in this one."),
]
Ray = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS|local", help="Play on a Ray cluster; --workers then counts its actors."
    ),
]
Network = Annotated[
    str | None,
    typer.Option(
        metavar="FILE.py:CLASS", help="Your own torch module, in place of the built-in one."
    ),
]
Networks = Annotated[
    list[str] | None,
    typer.Option("--network", metavar="FILE.py:CLASS", help="A player's own module; repeatable."),
]
SensorOption = Annotated[
    str | None,
    typer.Option("--sensor", metavar="FILE.py:CLASS", help="Your own encoder of observations."),
]
OneAlgorithm = Annotated[
    str | None,
    typer.Option(metavar="FILE.py:NAME", help="Your own algorithm, if it trained the player."),
]
OwnAlgorithm = Annotated[
    list[str] | None,
    typer.Option(
        "--algorithm", metavar="FILE.py:NAME", help="Your own algorithm of a player; repeatable."
    ),
]
Time = Annotated[
    str | None, typer.Option(metavar="90s|10m|2h", help="The time budget, evaluation included.")
]
Moves = Annotated[int | None, typer.Option(help="The budget of moves, counted over all seats.")]
GameSettings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="game.max_steps=N, game.action_bins=N or game.teams=together|apart|[[a,b],[c,d]].",
    ),
]

_json_output: ContextVar[TextIO] = ContextVar("json_output")


def parse_pairs(pairs: list[str] | None) -> dict[str, Any]:
    """Read `key=value` texts. A value is TOML (3, 0.5, true, [1,2]), None, or else plain text."""
    parsed = {}
    for pair in pairs or []:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise InputError(f"{pair!r} is not a setting; write it as key=value")
        parsed[key] = _parse_value(value)
    return parsed


def game_keywords(
    game_args: list[str] | None,
    settings: list[str] | None = None,
    no_compiled: bool = False,
    sensor: str | None = None,
    also: tuple[str, ...] = (),
) -> dict[str, Any]:
    """Return the `GameKeywords` for a command's flags. Those that were not given are left out."""
    from gymleague.games.options import GameSettings, SharedGameSettings
    from gymleague.validation import validated

    known = [*(f"game.{name}" for name in SharedGameSettings.model_fields), *also]
    values = {}
    for key, value in parse_pairs(settings).items():
        if key not in known:
            raise unknown("setting", key, known)
        values[key.removeprefix("game.")] = value
    given = validated(GameSettings, values, "game.").model_dump(exclude_unset=True)
    flags = {"game_args": parse_pairs(game_args), "sensor": sensor}
    given |= {name: value for name, value in flags.items() if value}
    return given | ({"compiled": False} if no_compiled else {})


def print_json(content: Any) -> None:
    """Print strict JSON: NaN and infinities become null."""
    strict = json.loads(json.dumps(content), parse_constant=lambda _: None)
    print(json.dumps(strict), file=_json_output.get(sys.stdout))


@contextmanager
def only_json_on_stdout() -> Iterator[None]:
    """Send all output but `print_json`'s to standard error, even a game's or a worker's."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w") as stdout, redirect_stdout(sys.stderr):
        os.dup2(2, 1)
        token = _json_output.set(stdout)
        try:
            yield
        finally:
            _json_output.reset(token)
            os.dup2(stdout.fileno(), 1)


def _parse_value(text: str) -> Any:
    words = {"true": True, "false": False, "none": None}
    if text.lower() in words:
        return words[text.lower()]
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        # A shell takes the quotes from ["a.py","b.py"]. Commas within brackets belong to an item.
        if not (items := re.fullmatch(r"\[([^][]+)]", text)):
            return text
        parts = filter(None, map(str.strip, re.split(r",(?![^(]*\))", items[1])))
        return [_parse_value(part) for part in parts]
