"""Pickles the objects and code that are sent to a worker."""

import importlib
import io
import marshal
import pickle
import sys
from functools import _lru_cache_wrapper, lru_cache, reduce
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from gymleague.parallel.sources import Source, offer_sources, sources_of


class _Pickler(cloudpickle.Pickler):
    """A pickler that records the modules it meets. With `by_name` it omits importable code."""

    def __init__(self, by_name: bool = False) -> None:
        self.file, self.by_name = io.BytesIO(), by_name
        self.modules: set[str] = set()
        super().__init__(self.file)

    def reducer_override(self, value: Any) -> Any:
        # cloudpickle drops the name of the file, without which a traceback shows no source.
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            if self.by_name and value.__name__ in sys.modules.keys() - {"__main__"}:
                return importlib.import_module, (value.__name__,)
        elif isinstance(value, type | FunctionType | _lru_cache_wrapper):
            self.modules.add(value.__module__ or "")
            if self.by_name and _importable(value):
                return NotImplemented
            if isinstance(value, _lru_cache_wrapper) and not _sent_by_name(value):
                return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def dumps(value: Any) -> bytes:
    """Pickle a value as cloudpickle does, for a process that runs the same Python version."""
    (pickler := _Pickler()).dump(value)
    return pickler.file.getvalue()


def dumps_with_sources(value: Any) -> bytes:
    """Pickle a value along with the source of the user's modules that it may import."""
    try:
        (pickler := _Pickler()).dump(value)
    except (pickle.PicklingError, TypeError):
        # A module's globals may hold a lock or an open file, which importing it makes anew.
        (pickler := _Pickler(by_name=True)).dump(value)
    pickled, sources = pickler.file.getvalue(), sources_of(pickler.modules)
    return pickle.dumps(_WithSources(sources, pickled)) if sources else pickled


class _WithSources:
    def __init__(self, sources: dict[str, Source], pickled: bytes) -> None:
        self._parts = sources, pickled

    def __reduce__(self) -> Any:
        return _load_with_sources, self._parts


def _load_with_sources(sources: dict[str, Source], pickled: bytes) -> Any:
    offer_sources(sources)
    return pickle.loads(pickled)


def _cached(function: Any, parameters: Any) -> Any:
    return lru_cache(**parameters)(function)


def _importable(value: Any) -> bool:
    names, module = value.__qualname__.split("."), sys.modules.get(value.__module__)
    found = reduce(lambda owner, name: getattr(owner, name, None), names, module)
    return found is value and value.__module__ != "__main__"


def _sent_by_name(value: Any) -> bool:
    """Return whether cloudpickle would pickle a plain function of this name by reference."""
    by_value = cloudpickle.list_registry_pickle_by_value()
    return _importable(value) and not any(
        f"{value.__module__}.".startswith(f"{name}.") for name in by_value
    )
