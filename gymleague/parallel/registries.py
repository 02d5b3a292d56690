"""Carries the Gymnasium and PettingZoo ids that the parent has registered into a worker."""

import importlib
import pickle
import sys
import warnings
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

from gymleague.errors import InputError
from gymleague.parallel.pickling import dumps

Registered = dict[tuple[str, str], dict[str, bytes]]
"""The pickled specs by id for each registry, which is keyed by its module and attribute."""

_REGISTRIES = [
    ("gymnasium", "registry"),
    ("pettingzoo", "aec_registry"),
    ("pettingzoo", "parallel_registry"),
]


def registered_ids() -> Registered:
    """Return the Gymnasium and PettingZoo specs that this process has registered."""
    return {
        (module, name): {
            key: _pickled(spec) for key, spec in getattr(sys.modules[module], name).items()
        }
        for module, name in _REGISTRIES
        if module in sys.modules
    }


def restore_ids(registered: Registered) -> None:
    """Register in a worker the specs that `registered_ids` found in the parent."""
    # The game's module may register its id once more when the worker imports it.
    warnings.filterwarnings("ignore", ".*Overriding environment")
    for (module, name), specs in registered.items():
        registry = getattr(importlib.import_module(module), name)
        registry.update({key: pickle.loads(spec) for key, spec in specs.items()})


def _pickled(spec: Any) -> bytes:
    """Pickle a spec so that its code is unpickled only on use, and unused ids import nothing."""
    creator = spec.entry_point
    if isinstance(creator, str) and creator.startswith("__main__:"):
        creator = getattr(sys.modules["__main__"], creator.partition(":")[2], creator)
    if getattr(spec, "vector_entry_point", None):
        spec = replace(spec, vector_entry_point=None)
    try:
        if callable(creator):
            stand_in = partial(_create, dumps(creator))
            if isinstance(metadata := getattr(creator, "metadata", None), dict):
                # From this `gym.make` learns that it must build "human" or "rgb_array_list" itself.
                vars(stand_in)["metadata"] = metadata
            spec = replace(spec, entry_point=stand_in)
        return dumps(spec)
    except Exception as error:  # Only a worker that makes this id needs to hear of it.
        refusal = partial(_refuse, spec.id, str(error))
        return dumps(replace(spec, entry_point=refusal, kwargs={}))


def _create(creator: bytes, /, **arguments: Any) -> Any:
    return pickle.loads(creator)(**arguments)


def _refuse(name: str, cause: str, /, **_: Any) -> NoReturn:
    raise InputError(f"{name} cannot be sent to a worker ({cause}); register it by 'module:name'")
