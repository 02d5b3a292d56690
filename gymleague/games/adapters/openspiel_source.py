"""Finds an OpenSpiel game by its name and parameters."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from gymleague.errors import InputError, import_extra, unknown
from gymleague.games.adapters.base import AdaptedGame
from gymleague.games.adapters.factories import Factory
from gymleague.games.adapters.openspiel import OpenSpielAdapter, observer_of
from gymleague.games.spec import GameSpec, SensorFactory
from gymleague.games.words.spiel import declared_by_openspiel

PREFIX = "openspiel:"
_PYTHON_GAMES = "open_spiel.python.games"


@cache
def openspiel_ids() -> list[str]:
    """Return the ids of the games that have seats and a tensor, and load without arguments."""
    import_extra(_PYTHON_GAMES, "openspiel")
    listed = []
    for name, kind in _kinds().items():
        has_tensor = kind.provides_information_state_tensor or kind.provides_observation_tensor
        if kind.default_loadable and has_tensor:
            with suppress(InputError):  # A few say that they have a tensor, and have none.
                listed.append(OpenSpielSource(name, {}).adapt(1, None).spec.name)
    return sorted(listed)


@dataclass(frozen=True)
class OpenSpielSource:
    """All that a worker needs to load one OpenSpiel game."""

    short_name: str
    parameters: dict[str, Any]
    factory: Factory | None = None
    """The user's factory, if the game came from one and not from an `openspiel:` name."""
    python_games: tuple[tuple[Any, type], ...] = ()
    """The `GameType` and class of each game written in Python, which a worker must register."""

    @classmethod
    def of(cls, game: Any, factory: Factory) -> OpenSpielSource:
        """Return the source of a `pyspiel.Game` that `factory` made."""
        parameters = import_extra("pyspiel", "openspiel").game_parameters_from_string(str(game))
        return cls(parameters.pop("name"), parameters, factory)

    @classmethod
    def parse(cls, text: str, args: Mapping[str, Any]) -> OpenSpielSource:
        """Read `kuhn_poker` or `kuhn_poker(players=3)`; `args` add to the parameters."""
        pyspiel = import_extra("pyspiel", "openspiel")
        if text.count("(") != text.count(")"):
            raise InputError(f"{text!r} has an unmatched bracket; write it as name(key=value,...)")
        if (name := text.partition("(")[0]) not in _kinds() or "python_" in f"{text}{args}":
            import_extra(_PYTHON_GAMES, "openspiel")
        if name not in (kinds := _kinds()):
            raise unknown("game", PREFIX + name, [PREFIX + known for known in kinds])
        try:
            with _quietly():
                parameters = {**pyspiel.game_parameters_from_string(text), **args}
        except (pyspiel.SpielError, ValueError, IndexError):
            raise InputError(f"cannot read {text!r}; write it as name(key=value,...)") from None
        del parameters["name"]
        defaults = kinds[name].parameter_specification
        for key, value in parameters.items():
            if not defaults:
                raise InputError(f"{PREFIX}{name} takes no arguments; leave out {key!r}")
            if key not in defaults:
                raise unknown(f"argument of {PREFIX}{name}", key, defaults)
            wanted = type(defaults[key])
            if (wanted, type(value)) in ((float, int), (str, int), (str, float)):
                parameters[key] = wanted(value)
            elif wanted is dict and isinstance(value, str):
                parameters[key] = pyspiel.game_parameters_from_string(value)
            elif type(value) is not wanted:
                raise InputError(
                    f"{key} of {PREFIX}{name} must be of type {wanted.__name__}, not {value!r}"
                )
        return cls(name, parameters)

    def __call__(self, seed: int | None = None) -> Any:
        """Load the game. It and its inner games get `seed` if they take one and were given none."""
        pyspiel = import_extra("pyspiel", "openspiel")
        for kind, python_class in self.python_games:
            if kind.short_name not in pyspiel.registered_names():
                pyspiel.register_game(kind, python_class)
        given = {"name": self.short_name, **self.parameters}
        seeded = given if seed is None else _seeded(given, seed)
        if self.factory and seeded == given:
            return self.factory()
        return _load(seeded)

    def adapt(self, max_steps: int, sensor: SensorFactory | None) -> AdaptedGame:
        """Return it as a `Game`, or raise `InputError` if it has no seats or no tensor."""
        pyspiel = import_extra("pyspiel", "openspiel")
        name = PREFIX + pyspiel.game_parameters_to_string(
            {"name": self.short_name, **self.parameters}
        ).removesuffix("()")
        name = self.factory.name if self.factory else name
        try:
            with _quietly():
                game = self()
                game.new_initial_state()
                width = _tensor_size(game)
        except (pyspiel.SpielError, ValueError, IndexError) as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"cannot make {name}: {cause}; check its arguments") from None
        kind = game.get_type()
        if kind.dynamics == pyspiel.GameType.Dynamics.MEAN_FIELD:
            raise InputError(f"{name} is a mean-field game, which has no seats; choose another")
        if not width:
            raise InputError(f"{name} has no tensor for a network to read; choose another game")
        agents = [f"player_{seat}" for seat in range(game.num_players())]
        spec = GameSpec.build(
            name,
            agents,
            [spaces.Box(-np.inf, np.inf, (width,), np.float32)] * len(agents),
            [spaces.Discrete(game.num_distinct_actions())] * len(agents),
            sensor=sensor,
        )
        with _quietly():
            inner = [_load(part) for part in _games_in(self.parameters) if part["name"] in _kinds()]
        in_python = [part for part in (game, *inner) if hasattr(part, "make_py_observer")]
        source = replace(self, python_games=tuple((g.get_type(), type(g)) for g in in_python))
        adapted = AdaptedGame(spec, OpenSpielAdapter, source, agents, max_steps)
        shapes = [tuple(part.shape) for part in observer_of(game).dict.values()]
        adapted.declared = replace(declared_by_openspiel(game), observation_shapes=shapes)
        return adapted


def _kinds() -> dict[str, Any]:
    pyspiel = import_extra("pyspiel", "openspiel")
    return {kind.short_name: kind for kind in pyspiel.registered_games()}


def _load(given: dict[str, Any]) -> Any:
    parameters = {key: value for key, value in given.items() if key != "name"}
    return import_extra("pyspiel", "openspiel").load_game(given["name"], parameters)


def _games_in(parameters: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the name and parameters of each game inside a game such as `zerosum`."""
    for value in parameters.values():
        if isinstance(value, dict) and "name" in value:
            yield from (value, *_games_in(value))


def _seeded(given: dict[str, Any], seed: int) -> dict[str, Any]:
    inner = {key: _seeded(part, seed) for key, part in given.items() if isinstance(part, dict)}
    return dict.fromkeys(_seed_keys(given.get("name")), seed) | given | inner


@cache
def _seed_keys(name: str | None) -> list[str]:
    kind = _kinds().get(name or "")
    return [key for key in kind.parameter_specification if "seed" in key] if kind else []


def _tensor_size(game: Any) -> int:
    if game.get_type().provides_information_state_tensor:
        return game.information_state_tensor_size()
    return game.observation_tensor_size() if game.get_type().provides_observation_tensor else 0


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence standard error, where OpenSpiel's C++ prints each error as well as raising it."""
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
