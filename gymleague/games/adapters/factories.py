"""Turns a function that makes environments into a game, by looking at one that it made."""

from __future__ import annotations

import inspect
import sys
import warnings
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import gymnasium
from gymnasium.vector import VectorEnv
from pettingzoo import AECEnv, ParallelEnv

from gymleague.errors import GameError, InputError, unknown
from gymleague.games.adapters.base import AdaptedGame, Adapter
from gymleague.games.adapters.gymnasium import GymnasiumAdapter
from gymleague.games.adapters.neighbours import modernised
from gymleague.games.adapters.pettingzoo import AECAdapter, ParallelAdapter, TurnsAdapter
from gymleague.games.adapters.players import Players, PlayersAdapter, player_keys
from gymleague.games.adapters.shared_step import SharedStep, TurnOrder, turn_order
from gymleague.games.adapters.unwrapping import bare, turns_within
from gymleague.games.adapters.vector import Lane, VectorAdapter, Vectors
from gymleague.games.kit import Rules
from gymleague.games.plain.survey import is_plain
from gymleague.games.spec import GameSpec, SensorFactory
from gymleague.games.words.environments import declared_by
from gymleague.observation.sensors import SENTENCE_FLAGS, SentenceSensor, leaves_of

_ADAPTERS: dict[type, type[Adapter]] = {
    Players: PlayersAdapter,
    AECEnv: AECAdapter,
    ParallelEnv: ParallelAdapter,
    gymnasium.Env: GymnasiumAdapter,
}


@dataclass(frozen=True)
class Factory:
    """A function that makes an environment, with its arguments. It can be sent to a worker."""

    name: str
    function: Callable[..., Any]
    args: Mapping[str, Any]
    players: tuple[Any, ...] = ()
    """The key or index of each player, for a Gymnasium environment that has several."""
    order: TurnOrder | None = None
    """Who moves, for a Gymnasium environment whose players take turns in one `step`."""
    vectors: Vectors | None = None
    """The maker of any size of vector, for a function that returns a Gymnasium `VectorEnv`."""

    def __call__(self) -> Any:
        if self.vectors:
            return Lane(self.vectors)
        size = _parameters(self.function).get("num_envs")
        sized = {"num_envs": 1} if size and size.default is size.empty else {}
        made = modernised(self.function(**{**sized, **self.args}))
        if isinstance(made, VectorEnv):
            with closing(made):
                return Lane(Vectors.like(made, self.function, self.args))
        if self.order:
            return SharedStep(made, self.order)
        return Players(made, self.players) if self.players else bare(made)

    def sample(self) -> Any:
        """Make one environment, OpenSpiel game or rules. Bad arguments raise `InputError`."""
        parameters = _parameters(self.function)
        for key, parameter in parameters.items():
            if parameter.default is parameter.empty and key not in (*self.args, "num_envs"):
                raise InputError(f"{self.name} needs {key!r}; add --game-arg {key}=VALUE")
        if not _takes_any(self.function):
            self._require_known(list(parameters))
        try:
            return self._first()
        except (InputError, ImportError):
            raise
        except Exception as error:
            if not self.args or (plain := self._without_arguments()) is None:
                raise
            if "unexpected keyword" in str(error):
                inner = _parameters(type(getattr(plain, "unwrapped", plain)))
                self._require_known([*parameters, *inner])
            given = ", ".join(f"{key}={value!r}" for key, value in self.args.items())
            cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
            raise InputError(
                f"{self.name} does not work with {given} ({cause}); check --game-arg"
            ) from error

    def adapt(
        self,
        env: Any,
        max_steps: int,
        action_bins: int | None,
        sensor: SensorFactory | None,
        render: bool,
        together: bool = False,
    ) -> AdaptedGame:
        """Return the game that this factory makes, with the spaces of `env`, and close `env`."""
        adapter = next(found for kind, found in _ADAPTERS.items() if isinstance(env, kind))
        if turns_within(env) is not None:
            adapter = TurnsAdapter
        try:
            agents, *spaces = self._seats(env)
            declared = declared_by(env, agents)
            make = self.rendering(env) if render else self
            if isinstance(env, Players):
                make = replace(make, players=env.keys)
            if isinstance(env, Lane) and make is self:
                make = replace(make, vectors=env.vectors)
            if isinstance(env, SharedStep):
                make = replace(make, order=replace(env.order, together=together))
        finally:
            env.close()
        try:
            spec = GameSpec.build(
                self.name, agents, *spaces, action_bins=action_bins, sensor=sensor
            )
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        _warn_of_sentences(spec)
        game = AdaptedGame(spec, adapter, make, agents, max_steps)
        game.declared = declared
        if isinstance(env, Lane):
            game.bulk = AdaptedGame(spec, VectorAdapter, env.vectors, agents, max_steps)
            game.bulk.replayable = False
        return game

    def rendering(self, env: Any) -> Factory:
        """Return this factory with a render mode that gives a picture or text, if it offers one."""
        offered = getattr(env, "metadata", {}).get("render_modes", ())
        modes = [mode for mode in ("rgb_array", "ansi", "text") if mode in offered]
        if modes and ("render_mode" in _parameters(self.function) or _takes_any(self.function)):
            return replace(self, args={**self.args, "render_mode": modes[0]})
        return self

    def _first(self) -> Any:
        made = self()
        if isinstance(made, Rules) or is_openspiel(made):
            return made
        if not is_environment(made):
            if is_plain(made):
                return made
            raise InputError(
                f"{self.name} returned {type(made).__name__}; return a pettingzoo.AECEnv, a "
                "pettingzoo.ParallelEnv, a gymnasium.Env, a pyspiel.Game, plain rules or Rules"
            )
        if "seed" not in _parameters(made.reset) and not _takes_any(made.reset):
            raise GameError(f"{self.name}: reset takes no seed; define reset(seed, options)")
        started = made.reset(seed=0)
        if isinstance(made, AECEnv | Lane):
            return made
        if not (isinstance(started, tuple) and len(started) == 2 and _is_info(started[1])):
            raise GameError(f"{self.name}: reset gave no info; return (observation, info) from it")
        if isinstance(made, gymnasium.Env) and (keys := player_keys(made, *started)):
            return Players(made, keys)
        if isinstance(made, gymnasium.Env) and (order := turn_order(made, started)):
            return SharedStep(made, order)
        return made

    def _without_arguments(self) -> Any:
        """Return a sample made with no arguments, or None if the game fails even so."""
        try:
            return replace(self, args={})._first()
        except Exception:  # The caller raises the first failure, which says more.
            return None

    def _require_known(self, known: list[str]) -> None:
        for key in self.args:
            if not known:
                raise InputError(f"{self.name} takes no arguments; leave out {key!r}")
            if key not in known:
                raise unknown(f"argument of {self.name}", key, known)

    def _seats(self, env: Any) -> tuple[list[Any], list[Any], list[Any]]:
        if isinstance(env, gymnasium.Env):
            agents = ["agent"]
            obs_spaces = [getattr(env, "observation_space", None)]
            act_spaces = [getattr(env, "action_space", None)]
        else:
            agents = list(getattr(env, "possible_agents", ()))
            if not 0 < len(agents) == len(set(agents)):
                raise GameError(
                    f"{self.name}: set possible_agents to every agent's name, once each"
                )
            obs_spaces = list(map(env.observation_space, agents))
            act_spaces = list(map(env.action_space, agents))
        if not all(isinstance(space, gymnasium.Space) for space in obs_spaces + act_spaces):
            raise GameError(
                f"{self.name}: a space is missing; give observation_space and action_space "
                "from gymnasium.spaces"
            )
        return agents, obs_spaces, act_spaces


def is_environment(made: Any) -> bool:
    """Return whether `made` is a PettingZoo or Gymnasium environment."""
    return issubclass(type(made), tuple(_ADAPTERS))


def is_openspiel(made: Any) -> bool:
    """Return whether `made` is a `pyspiel.Game`, without importing OpenSpiel."""
    return "pyspiel" in sys.modules and isinstance(made, sys.modules["pyspiel"].Game)


def _is_info(given: Any) -> bool:
    """Return whether `given` is an info dict, or a list of them with one for each player."""
    each = given if isinstance(given, list) and given else [given]
    return all(isinstance(info, dict) for info in each)


def _warn_of_sentences(spec: GameSpec) -> None:
    leaves = (leaf for group in spec.groups for leaf in leaves_of(group.sensor))
    for keys in {keys: None for keys, sensor in leaves if isinstance(sensor, SentenceSensor)}:
        part = "".join(f"[{key!r}]" for key in keys)
        warnings.warn(
            f"{spec.name}: observation{part} is a sentence, which is read as {SENTENCE_FLAGS} "
            "flags for the words and pairs of words in it; --sensor can read it otherwise",
            stacklevel=1,
        )


def _parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    found = inspect.signature(function).parameters
    return {key: p for key, p in found.items() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}


def _takes_any(function: Callable[..., Any]) -> bool:
    return any(p.kind is p.VAR_KEYWORD for p in inspect.signature(function).parameters.values())
