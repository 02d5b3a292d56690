"""Makes a game from any of the ways to name one. `GameOptions.find` is the way in."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import gymnasium

from gymleague.errors import InputError
from gymleague.games.adapters.drawing import with_pictures
from gymleague.games.adapters.factories import Factory, is_environment, is_openspiel
from gymleague.games.adapters.openspiel_source import PREFIX, OpenSpielSource
from gymleague.games.adapters.registries import canonical_id, missing_dependency, registered_factory
from gymleague.games.compiled.catalog import COMPILED, compiled_rules, twin_of
from gymleague.games.contract import Game
from gymleague.games.kit import Rules
from gymleague.games.plain.env import as_plain, env_maker
from gymleague.games.plain.survey import is_plain, surveyed
from gymleague.games.references import import_object, import_place

if TYPE_CHECKING:
    from gymleague.games.options import GameOptions


class Finder:
    """Chooses the adapter or the compiled twin for a game, and applies the options to it."""

    def __init__(self, options: GameOptions, render: bool) -> None:
        self.options, self.args, self.render = options, dict(options.game_args), render
        sensor = options.sensor
        self.sensor = import_object(sensor) if isinstance(sensor, str) else sensor
        self.compiled = options.compiled and sensor is None

    def find(self, game: Any) -> Game:
        """Return the game for a name, a factory, compiled rules, or a game already found."""
        if isinstance(game, str):
            found = self._by_name(game.strip())
        else:
            found = self._by_object(game, getattr(game, "__name__", type(game).__name__))
        if self.options.teams is not None:
            found = copy.copy(found)
            found.teams = self.options.teams
        return found

    def _by_name(self, text: str) -> Game:
        if text in COMPILED:
            return self._by_rules(compiled_rules(text, self.args))
        if text.startswith(PREFIX):
            return self._by_openspiel(text.removeprefix(PREFIX))
        if text.endswith(".py"):
            raise InputError(
                f"say which function or class of {text} makes the game, as in {text}:env"
            )
        place, _, name = text.rpartition(":")
        if not place:
            if ":" in (found := canonical_id(text)):
                return self._by_object(import_object(found), text)
            return self._by_id(found)
        module = import_place(place)
        # As in Gymnasium, `module:Id` imports the module for the ids that it registers.
        is_id = "/" in name or "-" in name or name in gymnasium.registry
        if is_id and not hasattr(module, name):
            return self._by_id(canonical_id(name), shown_as=text)
        return self._by_object(import_object(text), text)

    def _by_object(self, game: Any, name: str) -> Game:
        if isinstance(game, Game | Rules):
            if self.args:
                raise InputError(f"{name} takes no arguments; leave out {next(iter(self.args))!r}")
            return game if isinstance(game, Game) else self._by_rules(game)
        if not callable(game) and is_plain(game) and not is_environment(game):
            return self._by_factory(Factory(name, lambda: game, self.args))
        if not callable(game):
            raise InputError(
                f"a game is a name or a function that makes an environment, not a "
                f"{type(game).__name__}; give the function, as in `lambda: MyGame()`"
            )
        return self._by_factory(Factory(name, game, self.args))

    def _by_id(self, game_id: str, shown_as: str | None = None) -> Game:
        def original() -> Game:
            try:
                function = registered_factory(game_id)
                return self._by_factory(Factory(shown_as or game_id, function, self.args))
            except (ImportError, gymnasium.error.DependencyNotInstalled) as error:
                raise missing_dependency(game_id, error) from None

        return self._twin_or(original, game_id, self.args)

    def _by_openspiel(self, text: str) -> Game:
        if self.compiled and (rules := twin_of(PREFIX + text, self.args)):
            return self._twin(rules, PREFIX + text)  # Needs no OpenSpiel installed.
        source = OpenSpielSource.parse(text, self.args)
        return self._twin_or(
            lambda: source.adapt(self.options.max_steps, self.sensor),
            PREFIX + source.short_name,
            source.parameters,
        )

    def _twin_or(self, original: Callable[[], Game], name: str, args: Mapping[str, Any]) -> Game:
        rules = twin_of(name, args)
        if rules is None:
            return original()
        return self._twin(rules, name) if self.compiled else _with_rules(original(), rules)

    def _twin(self, rules: Rules, name: str) -> Game:
        game = self._by_rules(rules)
        game.spec = replace(game.spec, name=name)
        return game

    def _by_rules(self, rules: Rules) -> Game:
        if not self.compiled:
            return _with_rules(self._by_factory(Factory(rules.name, rules.env, {})), rules)
        from gymleague.games.kit.batch import CompiledGame  # Imports numba.

        return CompiledGame(rules, self.options.max_steps)

    def _by_factory(self, factory: Factory) -> Game:
        sample, max_steps = factory.sample(), self.options.max_steps
        if isinstance(sample, Rules):
            return self._by_rules(sample)
        if is_openspiel(sample):
            return OpenSpielSource.of(sample, factory).adapt(max_steps, self.sensor)
        if codec := None if is_environment(sample) else surveyed(sample):
            factory = Factory(factory.name, env_maker(codec), {})
            sample = factory()
        factory, sample = with_pictures(factory, sample)
        declared = getattr(sample, "metadata", {}).get("teams")
        teams = self.options.teams or declared
        together = teams == "together" or (isinstance(teams, list | tuple) and len(teams) == 1)
        bins = self.options.action_bins
        game = factory.adapt(sample, max_steps, bins, self.sensor, self.render, together)
        game.teams = declared
        return as_plain(game, codec) if codec else game


def _with_rules(game: Game, rules: Rules) -> Game:
    game.rules = rules
    game.spec = replace(game.spec, symmetric=rules.symmetric)
    return game
