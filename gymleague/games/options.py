"""The options that, together with its name, say which game is played."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypedDict

from pydantic import ValidationError

from gymleague.errors import unknown
from gymleague.games.contract import Game
from gymleague.games.finder import Finder
from gymleague.settings import Settings, fixed
from gymleague.validation import input_error


class GameKeywords(TypedDict, total=False):
    """The fields of `GameOptions`, as the type of a public function's `**options`."""

    game_args: Mapping[str, Any] | None
    compiled: bool
    max_steps: int
    action_bins: int | None
    teams: str | Sequence[Sequence[str]] | None
    sensor: str | Callable[..., Any] | None


class SharedGameSettings(Settings):
    """The game options that are also settings, with the keys `game.*`."""

    max_steps: int = fixed(10_000, "The number of steps after which a game is truncated.", ge=1)
    action_bins: int | None = fixed(
        None, "The number of values that each continuous action is discretised into.", ge=2
    )
    teams: Any = fixed(
        None, "`together`, `apart` or lists of agents. If unset, the game's, or what play shows."
    )


class GameSettings(SharedGameSettings):
    """The `game` section of a config."""

    timeout: float = fixed(60.0, "The seconds after which a step counts as hung.", gt=0)


class GameOptions(SharedGameSettings):
    """How a named game is made. An invalid or unknown option raises `InputError`.

    `model_fields_set` names the options that were given, where None counts as not given.
    `completed(**defaults)` fills in the others.
    """

    game_args: dict[str, Any] = fixed({}, "The keyword arguments of the game's factory.")
    compiled: bool = fixed(True, "Whether a compiled twin may stand in for the game.")
    sensor: Any = fixed(None, "The user's sensor class or its `file.py:NAME`; it rules out a twin.")

    def __init__(self, **options: Any) -> None:
        _require_known(options, list(GameOptions.model_fields))
        try:
            super().__init__(**{key: value for key, value in options.items() if value is not None})
        except ValidationError as error:
            is_setting = error.errors()[0]["loc"][0] in SharedGameSettings.model_fields
            raise input_error(GameOptions, error, "game." * is_setting) from None

    @classmethod
    def of_call(cls, function: Callable[..., Any], options: Mapping[str, Any]) -> Self:
        """Check the `**options` of `function`, so that a typo is matched to its keywords too."""
        named = inspect.signature(function).parameters.keys() - {"self", "options"}
        _require_known(options, [*sorted(named), *cls.model_fields])
        return cls(**options)

    def find(self, game: Any, render: bool = False) -> Game:
        """Look up `game`, a name or a factory, and make it with these options."""
        return Finder(self, render).find(game)

    def with_settings(self, settings: SharedGameSettings) -> Self:
        """Return these options, with a config's `game` section for those that were not given."""
        return self.completed(**{k: getattr(settings, k) for k in SharedGameSettings.model_fields})

    @property
    def args_are_json(self) -> bool:
        """Whether the game's arguments are unchanged by a round trip through JSON."""
        return json.loads(json.dumps(self.game_args, default=repr, skipkeys=True)) == self.game_args

    @property
    def arg_reprs(self) -> dict[str, str]:
        """The `repr` of each of the game's arguments, sorted by name, to show and to compare."""
        return {key: repr(value) for key, value in sorted(self.game_args.items())}

    def to_json(self, *names: str) -> dict[str, Any]:
        """Return the named options as they are stored. Python objects are left out."""
        stored = dict(self) | {"sensor": absolute_reference(self.sensor)}
        stored["game_args"] = self.game_args if self.args_are_json else {}
        return {name: stored[name] for name in names}


def absolute_reference(given: Any) -> str | None:
    """Return a `file.py:NAME`, path or `RUN@SNAPSHOT` so that it holds in any working folder.

    Other text is returned unchanged, and a Python object gives None.
    """
    if not isinstance(given, str):
        return None
    file = Path(given.rpartition(":")[0]).expanduser()
    paths = filter(None, (given.rpartition("@")[0], given if Path(given).name != given else ""))
    on_disk = file.is_file() or any(Path(path).exists() for path in paths)
    return str(Path(given).expanduser().absolute()) if on_disk else given


def _require_known(options: Mapping[str, Any], known: list[str]) -> None:
    for name in options:
        if name not in known:
            raise unknown("keyword", name, known)
