"""Arguments that several commands share, and the JSON that they print."""

import json
import tomllib
from typing import Annotated, Any

import typer

from gymleague.errors import InputError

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
Seed = Annotated[int | None, typer.Option(min=0, help="Fixes all chance.")]
Json = Annotated[
    bool, typer.Option("--json", help="Print one JSON object; all else goes to standard error.")
]
Workers = Annotated[
    int | None, typer.Option(min=0, max=256, help="Processes that play; 0 plays in this one.")
]
Network = Annotated[
    str | None,
    typer.Option(metavar="FILE.py:CLASS", help="Your own torch module, in place of the built-in."),
]
SensorOption = Annotated[
    str | None,
    typer.Option("--sensor", metavar="FILE.py:CLASS", help="Your own sensor for observations."),
]


def parse_pairs(pairs: list[str] | None) -> dict[str, Any]:
    """Read `key=value` texts. A value is TOML (3, 0.5, true, [1,2]), None, or else plain text."""
    parsed = {}
    for pair in pairs or []:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise InputError(f"{pair!r} is not a setting; write it as key=value")
        parsed[key] = _parse_value(value)
    return parsed


def print_json(content: Any) -> None:
    """Print strict JSON: NaN and infinities become null."""
    print(json.dumps(json.loads(json.dumps(content), parse_constant=lambda _: None)))


def _parse_value(text: str) -> Any:
    words = {"true": True, "false": False, "none": None}
    if text.lower() in words:
        return words[text.lower()]
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
