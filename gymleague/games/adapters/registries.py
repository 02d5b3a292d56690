"""The games that PettingZoo and Gymnasium know by id."""

import importlib
import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import gymnasium
import pettingzoo
from gymnasium.envs.registration import load_env_creator

from gymleague.errors import InputError, unknown
from gymleague.games.adapters.packages import module_named, register_ids_like
from gymleague.games.compiled.catalog import COMPILED

_ID = re.compile(r"(?:(?P<space>.*)[./])?(?P<name>.*?)(?:[-_]v(?P<version>\d+))?", re.DOTALL)


def pettingzoo_ids() -> list[str]:
    """Return every PettingZoo id, with the particle games if they are installed."""
    if find_spec("mpe2"):
        importlib.import_module("mpe2")
    return sorted({*pettingzoo.aec_registry, *pettingzoo.parallel_registry})


def gymnasium_ids() -> list[str]:
    """Return every registered Gymnasium id."""
    return sorted(gymnasium.registry)


def canonical_id(text: str) -> str:
    """Return the registered id for `text`, which may have `_v3`, no namespace or no version.

    For a game in a package that registers none, return `module:factory`.
    """
    loaded = [*pettingzoo.aec_registry, *pettingzoo.parallel_registry, *gymnasium.registry]
    if text in loaded:
        return text
    space, name, version = _parts(text)
    # Packages are slow to import, so they are asked last.
    for ids in (lambda: loaded, pettingzoo_ids, partial(_ids_once_imported, text)):
        versions = {
            known: _parts(known)[2]
            for known in sorted(ids(), key=lambda known: known.count("/"))
            if _parts(known)[1] == name and ("/" not in text or _parts(known)[0] == space)
        }
        if exact := [known for known in versions if versions[known] == version]:
            return exact[0]
        if versions:
            latest = max(versions, key=versions.__getitem__)
            if version < 0:
                return latest
            # PettingZoo ships one version of a game, and people know it by earlier ones.
            if version < versions[latest] and latest not in gymnasium.registry:
                warnings.warn(f"{text} has been replaced; playing {latest}", stacklevel=1)
                return latest
    if module := module_named(text):
        parallel = hasattr(importlib.import_module(module), "parallel_env")
        return f"{module}:{'parallel_env' if parallel else 'env'}"
    ids_now = pettingzoo_ids()
    spellings = [known.rpartition("/")[2].replace("-v", "_v") for known in ids_now]
    raise unknown("game", text, [*COMPILED, *spellings, *ids_now, *gymnasium_ids()])


def registered_factory(game_id: str) -> Callable[..., Any]:
    """Return a function that makes the game in any process, registered there or not."""
    if game_id in gymnasium.registry:
        spec = gymnasium.registry[game_id]
        spec = replace(spec, order_enforce=False, disable_env_checker=True)
        return partial(gymnasium.make, _with_creator(spec))
    spec = pettingzoo.parallel_registry.get(game_id) or pettingzoo.aec_registry[game_id]
    return _with_creator(spec).make


def missing_dependency(game_id: str, error: Exception) -> InputError:
    """Return the error to raise for a registered game that needs a package which is missing."""
    cause = " ".join(str(error).split()).rstrip(".")
    return InputError(f"{game_id} needs a package that is not installed ({cause}); install it")


def _ids_once_imported(text: str) -> list[str]:
    register_ids_like(text)
    return [*pettingzoo_ids(), *gymnasium.registry]


def _with_creator(spec: Any) -> Any:
    """Return the spec with its entry point imported, so that one in `__main__` pickles by value."""
    if isinstance(spec.entry_point, str):
        return replace(spec, entry_point=load_env_creator(spec.entry_point))
    return spec


def _parts(text: str) -> tuple[str | None, str, int]:
    match = _ID.fullmatch(text)
    assert match is not None
    return match["space"], match["name"], int(match["version"] or -1)
