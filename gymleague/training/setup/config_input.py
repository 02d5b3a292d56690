"""Reads a config from a TOML file and from `section.key` settings."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from gymleague.algorithms.contract import Algorithm
from gymleague.algorithms.registry import BUILT_IN, find_algorithm, name_of
from gymleague.errors import InputError, unknown
from gymleague.settings import Settings
from gymleague.training.setup.config import Config
from gymleague.validation import validated

MAX_FILE_BYTES = 2**20
ALGORITHM_KEY = "learner.algorithm"


class GivenConfig(NamedTuple):
    """The settings that a user gave, checked."""

    config: Config
    algorithm: Any
    """The algorithm as the user named it, or None if it is to be chosen for the game."""
    candidates: dict[type[Algorithm], Settings]
    """The algorithms that have all of the given settings, each with its own sections."""
    without_memory: bool = False
    """Whether `learner.memory` was given as 0, which suits an algorithm without that setting."""


def read_config(file: str | Path | None, settings: Mapping[str, Any] | None) -> GivenConfig:
    """Return the file's settings, overridden by `settings`, whose keys are dotted or nested."""
    values = dict(_flattened(_read_toml(Path(file)) if file else {}))
    values |= _flattened(settings or {})
    asked = values.pop(ALGORITHM_KEY, None)
    if isinstance(asked, str) and asked.lower() == "auto":
        asked = None
    without_memory = values.get("learner.memory") == 0
    if without_memory and str(asked).lower() in ("none", "dqn"):
        del values["learner.memory"]
    common = {key: values.pop(key) for key, _ in setting_fields(Config) if key in values}
    algorithms = list(map(find_algorithm, BUILT_IN if asked is None else [asked]))
    for key in values:
        having = [one for one in algorithms if key in dict(setting_fields(one.Config))]
        if not having:
            raise _misplaced(key, algorithms)
        algorithms = having
    candidates, refusals = {}, []
    for algorithm in algorithms:
        try:
            candidates[algorithm] = validated(algorithm.Config, _nested(values))
        except InputError as refusal:
            refusals.append(refusal)
    if not candidates:
        raise refusals[0]
    return GivenConfig(validated(Config, _nested(common)), asked, candidates, without_memory)


def setting_fields(model: type[BaseModel]) -> Iterator[tuple[str, Any]]:
    """Yield each setting's dotted name, with its pydantic field."""
    for section, table in model.model_fields.items():
        for name, field in table.default.__class__.model_fields.items():
            yield f"{section}.{name}", field


def _misplaced(key: str, algorithms: list[type[Algorithm]]) -> InputError:
    """Return the error for a setting that none of these algorithms has."""
    owners = [name for name in BUILT_IN if key in _keys([find_algorithm(name).Config])]
    if owners:
        return InputError(
            f"{key} is a setting of {owners[0]}, and does not apply to {name_of(algorithms[0])}; "
            f"leave it out, or use --algorithm {owners[0]} and its settings alone"
        )
    known = [ALGORITHM_KEY, *_keys([Config, *(algorithm.Config for algorithm in algorithms)])]
    by_last = [name for name in known if name.endswith("." + key.rpartition(".")[2])]
    return unknown("setting", key, by_last or known)


def _keys(models: Iterable[type[BaseModel]]) -> list[str]:
    return [key for model in models for key, _ in setting_fields(model)]


def _nested(values: Mapping[str, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for key, value in values.items():
        section, name = key.split(".")
        nothing = isinstance(value, str) and value.lower() == "none"  # TOML has no null.
        tree.setdefault(section, {})[name] = None if nothing else value
    return tree


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over 1 MB, too large for a config; check the path")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}; correct that line") from None


def _flattened(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key.lower()}.")
        else:
            yield prefix + key.lower(), value
